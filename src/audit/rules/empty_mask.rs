//! `empty-mask`

use crate::audit::conversation::is_reply;
use crate::audit::fields::Kind;
use crate::audit::finding::Severity::{Error, Info, Warning};
use crate::audit::markup::quoted;
use crate::audit::rule::{ASSISTANT_POLICY, Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;

pub(super) const RULE: Rule = Rule {
    name: "empty-mask",
    finds: "The template has no generation block, or its blocks leave out what the assistant says.",
    matters: "Transformers' `assistant_masks` is zero there, so training on assistant tokens alone learns \
              nothing from it.",
    example: "<|im_start|>assistant\\n{{ message.content }}<|im_end|>",
    fix: "Put each reply and its end-of-turn token between `{% generation %}` and `{% endgeneration %}`. \
          `chatparity encode` can label without them.",
    reads: Reads::Shape,
    obstacle: no_obstacle,
    check,
};

fn check(step: &Step) -> Vec<Fault> {
    if step.reply().is_none() || step.text().is_none() {
        return Vec::new();
    }
    if !step.bench.support.generation_blocks {
        return vec![Fault::new(
            "no-block",
            Warning,
            "The template has no generation block, so the mask is all zeros",
        )];
    }
    let thinks = step.bench.support.kwargs.thinks(&step.request);
    let messages = &step.request.messages;
    let spoken =
        step.fields().iter().filter(|field| step.spans().is_some() && is_reply(&messages[field.message]));
    spoken
        .filter_map(|field| {
            let place = field.place.as_ref().filter(|place| step.trained(place).is_none())?;
            let (cause, severity, what) = match field.kind {
                Kind::Reasoning if !thinks => return None,
                Kind::Reasoning => ("reasoning", Info, "reasoning"),
                Kind::Argument => ("tool-call", Warning, "tool call with"),
                Kind::Text if step.is_plain() && field.message + 1 == messages.len() => {
                    ("text", Error, "text")
                }
                Kind::Text => ("text", Warning, "text"),
            };
            let message =
                format!("The assistant's {what} {} is in no generation block", quoted(&field.words));
            let fault = Fault::new(cause, severity, message).at(Place::Output(place.start));
            Some(fault.quoting(&field.words).spoiling(ASSISTANT_POLICY))
        })
        .collect()
}

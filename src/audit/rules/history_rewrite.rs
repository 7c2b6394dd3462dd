//! `history-rewrite`

use crate::audit::conversation::{is_reply, prefix, role};
use crate::audit::fields::{Kind, locate};
use crate::audit::finding::Contrast;
use crate::audit::finding::Severity::{Info, Warning};
use crate::audit::markup::{mentions_thinking, parting, quoted};
use crate::audit::rule::{ASSISTANT_POLICY, Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::render::shared_text;

pub(super) const RULE: Rule = Rule {
    name: "history-rewrite",
    finds: "Earlier turns render differently once a turn follows. Stripped reasoning, which is usually \
            meant, is told from the rest.",
    matters: "One row for a whole conversation trains earlier turns on text that the model never saw or \
              wrote. Servers lose their prefix cache, and tool loops cannot append tokens.",
    example: "{% if loop.last %}<think>{{ message.reasoning_content }}</think>{% endif %}",
    fix: "Render each message from itself and those before it. If the rewrite is meant, train with \
          `--labels per-turn`.",
    reads: Reads::Words,
    obstacle: no_obstacle,
    check,
};

fn check(step: &Step) -> Vec<Fault> {
    Vec::from_iter(if step.reply().is_some() { rewritten_by_reply(step) } else { rewritten_by_prompt(step) })
}

/// The prompt's messages change once the reply is there.
fn rewritten_by_reply(step: &Step) -> Option<Fault> {
    let (text, prompt) = (step.text()?, step.prompt()?);
    let shared = shared_text(&prompt.output, text);
    let earlier = step.unprompted().filter(|_| shared < prompt.output.len())?;
    // Where the parting comes later, it is the generation prompt that differs.
    (shared < shared_text(&earlier.output, &prompt.output)).then(|| describe(step, text, earlier.clone()))
}

/// The last reply, or what led to it, changes once the user or a tool has spoken.
fn rewritten_by_prompt(step: &Step) -> Option<Fault> {
    let text = step.text()?;
    let length = step.request.messages.iter().rposition(is_reply)? + 1;
    let earlier = step.contrast("up to the last reply", prefix(&step.request, length, false))?;
    (!text.starts_with(&earlier.output)).then(|| describe(step, text, earlier))
}

fn describe(step: &Step, text: &str, earlier: Contrast) -> Fault {
    let (at, was, becomes) = parting(&earlier.output, text);
    let fields = locate(&earlier.request, &earlier.output);
    let mut placed = fields.iter().filter_map(|field| Some((field, field.place.as_ref()?)));
    let is_ending = placed.clone().all(|(_, place)| place.end <= at);
    let stripped = placed.find(|(field, _)| field.kind == Kind::Reasoning && !text.contains(&field.words));
    let change = format!("{} becomes {}", quoted(was), quoted(becomes));
    let opens_with_thinking = |text: &str| text.split('>').next().is_some_and(mentions_thinking);
    let follower = role(&step.request.messages[earlier.request.messages.len()]);
    let (cause, severity, message) = match (follower, stripped) {
        ("tool", Some(_)) => (
            "reasoning-in-tool-loop",
            Warning,
            "Reasoning is stripped as soon as a tool result follows".into(),
        ),
        (_, Some(_)) => ("reasoning", Info, "Reasoning is stripped from earlier turns".into()),
        ("tool", None) => ("tool-loop", Warning, format!("Once a tool result follows, {change}")),
        _ if opens_with_thinking(was) || opens_with_thinking(becomes) => {
            ("thinking-tags", Info, format!("The thinking tags of an earlier turn change: {change}"))
        }
        _ if is_ending => ("ending", Warning, format!("The end of the text is taken back: {change}")),
        ("assistant", None) => ("before-reply", Warning, format!("Once the reply follows, {change}")),
        _ => ("text", Warning, format!("Once another turn follows, {change}")),
    };
    let mut fault = Fault::new(cause, severity, message).at(Place::Contrast(at)).spoiling(ASSISTANT_POLICY);
    fault.quote = stripped.map(|(field, _)| field.words.clone());
    fault.beside(earlier)
}

//! `history-rewrite`

use crate::audit::conversation::{is_reply, prefix, role};
use crate::audit::fields::{Kind, locate};
use crate::audit::finding::Contrast;
use crate::audit::finding::Severity::{Info, Warning};
use crate::audit::markup::{change, mentions_thinking, parting};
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
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let text = step.text()?;
    if step.reply().is_some() {
        let prompt = step.prompt().filter(|prompt| !text.starts_with(&prompt.output))?;
        // Where the texts part after the prompt's messages, it is the generation prompt that differs.
        let shared = shared_text(&prompt.output, text);
        if let Some(earlier) =
            step.unprompted().filter(|earlier| shared < shared_text(&earlier.output, &prompt.output))
        {
            return Some(describe(step, text, earlier.clone()));
        }
    }
    let length = step.request.messages.split_last()?.1.iter().rposition(is_reply)? + 1;
    let earlier = step.contrast("up to the earlier reply", prefix(&step.request, length, false))?;
    (!text.starts_with(&earlier.output)).then(|| describe(step, text, earlier))
}

fn describe(step: &Step, text: &str, earlier: Contrast) -> Fault {
    let (at, was, becomes) = parting(&earlier.output, text);
    let fields = locate(&earlier.request, &earlier.output);
    let mut placed = fields.iter().filter_map(|field| Some((field, field.place.as_ref()?)));
    let is_ending = fields.iter().all(|field| match &field.place {
        Some(place) => place.end <= at,
        None => !text.contains(&field.words),
    });
    let stripped = placed.find(|(field, _)| field.kind == Kind::Reasoning && !text.contains(&field.words));
    let change = change(was, becomes);
    let opens_with_thinking = |text: &str| mentions_thinking(&text[..text.floor_char_boundary(24)]);
    let followers = &step.request.messages[earlier.request.messages.len()..];
    let instruction = followers.iter().find(|message| matches!(role(message), "system" | "developer"));
    let follower = role(instruction.unwrap_or(&followers[0]));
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
        ("system" | "developer", None) => {
            ("later-system", Info, format!("Once a system message follows, {change}"))
        }
        _ if is_ending => ("ending", Warning, format!("The text's ending is taken back: {change}")),
        ("assistant", None) => ("before-reply", Warning, format!("Once the reply follows, {change}")),
        _ => ("text", Warning, format!("Once another turn follows, {change}")),
    };
    let mut fault = Fault::new(cause, severity, message).at(Place::Contrast(at));
    // A system message in mid-conversation is too rare to condemn a policy for.
    fault.spoils = if cause == "later-system" { &[] } else { ASSISTANT_POLICY };
    fault.quote = stripped.map(|(field, _)| field.words.clone());
    fault.beside(earlier)
}

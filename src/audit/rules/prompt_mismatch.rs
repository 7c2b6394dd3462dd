//! `prompt-mismatch`

use crate::audit::conversation::tool_calls;
use crate::audit::fields::{Field, Kind, has_reasoning};
use crate::audit::finding::Severity::{Info, Warning};
use crate::audit::markup::{parting, quoted};
use crate::audit::rule::{EVERY_POLICY, Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::chat::LabelPolicy;
use crate::render::shared_text;

pub(super) const RULE: Rule = Rule {
    name: "prompt-mismatch",
    finds: "The text with the generation prompt is not a prefix of the text with the finished turn.",
    matters: "The model is served a prompt that it was not trained on, and no cut between prompt and \
              completion is right.",
    example: "{% if add_generation_prompt %}<|im_start|>assistant\\n<think>{% endif %}",
    fix: "Open every assistant turn with exactly what the generation prompt writes, under the same switches.",
    reads: Reads::Words,
    obstacle: no_obstacle,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let (text, reply, prompt) = (step.text()?, step.reply()?, step.prompt()?);
    let kwargs = &step.bench.support.kwargs;
    let (thinking, reasons) = (kwargs.thinking(&step.request), has_reasoning(reply));
    // A reply that reasons with thinking off contradicts its own request.
    if text.starts_with(&prompt.output) || (reasons && thinking == Some(false)) {
        return None;
    }
    let (at, in_prompt, in_turn) = parting(&prompt.output, text);
    let history = step.unprompted().map_or(0, |earlier| shared_text(&earlier.output, &prompt.output));
    let last = step.request.messages.len() - 1;
    let is_shown =
        |field: &Field| field.message == last && field.kind == Kind::Reasoning && field.place.is_some();
    let shows_reasoning = step.fields().iter().any(is_shown);
    let (cause, severity, when) = if shared_text(&prompt.output, text) < history {
        ("earlier-text", Warning, "Before the generation prompt")
    } else if shows_reasoning && thinking.is_none() && kwargs.is_off_by_default {
        ("thinking-off", Info, "With thinking off by default, for a reply with reasoning")
    } else if shows_reasoning {
        ("with-reasoning", Warning, "For a reply with reasoning")
    } else if thinking == Some(true) {
        ("thinking-on", Info, "With thinking on, for a reply with no reasoning")
    } else if tool_calls(reply).is_empty() {
        ("without-reasoning", Warning, "For a reply with no reasoning")
    } else {
        ("without-reasoning", Warning, "For a tool call with no reasoning")
    };
    // Per-turn labels set `enable_thinking` to match the reply, which may be all that it takes.
    let spoils = match thinking {
        Some(on) if on != reasons => &[],
        None if kwargs.follows_enable_thinking() => &[LabelPolicy::Assistant, LabelPolicy::Completion][..],
        _ => EVERY_POLICY,
    };
    let message = format!(
        "{when}, the prompt has {} where the finished turn has {}",
        quoted(in_prompt),
        quoted(in_turn)
    );
    Some(Fault::new(cause, severity, message).at(Place::Contrast(at)).beside(prompt.clone()).spoiling(spoils))
}

//! `stop-token-untrained`

use crate::audit::conversation::tool_calls;
use crate::audit::finding::Severity::{Error, Warning};
use crate::audit::markup::{is_closing_tag, markers, quoted};
use crate::audit::rule::{ASSISTANT_POLICY, Fault, Place, Reads, Rule, needs_generation_blocks};
use crate::audit::step::{Step, Turn};

pub(super) const RULE: Rule = Rule {
    name: "stop-token-untrained",
    finds: "A reply is in a generation block, but the token that ends its turn is not.",
    matters: "The model never learns to stop, and runs on to the length limit.",
    example: "{% generation %}{{ message.content }}{% endgeneration %}<|im_end|>",
    fix: "Close the block after the end-of-turn token, for tool calls and earlier turns too.",
    reads: Reads::Shape,
    obstacle: needs_generation_blocks,
    check: |step| step.turns().filter_map(|turn| check(step, &turn)).collect(),
};

fn check(step: &Step, Turn { message, tail, .. }: &Turn) -> Option<Fault> {
    let (text, framing) = (step.text()?, &step.bench.framing);
    // A reply that is not trained at all is `empty-mask`.
    step.trained(&(tail.start - 1..tail.start))?;
    let spans = step.spans()?.iter().filter(|span| span.start < tail.end);
    let end = spans.map(|span| span.end).max()?.clamp(tail.start, tail.end);
    let (trained, rest) = (&text[tail.start..end], &text[end..tail.end]);

    let stop = framing.find_terminator(&text[tail.clone()]).map(|(at, stop)| (tail.start + at, stop));
    if stop.is_some_and(|(at, stop)| step.trained(&(at..at + stop.len())).is_some()) {
        return None;
    }
    // A tool call may have a terminator of its own.
    let has_own_end = markers(trained).last().is_some_and(|(_, marker)| !is_closing_tag(marker));
    if has_own_end && !stop.is_some_and(|(_, stop)| rest.trim_start().starts_with(stop)) {
        return None;
    }
    let calls = !tool_calls(&step.request.messages[*message]).is_empty();
    let turn = if calls { "a tool call" } else { "a reply" };
    let fault = match stop {
        Some((at, stop)) => {
            let message = format!("{}, which ends {turn}, is outside the generation block", quoted(stop));
            Fault::new("outside", Error, message).at(Place::Output(at)).quoting(stop)
        }
        None => Fault::new(
            "none",
            Warning,
            format!("The generation block of {turn} ends in no end-of-turn token"),
        )
        .at(Place::Output(end - 1)),
    };
    Some(fault.spoiling(ASSISTANT_POLICY))
}

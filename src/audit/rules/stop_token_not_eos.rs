//! `stop-token-not-eos`

use crate::audit::conversation::{prefix, result, role, tool_calls, user};
use crate::audit::finding::Severity::{Error, Info, Warning};
use crate::audit::markup::{markers, quoted};
use crate::audit::rule::{Fault, Place, Reads, Rule, needs_tokenizer};
use crate::audit::step::{Step, Turn};

pub(super) const RULE: Rule = Rule {
    name: "stop-token-not-eos",
    finds: "A reply ends in none of the model's stop tokens: its `eos_token`, and `eos_token_id` in its \
            generation config.",
    matters: "The model ends its turn as it was taught, and generation goes on regardless.",
    example: "{{ message.content }}<|end|>  {# while eos_token is <|endoftext|> #}",
    fix: "Add the end-of-turn token to `eos_token_id` in generation_config.json, or end turns with `eos_token`.",
    reads: Reads::Shape,
    obstacle: needs_tokenizer,
    check: |step| step.turns().filter_map(|turn| check(step, &turn)).collect(),
};

fn check(step: &Step, turn: &Turn) -> Option<Fault> {
    let (tokenizer, stops) = (step.bench.subject.tokenizer().ok()?, &step.bench.stop_tokens);
    let has_stop = |step: &Step, turn: &Turn| {
        Some(tokenizer.encode(&step.text()?[turn.tail.clone()]).ok()?.iter().any(|id| stops.contains(id)))
    };
    if has_stop(step, turn)? {
        return None;
    }
    let messages = &step.request.messages;
    let calls = !tool_calls(&messages[turn.message]).is_empty();
    let stops_in = |other: Step| has_stop(&other, &other.turns().find(|it| it.message == turn.message)?);
    let (cause, severity, what) = if let Some(next) = messages.get(turn.message + 1) {
        let as_last = Step::new(step.bench, prefix(&step.request, turn.message + 1, false));
        stops_in(as_last).filter(|stops| *stops && role(next) == "user")?;
        ("earlier-turn", Info, "Once a question follows, a reply")
    } else if stops_in(step.continued(if calls { result(0) } else { user() })) == Some(true) {
        // Some models stop by opening the next turn, so the token only shows once that follows.
        return None;
    } else {
        (
            "not-a-stop",
            if step.is_plain() { Error } else { Warning },
            if calls { "A tool call" } else { "A reply" },
        )
    };
    let tail = &step.text()?[turn.tail.clone()];
    let ending = step.bench.framing.find_terminator(tail).or_else(|| markers(tail).last());
    let names: Vec<_> = stops.iter().map(|id| quoted(&tokenizer.decode(&[*id]))).collect();
    let message = format!(
        "{what} ends in {}, and the model stops only at: {}",
        ending.map_or("no token".into(), |(_, token)| quoted(token)),
        if names.is_empty() { "nothing".into() } else { names.join(", ") },
    );
    let place = ending.map_or(Place::Unknown, |(at, _)| Place::Output(turn.tail.start + at));
    Some(Fault::new(cause, severity, message).at(place).quoting(tail))
}

//! `stop-token-not-eos`

use crate::audit::conversation::{result, tool_calls, user};
use crate::audit::finding::Severity::{Error, Warning};
use crate::audit::markup::{markers, quoted};
use crate::audit::rule::{Fault, Place, Reads, Rule, needs_tokenizer};
use crate::audit::step::Step;

pub(super) const RULE: Rule = Rule {
    name: "stop-token-not-eos",
    finds: "A reply ends in none of the model's stop tokens: its `eos_token`, and `eos_token_id` in its \
            generation config.",
    matters: "The model ends its turn as it was taught, and generation goes on regardless.",
    example: "{{ message.content }}<|end|>  {# while eos_token is <|endoftext|> #}",
    fix: "Add the end-of-turn token to `eos_token_id` in generation_config.json, or end turns with `eos_token`.",
    reads: Reads::Shape,
    obstacle: needs_tokenizer,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let (tokenizer, stops) = (step.bench.subject.tokenizer().ok()?, &step.bench.stop_tokens);
    let (text, calls) = (step.text()?, !tool_calls(step.reply()?).is_empty());
    let last = step.request.messages.len() - 1;
    let stops_in = |step: &Step| {
        let tail = &step.text()?[step.turns().find(|turn| turn.message == last)?.tail];
        Some(tokenizer.encode(tail).ok()?.iter().any(|id| stops.contains(id)))
    };
    // Some models stop by opening the next turn, so the token only shows once that follows.
    if stops_in(step)? || stops_in(&step.continued(if calls { result(0) } else { user() })) == Some(true) {
        return None;
    }
    let tail_start = step.extent(last)?.end;
    let tail = &text[tail_start..];
    let ending = step.bench.framing.find_terminator(tail).or_else(|| markers(tail).last());
    let names: Vec<_> = stops.iter().map(|id| quoted(&tokenizer.decode(&[*id]))).collect();
    let message = format!(
        "{} ends in {}, and the model stops only at: {}",
        if calls { "A tool call" } else { "A reply" },
        ending.map_or("no token".into(), |(_, token)| quoted(token)),
        if names.is_empty() { "nothing".into() } else { names.join(", ") },
    );
    let fault =
        Fault::new("not-a-stop", if step.is_plain() { Error } else { Warning }, message).quoting(tail);
    Some(fault.at(ending.map_or(Place::Unknown, |(at, _)| Place::Output(tail_start + at))))
}

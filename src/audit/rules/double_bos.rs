//! `double-bos`

use crate::audit::bench::Bench;
use crate::audit::conversation::role;
use crate::audit::finding::Severity::{Error, Warning};
use crate::audit::markup::{markers, quoted};
use crate::audit::rule::{Fault, Place, Reads, Rule, needs_tokenizer};
use crate::audit::step::Step;

pub(super) const RULE: Rule = Rule {
    name: "double-bos",
    finds: "The template writes the start-of-sequence token twice, or it writes one and the tokenizer's \
            defaults add a second.",
    matters: "The model meets a start that it was never trained on, and its answers get worse with no error.",
    example: "{{ bos_token }}<s>[INST]",
    fix: "Write the token once, and tokenize rendered text with `add_special_tokens=False`.",
    reads: Reads::Shape,
    obstacle,
    check: |step| Vec::from_iter(written_twice(step).or_else(|| added_again(step))),
};

fn obstacle(bench: &Bench) -> Option<String> {
    Some(format!("only the text was checked, since {}", needs_tokenizer(bench)?))
}

fn written_twice(step: &Step) -> Option<Fault> {
    let (text, bench) = (step.text()?, step.bench);
    let opening = markers(text).next().filter(|(at, _)| *at == 0).map(|(_, marker)| marker);
    let bos = bench.subject.special_token("bos_token").or(opening)?;
    let starts: Vec<_> = text.match_indices(bos).map(|(at, _)| at).collect();
    let in_a_row = starts.windows(2).find(|pair| text[pair[0] + bos.len()..pair[1]].trim().is_empty());
    // Some models use the token to open or close each turn, or to open each exchange.
    let is_framing = bench.framing.between_turns.iter().any(|between| between.contains(bos));
    let one_question = step.request.messages.iter().filter(|message| role(message) == "user").count() == 1;
    let is_known = bench.subject.special_token("bos_token").is_some();
    let (second, severity) = match in_a_row {
        Some(pair) if pair[0] == starts[0] || !is_framing => (pair[1], Error),
        Some(pair) if bench.subject.special_token("eos_token") != Some(bos) => (pair[1], Warning),
        _ => (*starts.get(1).filter(|_| is_known && one_question && !is_framing)?, Warning),
    };
    let fault = Fault::new("written", severity, format!("The template writes {} twice", quoted(bos)));
    Some(fault.at(Place::Output(second)).quoting(bos))
}

fn added_again(step: &Step) -> Option<Fault> {
    let (text, subject) = (step.text()?, &step.bench.subject);
    let bos = subject.special_token("bos_token").filter(|bos| text.starts_with(bos))?;
    // Only the start matters, and that is the same for every conversation.
    let ids = subject.tokenizer().ok()?.encode_with_defaults(bos).ok()?;
    let message = format!("The text starts with {}, and the tokenizer's defaults add another", quoted(bos));
    matches!(ids[..], [first, second, ..] if first == second)
        .then(|| Fault::new("added", Warning, message).at(Place::Output(0)).quoting(bos))
}

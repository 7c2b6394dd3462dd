//! `boundary-merge`

use crate::audit::finding::Severity::Warning;
use crate::audit::markup::quoted;
use crate::audit::rule::{EVERY_POLICY, Fault, Place, Reads, Rule, needs_tokenizer};
use crate::audit::step::Step;
use crate::render::shared_length;

pub(super) const RULE: Rule = Rule {
    name: "boundary-merge",
    finds: "The prompt is a prefix of the finished turn as text, but not as tokens.",
    matters: "A served prompt ends in a token that training never put there, and the reply's first token \
              is partly the prompt's.",
    example: "{{ '<|im_start|>assistant: ' }}{{ message.content }}",
    fix: "End the generation prompt with a control token or a single line break. Leave a space that \
          follows it to the reply.",
    reads: Reads::Words,
    obstacle: needs_tokenizer,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let (tokenizer, text) = (step.bench.subject.tokenizer().ok()?, step.text()?);
    let prompt = step.prompt().filter(|prompt| text.starts_with(&prompt.output))?;
    let (prompt_ids, ids) = (tokenizer.encode(&prompt.output).ok()?, step.ids()?);
    let shared = shared_length(&prompt_ids, ids);
    let last = tokenizer.decode(prompt_ids.get(shared..).filter(|rest| !rest.is_empty())?);
    let merged = tokenizer.decode(ids.get(shared..=shared)?);
    let message = format!(
        "The prompt ends in {}, where the finished turn has the token {}",
        quoted(&last),
        quoted(&merged)
    );
    let end = Place::Contrast(prompt.output.len().saturating_sub(1));
    Some(Fault::new("merge", Warning, message).at(end).beside(prompt.clone()).spoiling(EVERY_POLICY))
}

//! `tokenizer-skew`

use crate::audit::finding::Severity::Warning;
use crate::audit::markup::quoted;
use crate::audit::rule::{Fault, Reads, Rule, needs_tokenizer};
use crate::audit::step::Step;
use crate::render::shared_length;

pub(super) const RULE: Rule = Rule {
    name: "tokenizer-skew",
    finds: "Transformers rebuilds the tokenizer for its class, and gives other ids than `tokenizer.json` as written.",
    matters: "A model trained through Transformers is served other tokens by servers that read the file.",
    example: "\"tokenizer_class\": \"GPT2Tokenizer\"  {# while tokenizer.json splits digits #}",
    fix: "Set `tokenizer_class` to `PreTrainedTokenizerFast` if the file is right, or save the tokenizer \
          again from Transformers if the class is.",
    reads: Reads::Words,
    obstacle: needs_tokenizer,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let tokenizer = step.bench.subject.tokenizer().ok()?;
    let (ids, as_written) = (step.ids()?, tokenizer.encode_as_written(step.text()?).ok()?);
    if ids == as_written {
        return None;
    }
    let shared = shared_length(ids, &as_written);
    let show = |ids: &[u32]| {
        let tokens =
            ids[shared..].iter().take(3).map(|id| format!("{} ({id})", quoted(&tokenizer.decode(&[*id]))));
        tokens.collect::<Vec<_>>().join(" ")
    };
    let message = format!(
        "From token {shared}, Transformers gives {} and tokenizer.json gives {}",
        show(ids),
        show(&as_written)
    );
    Some(Fault::new("ids", Warning, message))
}

//! `mask-offset-wrong`

use crate::audit::finding::Severity;
use crate::audit::rule::{ASSISTANT_POLICY, Fault, Place, Reads, Rule, needs_generation_blocks};
use crate::audit::step::Step;
use crate::render::Error;

pub(super) const RULE: Rule = Rule {
    name: "mask-offset-wrong",
    finds: "A generation block runs where Transformers misplaces its span: inside a macro, a `set`, \
            `filter` or `call` block, a recursive loop or another generation block.",
    matters: "The text is right, but `assistant_masks` marks other tokens than the block wrote.",
    example: "{% set turn %}{{ header }}{% generation %}{{ message.content }}{% endgeneration %}{% endset %}",
    fix: "Capture the text first, and put the generation block around the place where it is printed.",
    reads: Reads::Shape,
    obstacle: needs_generation_blocks,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let Err(Error::Template(error)) = step.outcome.as_ref().ok()?.generation_spans() else { return None };
    let message =
        "Transformers misplaces the span of a generation block whose text is captured before it is printed";
    let place = error.line.map_or(Place::Unknown, Place::Line);
    Some(Fault::new("captured", Severity::Error, message).at(place).spoiling(ASSISTANT_POLICY))
}

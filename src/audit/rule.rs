//! What a rule is, and what it reports about one step.

use super::bench::Bench;
use super::finding::{Contrast, Severity};
use super::step::Step;
use crate::chat::{LabelPolicy, Request};

/// One kind of fault. Its prose is what reports and the manual print.
pub(crate) struct Rule {
    pub name: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the manual prints it"))]
    pub finds: &'static str,
    /// What it does to training or serving.
    pub matters: &'static str,
    /// A piece of template that has the fault.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the manual prints it"))]
    pub example: &'static str,
    pub fix: &'static str,
    pub(super) reads: Reads,
    /// Why it cannot run on this model, in whole or in part.
    pub(super) obstacle: fn(&Bench) -> Option<String>,
    pub(super) check: fn(&Step) -> Vec<Fault>,
}

/// Which copy of a conversation a rule is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reads {
    /// The conversation as given.
    Words,
    /// The reworded copy, whose fields can be found in the text.
    Shape,
}

pub(super) fn no_obstacle(_: &Bench) -> Option<String> {
    None
}

pub(super) fn needs_tokenizer(bench: &Bench) -> Option<String> {
    bench.subject.tokenizer().err()
}

pub(super) fn needs_generation_blocks(bench: &Bench) -> Option<String> {
    (!bench.support.generation_blocks).then(|| "the template has no generation block".into())
}

/// What a rule saw at one step. All those with the same cause make one finding.
pub(super) struct Fault {
    pub cause: &'static str,
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    pub quote: Option<String>,
    pub contrast: Option<Contrast>,
    /// A request that shows it better than the step's own.
    pub example: Option<Request>,
    /// The label policies that it makes wrong or impossible.
    pub spoils: &'static [LabelPolicy],
    /// Whether the template's line tells it from others, in place of the cause.
    pub is_told_by_line: bool,
}

/// What leads to the template's line.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Unknown,
    Line(usize),
    /// A byte of the step's text.
    Output(usize),
    /// A byte of the contrast's text.
    Contrast(usize),
}

pub(super) const EVERY_POLICY: &[LabelPolicy] =
    &[LabelPolicy::PerTurn, LabelPolicy::Assistant, LabelPolicy::Completion];
pub(super) const ASSISTANT_POLICY: &[LabelPolicy] = &[LabelPolicy::Assistant];

impl Fault {
    pub fn new(cause: &'static str, severity: Severity, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            cause,
            severity,
            message,
            place: Place::Unknown,
            quote: None,
            contrast: None,
            example: None,
            spoils: &[],
            is_told_by_line: false,
        }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub fn quoting(self, text: &str) -> Self {
        Self { quote: Some(text.into()), ..self }
    }

    pub fn beside(self, contrast: Contrast) -> Self {
        Self { contrast: Some(contrast), ..self }
    }

    pub fn spoiling(self, spoils: &'static [LabelPolicy]) -> Self {
        Self { spoils, ..self }
    }
}

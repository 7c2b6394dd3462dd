//! What a search found.

use std::collections::BTreeMap;

use crate::chat::Request;
use crate::engine::{DifferenceKind, Response};
use crate::jinja::Coverage;

/// The search on one model.
pub(crate) struct ModelOutcome {
    pub tally: Tally,
    pub disagreements: Vec<Disagreement>,
    /// The branches that the generated requests took.
    pub coverage: Coverage,
}

/// A request on which the engines part, with their responses.
pub(crate) struct Disagreement {
    pub kind: DifferenceKind,
    pub request: Request,
    pub expected: Response,
    pub actual: Response,
}

/// How the requests came out. The tries made while shrinking are not counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    /// Both engines gave the same answer.
    pub agreed: usize,
    pub disagreed: usize,
    /// Both engines failed alike, by the reference's message.
    pub refused: Reasons,
    /// The engine changed the request on purpose, by what it changed.
    pub explained: Reasons,
    /// There was nothing to compare, by why not.
    pub unsupported: Reasons,
}

impl Tally {
    pub fn requests(&self) -> usize {
        self.compared() + self.refused.total() + self.unsupported.total()
    }

    /// Requests that tested an engine's rendering. Two engines that fail on everything prove nothing.
    pub fn compared(&self) -> usize {
        self.agreed + self.disagreed + self.explained.total()
    }

    /// The most frequent reason, if no request was compared.
    pub fn why_nothing_was_compared(&self) -> Option<&str> {
        let reasons = self.refused.ranked().into_iter().chain(self.unsupported.ranked());
        reasons.max_by_key(|(_, count)| *count).map(|(reason, _)| reason).filter(|_| self.compared() == 0)
    }

    pub fn add(&mut self, other: &Self) {
        self.agreed += other.agreed;
        self.disagreed += other.disagreed;
        self.refused.add(&other.refused);
        self.explained.add(&other.explained);
        self.unsupported.add(&other.unsupported);
    }
}

/// Counts of requests by reason.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reasons {
    counts: BTreeMap<String, usize>,
    total: usize,
}

impl Reasons {
    /// A reason may quote its request, so a long run would otherwise keep one for each.
    const MOST_KEPT: usize = 200;

    pub fn total(&self) -> usize {
        self.total
    }

    /// The most frequent first.
    pub fn ranked(&self) -> Vec<(&str, usize)> {
        let mut ranked: Vec<_> =
            self.counts.iter().map(|(reason, count)| (reason.as_str(), *count)).collect();
        ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        ranked
    }

    pub(super) fn count(&mut self, reason: String) {
        self.total += 1;
        if self.counts.len() < Self::MOST_KEPT || self.counts.contains_key(&reason) {
            *self.counts.entry(reason).or_default() += 1;
        }
    }

    fn add(&mut self, other: &Self) {
        self.total += other.total;
        for (reason, count) in &other.counts {
            *self.counts.entry(reason.clone()).or_default() += count;
        }
    }
}

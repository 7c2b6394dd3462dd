//! Which way each condition in a template has gone.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::syntax::Line;

/// One outcome of a condition or a loop.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Branch {
    /// The line in the user's source, from 1.
    pub line: usize,
    /// The condition or loop, as source.
    pub condition: String,
    /// For a condition its value; for a loop, whether the body ran.
    pub outcome: bool,
    pub taken: bool,
}

/// Every branch of a template, in source order.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Coverage {
    pub branches: Vec<Branch>,
}

/// A condition or loop that records its outcomes, from any thread. Each array is `[false, true]`.
pub(super) struct Site {
    line: Line,
    condition: String,
    possible: [AtomicBool; 2],
    taken: [AtomicBool; 2],
}

impl Site {
    pub fn new(line: Line, condition: String) -> Self {
        Self { line, condition, possible: Default::default(), taken: Default::default() }
    }

    /// Notes that some request may lead to this outcome.
    pub fn allow(&self, outcome: bool) {
        self.possible[usize::from(outcome)].store(true, Relaxed);
    }

    pub fn record(&self, outcome: bool) {
        self.taken[usize::from(outcome)].store(true, Relaxed);
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.condition.fmt(formatter)
    }
}

impl Coverage {
    pub(super) fn of(sites: &[Arc<Site>]) -> Self {
        let outcomes = sites.iter().flat_map(|site| [(site, true), (site, false)]);
        let branches = outcomes.filter_map(|(site, outcome)| {
            let [possible, taken] =
                [&site.possible, &site.taken].map(|flags| flags[usize::from(outcome)].load(Relaxed));
            (possible || taken).then(|| Branch {
                line: site.line.into(),
                condition: site.condition.clone(),
                outcome,
                taken,
            })
        });
        let mut branches: Vec<_> = branches.collect();
        branches.sort_by_key(|branch| branch.line);
        Self { branches }
    }
}

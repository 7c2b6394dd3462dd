//! Shows how two templates, or two revisions of a model, differ on the same requests.

mod cause;
mod hunks;
mod side;

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use crate::audit::{AuditError, probe_requests, shrink_probe};
use crate::chat::Request;
use crate::engine::DifferenceKind;
use crate::generate::{Explorer, shrink};
use crate::model::Model;
use crate::suite;
use cause::{Cause, Comparer, Contrast};
pub(crate) use side::Outcome;

/// How the generated conversations are made.
pub(crate) struct Generated {
    pub seed: u64,
    /// Half are steered by the branches of each side.
    pub count: usize,
}

/// What must be identical on both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Requirement {
    /// The text, and which requests fail.
    Text,
    /// That, and the token ids.
    Ids,
    /// The text, the ids if there is a tokenizer, and the masks.
    #[default]
    All,
}

impl Requirement {
    pub fn forbids(self, kind: DifferenceKind) -> bool {
        match kind {
            DifferenceKind::Tokens => self != Self::Text,
            DifferenceKind::Mask => self == Self::All,
            _ => true,
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Diff {
    pub summary: Summary,
    /// Why no ids were compared, and masks only as ranges of the text.
    pub without_tokens: Option<String>,
    /// Errors, text, ids and then masks. Within each, those that the most requests show come first.
    pub differences: Vec<Difference>,
}

impl Diff {
    pub fn meets(&self, required: Requirement) -> bool {
        !self.differences.iter().any(|difference| required.forbids(difference.kind))
    }
}

/// Counts of requests. Each falls under the first layer in which the sides part.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub requests: usize,
    /// Both sides give the same result.
    pub same: usize,
    /// Both sides fail alike.
    pub both_fail: usize,
    /// The built-in renderer declined a side, so nothing was compared.
    pub unsupported: usize,
    pub error: usize,
    pub text: usize,
    pub tokens: usize,
    pub mask: usize,
}

/// One cause of differences.
#[derive(Debug, Serialize)]
pub(crate) struct Difference {
    pub kind: DifferenceKind,
    pub message: String,
    /// How many requests show it.
    pub requests: usize,
    /// The smallest request that shows it.
    pub example: Request,
    pub a: Outcome,
    pub b: Outcome,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DiffError {
    #[error("{side}: {cause}")]
    Side { side: &'static str, cause: AuditError },
    #[error("no request renders on either side, so nothing was compared")]
    NothingCompared,
}

pub(crate) fn diff(a: Model, b: Model, generated: &Generated) -> Result<Diff, DiffError> {
    let comparer = Comparer::new(a, b)?;
    let (requests, probes) = requests(&comparer, generated);
    let contrasts =
        requests.par_iter().map(|request| comparer.compare(request)).collect::<Result<Vec<_>, _>>()?;

    let mut summary = Summary { requests: requests.len(), ..Summary::default() };
    let mut groups: IndexMap<Cause, BTreeSet<usize>> = IndexMap::new();
    for (index, contrast) in contrasts.into_iter().enumerate() {
        *summary.count_of(&contrast) += 1;
        for seen in contrast.into_causes() {
            groups.entry(seen.cause).or_default().insert(index);
        }
    }
    if groups.is_empty() && summary.same == 0 {
        return Err(DiffError::NothingCompared);
    }
    let explained: Vec<_> = (Vec::from_iter(groups).into_par_iter())
        .filter_map(|(cause, members)| {
            let first = *members.first()?;
            Some((explain(&comparer, &cause, &requests[first], first < probes)?, members))
        })
        .collect();
    Ok(Diff { summary, without_tokens: comparer.without_tokens(), differences: merged(explained) })
}

/// The plainest first, since each cause's example starts from the first request that shows it.
/// The count says how many of them are the audit's probes.
fn requests(comparer: &Comparer, generated: &Generated) -> (Vec<Request>, usize) {
    let subjects = comparer.subjects();
    let probes = subjects.into_iter().flat_map(probe_requests);
    let standard = suite::standard_trials().into_iter().map(|(_, query)| query.request);
    let explored =
        subjects.into_iter().zip([generated.count.div_ceil(2), generated.count / 2]).zip(0..).flat_map(
            |((subject, count), side)| {
                Explorer::new(generated.seed.wrapping_add(side), subject.model()).take(count)
            },
        );
    let mut seen = HashSet::new();
    let mut if_new = |request: Request| {
        Some(comparer.pinned(request)).filter(|request| seen.insert(serde_json::to_vec(request).ok()))
    };
    let mut requests: Vec<_> = probes.filter_map(&mut if_new).collect();
    let probes = requests.len();
    let others = standard.filter(|request| request.chat_template.is_none()).chain(explored);
    requests.extend(others.filter_map(if_new));
    (requests, probes)
}

fn explain(comparer: &Comparer, cause: &Cause, request: &Request, is_probe: bool) -> Option<Difference> {
    let seen_in = |request: &Request| {
        comparer.compare(request).ok()?.into_causes().into_iter().find(|seen| seen.cause == *cause)
    };
    // A conversation that has lost its question, or its special tokens, is a poor example.
    let asks = |request: &Request| request.messages.iter().any(|message| message["role"] == "user");
    let shows_it = |candidate: &Request| {
        (asks(candidate) || !asks(request)) && comparer.keeps_pins(candidate) && seen_in(candidate).is_some()
    };
    // What an ordinary conversation shows is best read in one.
    let example =
        if is_probe { shrink_probe(request.clone(), shows_it) } else { shrink(request.clone(), shows_it) };
    let seen = seen_in(&example)?;
    let [a, b] = comparer.outcomes(&example, &seen);
    Some(Difference { kind: cause.kind, message: seen.message, requests: 0, example, a, b })
}

/// Causes whose smallest examples differ alike are one change, seen from several lines.
fn merged(explained: Vec<(Difference, BTreeSet<usize>)>) -> Vec<Difference> {
    let mut merged: Vec<(Difference, BTreeSet<usize>)> = Vec::new();
    for (difference, members) in explained {
        let is_alike = |other: &Difference| other.message == difference.message;
        match merged.iter_mut().find(|(other, _)| is_alike(other)) {
            Some((_, all)) => all.extend(members),
            None => merged.push((difference, members)),
        }
    }
    let counted =
        merged.into_iter().map(|(difference, members)| Difference { requests: members.len(), ..difference });
    let mut differences: Vec<_> = counted.collect();
    differences.sort_by_key(|it| (it.kind != DifferenceKind::Error, it.kind, std::cmp::Reverse(it.requests)));
    differences
}

impl Summary {
    fn count_of(&mut self, contrast: &Contrast) -> &mut usize {
        match contrast {
            Contrast::Same => &mut self.same,
            Contrast::BothFail => &mut self.both_fail,
            Contrast::Unsupported => &mut self.unsupported,
            Contrast::Differs(causes) => match causes.first().map(|seen| seen.cause.kind) {
                Some(DifferenceKind::Error) => &mut self.error,
                Some(DifferenceKind::Tokens) => &mut self.tokens,
                Some(DifferenceKind::Mask) => &mut self.mask,
                _ => &mut self.text,
            },
        }
    }
}

//! The results of a check, as data.

use std::sync::Arc;

use serde::Serialize;

use super::Evidence;
use crate::engine::DifferenceKind;
use crate::render::PrefixError;
use crate::suite::Place;

#[derive(Debug)]
pub(crate) struct Report {
    pub engine: String,
    pub models: Vec<ModelResult>,
}

#[derive(Debug, Default)]
pub(crate) struct ModelResult {
    pub name: String,
    pub has_stand_in_tokenizer: bool,
    pub uses_fallback_template: bool,
    pub trials: Vec<TrialResult>,
}

#[derive(Debug)]
pub(crate) struct TrialResult {
    /// `model/topic/variant`.
    pub id: String,
    /// The case, or for an orphan the file that holds it.
    pub place: Place,
    pub status: Status,
    pub flags: Vec<Flag>,
}

#[derive(Debug)]
pub(crate) enum Status {
    Passed,
    Failed(Box<Failure>),
    /// It differs exactly as the engine's list of accepted differences says.
    Accepted(Box<Failure>, Arc<str>),
    /// It differs only through this change, which the server makes to requests on purpose.
    Explained(String),
    /// The engine could not express the request, or answer it.
    Unsupported(String),
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub kind: Kind,
    /// What is wrong, in words that are the same for failures with the same cause.
    pub cause: String,
    pub evidence: Option<Evidence>,
    /// What accepting this difference would pin. Faults of bookkeeping cannot be accepted.
    pub(super) outcome: Option<String>,
}

/// The layer that broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Differs(DifferenceKind),
    /// Stock MiniJinja matches the golden and the built-in renderer does not.
    TemplateRewrite,
    Stale,
    /// An accepted difference is gone. Its entry is stale, and reports call it that.
    Mended,
    Missing,
    Orphan,
    /// An accepted difference has no trial. Reports call it an orphan too.
    Unclaimed,
}

/// The template breaks a prefix on this trial, in every faithful engine.
pub(crate) type Flag = PrefixError;

/// `trials` is the sum of `passed`, `failed`, `accepted` and `unsupported`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Summary {
    pub trials: usize,
    pub passed: usize,
    pub failed: usize,
    pub accepted: usize,
    pub unsupported: usize,
    /// The part of `accepted` that a server's deliberate change to the request explains.
    pub explained: usize,
    /// The trials with a flag, whatever their status.
    pub flagged: usize,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Differs(kind) => kind.name(),
            Self::TemplateRewrite => "template-rewrite",
            Self::Stale | Self::Mended => "stale",
            Self::Missing => "missing",
            Self::Orphan | Self::Unclaimed => "orphan",
        }
    }
}

impl Status {
    /// A failure of bookkeeping, which has no two sides.
    pub(super) fn failed(kind: Kind, cause: impl Into<String>) -> Self {
        Self::Failed(Box::new(Failure { kind, cause: cause.into(), evidence: None, outcome: None }))
    }
}

impl TrialResult {
    pub(super) fn orphan(id: String, place: Place, cause: &str) -> Self {
        Self { id, place, status: Status::failed(Kind::Orphan, cause), flags: Vec::new() }
    }

    pub fn model(&self) -> &str {
        self.id.split('/').next().unwrap_or_default()
    }

    pub fn topic(&self) -> &str {
        self.id.split('/').nth(1).unwrap_or_default()
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Status::Failed(failure) = &self.status { Some(failure) } else { None }
    }
}

impl Report {
    pub fn trials(&self) -> impl Iterator<Item = &TrialResult> + Clone {
        self.models.iter().flat_map(|model| &model.trials)
    }

    pub fn summary(&self) -> Summary {
        Summary::of(self.trials())
    }

    pub(super) fn add(&mut self, trial: TrialResult) {
        match self.models.iter_mut().find(|model| model.name == trial.model()) {
            Some(model) => model.trials.push(trial),
            None => self.models.push(ModelResult {
                name: trial.model().into(),
                trials: vec![trial],
                ..Default::default()
            }),
        }
    }
}

impl Summary {
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a TrialResult>) -> Self {
        let mut summary = Self::default();
        for trial in trials {
            summary.trials += 1;
            summary.flagged += usize::from(!trial.flags.is_empty());
            summary.explained += usize::from(matches!(trial.status, Status::Explained(_)));
            *match trial.status {
                Status::Passed => &mut summary.passed,
                Status::Failed(_) => &mut summary.failed,
                Status::Accepted(..) | Status::Explained(_) => &mut summary.accepted,
                Status::Unsupported(_) => &mut summary.unsupported,
            } += 1;
        }
        summary
    }
}

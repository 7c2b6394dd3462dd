//! A check as JSON. `docs/reports.md` describes the shape.

use serde_json::{Value, json};

use super::Checked;
use crate::check::{Failure, Status, Summary, TrialResult};
use crate::render::PrefixErrorKind;

/// The audit's name for the same fault.
pub(super) fn flag_name(kind: PrefixErrorKind) -> &'static str {
    match kind {
        PrefixErrorKind::HistoryRewritten => "history-rewrite",
        PrefixErrorKind::PromptMismatch => "prompt-mismatch",
        PrefixErrorKind::BoundaryMerge => "boundary-merge",
    }
}

impl Checked<'_> {
    pub fn json(&self) -> Value {
        let (mut failures, mut accepted, mut unsupported, mut flags) = (vec![], vec![], vec![], vec![]);
        for trial in self.report.trials() {
            let id = &trial.id;
            match &trial.status {
                Status::Passed => {}
                Status::Failed(failure) => failures.push(self.failure_json(trial, failure)),
                Status::Accepted(failure, reason) => {
                    accepted.push(json!({"trial": id, "kind": failure.kind.name(), "reason": reason}));
                }
                Status::Explained(change) => {
                    accepted.push(json!({"trial": id, "kind": "explained", "reason": change}))
                }
                Status::Unsupported(why) => unsupported.push(json!({"trial": id, "reason": why})),
            }
            flags.extend(
                trial.flags.iter().map(
                    |flag| json!({"trial": id, "kind": flag_name(flag.kind), "message": flag.to_string()}),
                ),
            );
        }
        let models = self.report.models.iter().map(|model| {
            json!({"name": model.name, "stand_in_tokenizer": model.has_stand_in_tokenizer, "summary": Summary::of(&model.trials)})
        });
        let mut report = json!({
            "version": 1,
            "engine": self.report.engine,
            "summary": self.report.summary(),
            "failures": failures,
            "accepted": accepted,
            "unsupported": unsupported,
            "flags": flags,
            "models": models.collect::<Vec<_>>(),
        });
        if let Some(coverage) = self.coverage {
            report["coverage"] = json!(coverage);
        }
        report
    }

    fn failure_json(&self, trial: &TrialResult, failure: &Failure) -> Value {
        json!({
            "trial": trial.id,
            "kind": failure.kind.name(),
            "message": failure.cause,
            "file": trial.place.file.to_string_lossy(),
            "line": trial.place.line,
            "command": self.next_step(trial, failure.kind),
            "expected": failure.evidence.as_ref().map(|evidence| &evidence.expected),
            "actual": failure.evidence.as_ref().map(|evidence| &evidence.actual),
        })
    }
}

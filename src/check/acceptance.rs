//! Accepted differences: each holds only while its trial fails in exactly the same way.

use std::collections::HashSet;

use super::{Kind, Report, Status, TrialResult};
use crate::suite::{Acceptance, Accepted, Plan, SuiteError};

/// Marks the accepted failures, and fails the entries that no longer hold.
pub(super) fn apply(plan: &Plan, accepted: &Accepted, report: &mut Report) {
    if accepted.trials.is_empty() {
        return;
    }
    for model in &mut report.models {
        model.trials = model.trials.drain(..).map(|trial| settle(accepted, trial)).collect();
    }
    let planned: HashSet<&str> = plan.trials().map(|trial| trial.id.as_str()).collect();
    for id in accepted.trials.keys().filter(|id| plan.filter.selects(id) && !planned.contains(id.as_str())) {
        let status = Status::failed(Kind::Unclaimed, "this accepted difference has no trial");
        report.add(TrialResult { id: id.clone(), place: accepted.place(), status, flags: Vec::new() });
    }
}

fn settle(accepted: &Accepted, result: TrialResult) -> TrialResult {
    let Some(acceptance) = accepted.trials.get(&result.id) else { return result };
    let status = match result.status {
        Status::Failed(mut failure) => match &failure.outcome {
            Some(outcome) if *outcome == acceptance.outcome => {
                Status::Accepted(failure, acceptance.reason.clone())
            }
            Some(_) => {
                failure.cause += ", which is not the difference that was accepted";
                Status::Failed(failure)
            }
            None => Status::Failed(failure),
        },
        Status::Passed => {
            Status::failed(Kind::Mended, "the trial now passes, so its accepted difference is out of date")
        }
        _ => Status::failed(Kind::Mended, "the accepted difference no longer shows"),
    };
    TrialResult { status, ..result }
}

/// Makes the list match the report for the planned trials. A difference that is already listed keeps its reason.
pub(super) fn update(
    plan: &Plan,
    accepted: &mut Accepted,
    report: &Report,
    reason: &str,
) -> Result<(), SuiteError> {
    let before = accepted.trials.clone();
    accepted.trials.retain(|id, _| !plan.filter.selects(id));
    for trial in report.trials() {
        let Some(failure) = trial.failure() else { continue };
        // A trial with no golden to compare has shown nothing new.
        let listed = before
            .get(&trial.id)
            .filter(|old| failure.outcome.as_ref().is_none_or(|new| *new == old.outcome));
        let fresh = || Some(Acceptance { outcome: failure.outcome.clone()?, reason: reason.into() });
        let is_orphan = failure.kind == Kind::Orphan;
        accepted.trials.extend(
            listed.filter(|_| !is_orphan).cloned().or_else(fresh).map(|entry| (trial.id.clone(), entry)),
        );
    }
    if accepted.trials != before {
        accepted.write()?;
    }
    Ok(())
}

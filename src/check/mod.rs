//! Runs trials and compares them with their goldens. It never runs a reference for the expected side.

mod acceptance;
mod coverage;
mod evidence;
mod flags;
mod judge;
mod verdict;

use rayon::prelude::*;

use crate::engine::Engine;
use crate::suite::{Place, Plan, Problems, SuiteError};
pub(crate) use coverage::{TemplateCoverage, coverage};
pub(crate) use evidence::{Evidence, Side, Token};
use judge::Judge;
pub(crate) use verdict::{Failure, Flag, Kind, ModelResult, Report, Status, Summary, TrialResult};

/// Checks every planned trial. With `accept`, a reason, the differences that it finds become the
/// engine's accepted ones. `progress` hears how many more trials are done.
pub(crate) fn run(
    plan: &Plan,
    engine: &dyn Engine,
    accept: Option<&str>,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Report, SuiteError> {
    let mut accepted = plan.suite.snapshots.accepted(engine.name())?;
    let mut report = compare_all(plan, engine, progress)?;
    if let Some(reason) = accept {
        acceptance::update(plan, &mut accepted, &report, reason)?;
    }
    acceptance::apply(plan, &accepted, &mut report);
    Ok(report)
}

/// The verdicts before accepted differences are taken into account.
pub(crate) fn compare_all(
    plan: &Plan,
    engine: &dyn Engine,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Report, SuiteError> {
    let judge = Judge::new(plan, engine);
    let outcomes = plan.models.par_iter().with_max_len(1).map(|(model, trials)| {
        let outcome = judge.model(model, trials);
        progress(trials.len());
        match outcome {
            // Faults in files are all shown together, but a broken engine ends the run at once.
            Err(SuiteError::Problems(problems)) => Ok(Err(problems)),
            outcome => outcome.map(Ok),
        }
    });
    let (mut models, mut problems) = (Vec::new(), Problems::default());
    for outcome in outcomes.collect::<Result<Vec<_>, _>>()? {
        match outcome {
            Ok(result) => models.push(result),
            Err(more) => problems.0.extend(more.0),
        }
    }
    let mut report = Report { engine: engine.name().into(), models: problems.or(models)? };
    for (model, topic) in &plan.orphan_files {
        let place = Place::new(&plan.suite.snapshots.path(model, topic), 1);
        report.add(TrialResult::orphan(
            format!("{model}/{topic}/"),
            place,
            "no trial reads this file of goldens",
        ));
    }
    Ok(report)
}

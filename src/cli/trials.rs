//! The gate as a Cargo test target sees it.

use std::path::Path;

use crate::check::{self, Status};
use crate::engine::Builtin;
use crate::report::check::Checked;
use crate::suite::{Plan, Suite};

/// A project's trials, run on demand.
pub struct Gate(Suite);

/// What a test runner should say of one trial.
#[derive(Clone)]
pub enum Outcome {
    /// It matches its golden, or differs as accepted.
    Passed,
    /// It fails, with this report.
    Failed(String),
    /// The renderer refuses it, for this reason.
    Unsupported(String),
}

impl Gate {
    /// Reads the cases, but no model or golden yet.
    pub fn load(root: &Path) -> Result<Self, String> {
        Suite::load(root).map(Self).map_err(|error| error.to_string())
    }

    /// Each model that has trials or goldens, with its trials' ids.
    pub fn list(&self) -> Result<Vec<(String, Vec<String>)>, String> {
        let plan = Plan::new(&self.0, &[]).map_err(|error| error.to_string())?;
        let mut listed: indexmap::IndexMap<String, Vec<String>> = (plan.models.into_iter())
            .map(|(model, trials)| (model.name.clone(), trials.into_iter().map(|trial| trial.id).collect()))
            .collect();
        for (model, _) in plan.orphan_files {
            listed.entry(model).or_default();
        }
        Ok(listed.into_iter().collect())
    }

    /// Checks one model. Orphans come back under ids that [`Gate::list`] does not have.
    pub fn run(&self, model: &str) -> Result<Vec<(String, Outcome)>, String> {
        let plan = Plan::new(&self.0, &[format!("{model}/")]).map_err(|error| error.to_string())?;
        let report = check::run(&plan, &Builtin, None, &|_| {}).map_err(|error| error.to_string())?;
        let checked = Checked { report: &report, coverage: None, root: None, engine: None, verbose: false };
        let outcomes = report.trials().map(|trial| match &trial.status {
            Status::Failed(failure) => {
                Outcome::Failed(anstream::adapter::strip_str(&checked.cause(&[(trial, failure)])).to_string())
            }
            Status::Unsupported(why) => Outcome::Unsupported(why.clone()),
            Status::Passed | Status::Accepted(..) | Status::Explained(_) => Outcome::Passed,
        });
        Ok(report.trials().map(|trial| trial.id.clone()).zip(outcomes).collect())
    }
}

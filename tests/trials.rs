//! The project's own trials, as `chatparity check` runs them: one test a trial.
//!
//! nextest starts a process for each test, so there it is one test a model.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use chatparity::cli::trials::{Gate, Outcome};
use libtest_mimic::{Arguments, Completion, Failed, FormatSetting, Trial};

type Outcomes = Result<BTreeMap<String, Outcome>, String>;

fn main() -> Result<ExitCode, String> {
    let mut arguments = Arguments::from_args();
    arguments.format = arguments.format.or(Some(FormatSetting::Terse));
    let by_model = std::env::var_os("NEXTEST").is_some();
    let gate = Arc::new(Gate::load(Path::new(env!("CARGO_MANIFEST_DIR")))?);

    let mut tests = Vec::new();
    for (model, ids) in gate.list()? {
        let ids = if by_model { Vec::new() } else { ids };
        let name = if by_model { model.clone() } else { format!("{model}/(orphans)") };
        let gate = gate.clone();
        let outcomes = Arc::new(LazyLock::new(move || gate.run(&model).map(BTreeMap::from_iter)));
        for (place, id) in ids.iter().cloned().enumerate() {
            let outcomes = outcomes.clone();
            tests.push((place, Trial::ignorable_test(id.clone(), move || one_trial(&outcomes, &id))));
        }
        tests.push((ids.len(), Trial::test(name, move || all_but(&outcomes, &ids))));
    }
    // A model's trials all wait for its first, so neighbours should be of different models.
    tests.sort_by_key(|(place, _)| *place);
    Ok(libtest_mimic::run(&arguments, tests.into_iter().map(|(_, test)| test).collect()).exit_code())
}

fn one_trial(outcomes: &Outcomes, id: &str) -> Result<Completion, Failed> {
    match outcomes.as_ref()?.get(id).ok_or("the trial did not run")? {
        Outcome::Passed => Ok(Completion::Completed),
        Outcome::Unsupported(why) => Ok(Completion::ignored_with(why)),
        Outcome::Failed(report) => Err(report.into()),
    }
}

/// Fails on whatever failure has no test of its own.
fn all_but(outcomes: &Outcomes, tested: &[String]) -> Result<(), Failed> {
    let failures = outcomes.as_ref()?.iter().filter_map(|(id, outcome)| match outcome {
        Outcome::Failed(report) if !tested.contains(id) => Some(report.as_str()),
        _ => None,
    });
    let reports: String = failures.collect();
    if reports.is_empty() { Ok(()) } else { Err(reports.into()) }
}

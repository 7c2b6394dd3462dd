//! `chatparity check`

use super::engines::{ENGINES, EngineArguments};
use super::output::{ReportArguments, print_exactly, progress_bar};
use super::{Globals, Result, Verdict};
use crate::check;
use crate::report::check::Checked;
use crate::report::visible;
use crate::suite::{Plan, Suite};

const BUILTIN: &str = "builtin";

/// Run the trials and diff them against the goldens.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chatparity check
  chatparity check smollm3/tools --coverage
  chatparity check --format github
  chatparity check --output report.html
  chatparity check --engine 'cmd:python adapter.py' --accept 'known differences'")]
pub(super) struct Arguments {
    /// Run the trials whose ids hold one of these. `*` matches anything.
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    #[arg(long, default_value = BUILTIN, help = ENGINES)]
    engine: String,
    /// Accept the differences found, for this reason, and forget those that are mended.
    #[arg(long, value_name = "REASON", value_parser = reason)]
    accept: Option<String>,
    /// Show the branches of each template that no trial took.
    #[arg(long)]
    coverage: bool,
    /// Print the ids of the trials, and run none.
    #[arg(long, conflicts_with_all = ["accept", "coverage", "format", "output"])]
    list: bool,
    /// Show every cause, flag and trial that would be summed up.
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    engines: EngineArguments,
}

impl Arguments {
    /// What `chatparity check FILTER` means.
    pub fn only(filter: &str) -> Self {
        Self {
            filters: vec![filter.into()],
            engine: BUILTIN.into(),
            accept: None,
            coverage: false,
            list: false,
            verbose: false,
            report: ReportArguments::default(),
            engines: EngineArguments::default(),
        }
    }
}

fn reason(text: &str) -> Result<String> {
    if text.trim().is_empty() {
        Err("a difference is accepted only with a reason".into())
    } else {
        Ok(text.into())
    }
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let engine = arguments.engines.open(&arguments.engine)?;
    let suite = Suite::load(&globals.root)?;
    let plan = Plan::new(&suite, &arguments.filters)?;
    if arguments.list {
        print_exactly(&plan.trials().map(|trial| visible::line(&trial.id) + "\n").collect::<String>())?;
        return Ok(Verdict::Pass);
    }
    let bar = progress_bar("checking", plan.trials().count());
    let report =
        check::run(&plan, engine.as_ref(), arguments.accept.as_deref(), &|done| bar.inc(done as u64))?;
    let coverage = arguments.coverage.then(|| check::coverage(&plan)).transpose()?;
    drop(bar);

    let checked = Checked {
        report: &report,
        coverage: coverage.as_deref(),
        root: Some(globals.root.display().to_string()).filter(|root| root != "."),
        engine: Some(arguments.engine).filter(|engine| engine != BUILTIN),
        verbose: arguments.verbose,
    };
    arguments.report.emit(|| checked.terminal(), || checked.json(), || checked.digest())?;
    let summary = report.summary();
    if summary.unsupported == summary.trials {
        return Err("nothing was compared: the engine supports none of these trials".into());
    }
    Ok(Verdict::of(summary.failed == 0))
}

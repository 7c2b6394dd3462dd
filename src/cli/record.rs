//! `chatparity record`

use super::engines::PythonArguments;
use super::output::{PlainFormat, progress_bar};
use super::{Globals, Result, Verdict};
use crate::record::Recorder;
use crate::report;
use crate::suite::{Plan, Suite};

/// Write goldens from Transformers and TRL, and show what changed.
#[derive(clap::Args, Default)]
#[command(after_help = "\
Examples:
  chatparity record
  chatparity record smollm3/tools
  chatparity record --check --python .venv/bin/python")]
pub(super) struct Arguments {
    /// Record each file of goldens that has a trial whose id holds one of these.
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Write nothing, and fail if anything would change.
    #[arg(long)]
    pub check: bool,
    /// The report's format.
    #[arg(long, value_enum, default_value_t)]
    pub format: PlainFormat,
    #[command(flatten)]
    pub python: PythonArguments,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let suite = Suite::load(&globals.root)?;
    let plan = Plan::new(&suite, &arguments.filters)?;
    let recorder =
        Recorder { plan: &plan, reference: &arguments.python.reference(), dry_run: arguments.check };
    let bar = progress_bar("recording", plan.trials().count());
    let recording = recorder.run(&|done| bar.inc(done as u64))?;
    drop(bar);

    let terminal = || report::record::terminal(&recording, arguments.check);
    arguments.format.emit(terminal, || report::record::json(&recording))?;
    Ok(recording.problems.or(Verdict::of(!arguments.check || recording.changes.is_empty()))?)
}

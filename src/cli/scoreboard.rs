//! `chatparity scoreboard`

use std::path::PathBuf;

use super::engines::{ENGINES, EngineArguments};
use super::output::{ReportArguments, progress_bar};
use super::{Globals, Result, Verdict};
use crate::check::{self, Kind};
use crate::files;
use crate::report::scoreboard::Scoreboard;
use crate::suite::{Plan, Suite};

/// Set engines side by side by topic, and group their faults by cause.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chatparity scoreboard smollm3 --engine builtin --engine vllm:http://localhost:8000
  chatparity scoreboard --from vllm.json --from llama.json --output scoreboard.html")]
pub(super) struct Arguments {
    /// Run the trials whose ids hold one of these. `*` matches anything.
    #[arg(value_name = "FILTER", conflicts_with = "from")]
    filters: Vec<String>,
    #[arg(long, help = format!("{ENGINES}. Repeat it [default: builtin and minijinja]"))]
    engine: Vec<String>,
    /// Run nothing, but add up boards that were saved as JSON. Repeat it.
    #[arg(long, value_name = "FILE", conflicts_with = "engine")]
    from: Vec<PathBuf>,
    /// Show every cause.
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    engines: EngineArguments,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let board =
        if arguments.from.is_empty() { measure(globals, &arguments)? } else { add_up(&arguments.from)? };
    arguments.report.emit(|| board.terminal(arguments.verbose), || board.json(), || board.digest())?;
    if board.totals().all(|total| total.passed + total.faults + total.explained == 0) {
        return Err("nothing was compared: the engines support none of these trials".into());
    }
    Ok(Verdict::of(board.totals().all(|total| total.faults == 0)))
}

fn measure(globals: &Globals, arguments: &Arguments) -> Result<Scoreboard> {
    let usual = ["builtin".to_owned(), "minijinja".to_owned()];
    let specs = if arguments.engine.is_empty() { &usual[..] } else { &arguments.engine };
    let engines: Vec<_> = specs.iter().map(|spec| arguments.engines.open(spec)).collect::<Result<_>>()?;
    let suite = Suite::load(&globals.root)?;
    let plan = Plan::new(&suite, &arguments.filters)?;
    let bar = progress_bar("checking", plan.trials().count() * engines.len());
    let mut board = Scoreboard::default();
    for engine in engines {
        let report = check::compare_all(&plan, engine.as_ref(), &|done| bar.inc(done as u64))?;
        // A golden that is out of date is no engine's fault.
        let unjudged = report.trials().find_map(|trial| {
            let failure = trial.failure()?;
            matches!(failure.kind, Kind::Stale | Kind::Missing | Kind::Orphan).then_some((trial, failure))
        });
        if let Some((trial, failure)) = unjudged {
            return Err(format!("{}: {}; run `chatparity record` first", trial.id, failure.cause).into());
        }
        board.add_report(&report)?;
    }
    Ok(board)
}

fn add_up(paths: &[PathBuf]) -> Result<Scoreboard> {
    let mut board = Scoreboard::default();
    for path in paths {
        board
            .add_saved(&files::read_text(path)?)
            .map_err(|why| format!("cannot add {}: {why}", path.display()))?;
    }
    Ok(board)
}

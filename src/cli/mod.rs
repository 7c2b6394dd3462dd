//! The command line: one small file a command.

mod add;
mod audit;
mod check;
mod completions;
mod conversation;
mod diff;
mod encode;
mod engine;
mod engines;
mod fuzz;
mod globals;
mod output;
mod record;
mod render;
mod scoreboard;
pub mod trials;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{Parser, Subcommand};

use crate::reference::pinned_version;
use crate::report::visible;
use globals::Globals;

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!(
        "{} (MiniJinja {}; references: Transformers {}, Jinja2 {}, TRL {})",
        env!("CARGO_PKG_VERSION"),
        env!("MINIJINJA_VERSION"),
        pinned_version("transformers"),
        pinned_version("jinja2"),
        pinned_version("trl"),
    )
});

/// Conformance and parity harness for LLM chat templates.
#[derive(Parser)]
#[command(name = "chatparity", version = VERSION.as_str(), after_help = "\
Start in an empty folder:
  chatparity add HuggingFaceTB/SmolLM2-135M-Instruct
  chatparity check

Exit status: 0 all is well; 1 a mismatch, a finding or a rejected row; 2 the job could not be done.")]
struct Arguments {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Arguments),
    Record(record::Arguments),
    Add(add::Arguments),
    Render(render::Arguments),
    Audit(audit::Arguments),
    Diff(diff::Arguments),
    Encode(encode::Arguments),
    Fuzz(fuzz::Arguments),
    Engine(engine::Arguments),
    Scoreboard(scoreboard::Arguments),
    Completions(completions::Arguments),
}

/// How a job that could be done came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Pass,
    /// A mismatch, a finding or a rejected row.
    Fail,
}

impl Verdict {
    fn of(is_well: bool) -> Self {
        if is_well { Self::Pass } else { Self::Fail }
    }
}

/// An error means that the job could not be done.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    let Arguments { globals, command } = Arguments::parse();
    let outcome = match command {
        Command::Check(arguments) => check::run(&globals, arguments),
        Command::Record(arguments) => record::run(&globals, arguments),
        Command::Add(arguments) => add::run(&globals, arguments),
        Command::Render(arguments) => render::run(&globals, arguments),
        Command::Audit(arguments) => audit::run(&globals, arguments),
        Command::Diff(arguments) => diff::run(&globals, arguments),
        Command::Encode(arguments) => encode::run(&globals, arguments),
        Command::Fuzz(arguments) => fuzz::run(&globals, arguments),
        Command::Engine(arguments) => engine::run(&globals, arguments),
        Command::Scoreboard(arguments) => scoreboard::run(&globals, arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    match outcome {
        Ok(Verdict::Pass) => ExitCode::SUCCESS,
        Ok(Verdict::Fail) => ExitCode::from(1),
        Err(error) if is_closed_pipe(error.as_ref()) => ExitCode::SUCCESS,
        Err(error) => {
            say("error", &error.to_string());
            ExitCode::from(2)
        }
    }
}

/// Writes a diagnostic to stderr. If that fails there is nowhere left to say so.
fn say(level: &str, message: &str) {
    let _ = writeln!(anstream::stderr(), "{level}: {}", visible::block(message));
}

fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

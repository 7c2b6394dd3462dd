//! From the value of `--engine` to an engine.

use std::process::Command;
use std::time::Duration;

use super::{Builtin, Engine, EngineError, Process, Stock};

const KINDS: &str = "builtin, minijinja, transformers, cmd:COMMAND, vllm:URL, sglang:URL or llama-cpp:URL";

/// How to talk to a program or a server.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Settings {
    /// How long a program or server may take over one request. A program gets twice that to start.
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds))]
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30) }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, above 0 and at most 86400"),
    }
}

/// Opens any engine but the reference. Nothing is started or contacted until it is asked.
pub(crate) fn open(spec: &str, settings: &Settings) -> Result<Box<dyn Engine>, EngineError> {
    let (kind, target) = spec.split_once(':').unwrap_or((spec, ""));
    match (kind, target.trim()) {
        ("builtin", "") => Ok(Box::new(Builtin)),
        ("minijinja", "") => Ok(Box::new(Stock)),
        ("cmd", "") => {
            Err(EngineError::Setup("`cmd:` needs a command, as in `cmd:python adapter.py`".into()))
        }
        ("cmd", line) => {
            let line = line.to_owned();
            Ok(Box::new(Process::new(kind, move || shell(&line)).with_timeout(settings.timeout).core_only()))
        }
        _ => Err(EngineError::Setup(format!("unknown engine `{kind}`: expected {KINDS}"))),
    }
}

fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, line]);
    command
}

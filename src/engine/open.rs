//! From the value of `--engine` to an engine.

use std::process::Command;
use std::time::Duration;

use super::server::{Api, Server};
use super::{Builtin, Engine, EngineError, Process, Stock};

const KINDS: &str = "builtin, minijinja, transformers, cmd:COMMAND, vllm:URL, sglang:URL or llama-cpp:URL";

/// How to talk to a program or a server.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Settings {
    /// How long a program or server may take over one request. A program gets twice that to start.
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds))]
    pub timeout: Duration,
    /// The server's name for the model [default: the first that it lists].
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub served_model: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30), served_model: None }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, above 0 and at most 86400"),
    }
}

/// Opens any engine but the reference. Nothing is started or contacted until it is asked.
///
/// `NAME=` before a program or a server tells it from others of its kind in reports and file names.
pub(crate) fn open(spec: &str, settings: &Settings) -> Result<Box<dyn Engine>, EngineError> {
    let (kind, target) = spec.split_once(':').unwrap_or((spec, ""));
    let (name, kind) = kind.split_once('=').unwrap_or((kind, kind));
    if name != kind && !is_free_name(name) {
        return Err(EngineError::Setup(format!(
            "`{name}` cannot name an engine: use letters, digits, `-` and `_`, and not a built-in engine's name"
        )));
    }
    let server = |api| Ok(Box::new(Server::new(name, api, target.trim(), settings)?) as Box<dyn Engine>);
    match (kind, target.trim()) {
        ("builtin", "") if name == kind => Ok(Box::new(Builtin)),
        ("minijinja", "") if name == kind => Ok(Box::new(Stock)),
        ("vllm", _) => server(Api::Vllm),
        ("sglang", _) => server(Api::Sglang),
        ("llama-cpp", _) => server(Api::LlamaCpp),
        ("cmd", "") => {
            Err(EngineError::Setup("`cmd:` needs a command, as in `cmd:python adapter.py`".into()))
        }
        ("cmd", line) => {
            let line = line.to_owned();
            Ok(Box::new(Process::new(name, move || shell(&line)).with_timeout(settings.timeout).core_only()))
        }
        _ if name != kind => {
            Err(EngineError::Setup(format!("`{name}=` must come before a program or a server")))
        }
        _ => Err(EngineError::Setup(format!("unknown engine `{kind}`: expected {KINDS}"))),
    }
}

fn is_free_name(name: &str) -> bool {
    !matches!(name.to_ascii_lowercase().as_str(), "" | "builtin" | "minijinja" | "transformers")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, line]);
    command
}

//! The options that choose and reach an engine.

use std::path::PathBuf;

use super::{Result, say};
use crate::engine::{self, Engine};
use crate::reference::Reference;

#[derive(clap::Args, Default)]
pub(super) struct PythonArguments {
    /// A Python that has Transformers (and TRL, for labels), instead of the pinned environments.
    #[arg(long, value_name = "PATH", env = "CHATPARITY_PYTHON")]
    python: Option<PathBuf>,
}

#[derive(clap::Args, Default)]
pub(super) struct EngineArguments {
    #[command(flatten)]
    python: PythonArguments,
    #[command(flatten)]
    settings: engine::Settings,
}

/// The help of `--engine`.
pub(super) const ENGINES: &str =
    "What to test: builtin, minijinja, transformers, cmd:COMMAND, vllm:URL, sglang:URL or llama-cpp:URL";

impl PythonArguments {
    pub fn reference(&self) -> Reference {
        Reference::new(self.python.clone(), |message| say("note", message))
    }
}

impl EngineArguments {
    pub fn open(&self, spec: &str) -> Result<Box<dyn Engine>> {
        match spec {
            "transformers" => Ok(Box::new(self.python.reference())),
            _ => Ok(engine::open(spec, &self.settings)?),
        }
    }
}

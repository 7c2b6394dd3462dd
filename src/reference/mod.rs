//! The real Transformers and TRL, as one engine.

mod environment;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use crate::engine::{Engine, EngineError, Process, Query, Response, Want};
use crate::render::Renderer;
use environment::Environment;
pub(crate) use environment::pinned_version;

/// Package names and their versions.
pub(crate) type Versions = BTreeMap<String, String>;

/// Sends each query to the lightest environment that can answer it, set up on first use.
pub(crate) struct Reference {
    python: Option<PathBuf>,
    announce: fn(&str),
    light: OnceLock<Result<Started, String>>,
    torch: OnceLock<Result<Started, String>>,
}

struct Started {
    process: Process,
    versions: Versions,
}

impl Reference {
    /// `python` replaces the pinned environments. `announce` hears of a set-up, which takes a while.
    pub fn new(python: Option<PathBuf>, announce: fn(&str)) -> Self {
        Self { python, announce, light: OnceLock::new(), torch: OnceLock::new() }
    }

    /// The versions of the packages that decide the answers to these queries.
    pub fn versions_behind(&self, queries: &[&Query]) -> Result<Versions, EngineError> {
        let mut versions = Versions::new();
        for query in queries {
            let installed = &self.started(environment_for(query))?.versions;
            let mut packages = vec!["transformers", "jinja2", "tokenizers"];
            packages.extend(query.labels.map(|_| "trl"));
            if query.wants(Want::Features) {
                packages.extend(["torchvision", "pillow"]);
            }
            let known = packages.into_iter().filter_map(|name| installed.get_key_value(name));
            versions.extend(known.map(|(name, version)| (name.clone(), version.clone())));
        }
        Ok(versions)
    }

    fn started(&self, environment: Environment) -> Result<&Started, EngineError> {
        let slot = match environment {
            Environment::Light => &self.light,
            Environment::Torch => &self.torch,
        };
        slot.get_or_init(|| self.start(environment))
            .as_ref()
            .map_err(|cause| EngineError::Setup(cause.clone()))
    }

    fn start(&self, environment: Environment) -> Result<Started, String> {
        let scripts = environment::unpack_scripts().map_err(|error| error.to_string())?;
        let python = match &self.python {
            Some(python) => python.clone(),
            None => environment.install(&scripts, self.announce)?,
        };
        let versions = environment.versions(&python, &scripts)?;
        let process = Process::new("transformers", move || {
            let mut command = Command::new(&python);
            command.arg(scripts.join("serve.py"));
            // Models arrive as folders, and TRL's trainers would send telemetry.
            command.env("HF_HUB_OFFLINE", "1").env("HF_HUB_DISABLE_TELEMETRY", "1");
            command.env("TOKENIZERS_PARALLELISM", "false").env("PYTHONHASHSEED", "0");
            command
        });
        // A first request may have to import torch.
        Ok(Started { process: process.with_timeout(Duration::from_secs(300)), versions })
    }
}

fn environment_for(query: &Query) -> Environment {
    if query.labels.is_some() || query.wants(Want::Features) {
        Environment::Torch
    } else {
        Environment::Light
    }
}

impl Engine for Reference {
    fn name(&self) -> &str {
        "transformers"
    }

    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError> {
        let mut numbered = Vec::with_capacity(queries.len());
        for environment in [Environment::Light, Environment::Torch] {
            let (places, batch): (Vec<usize>, Vec<&Query>) = queries
                .iter()
                .copied()
                .enumerate()
                .filter(|(_, query)| environment_for(query) == environment)
                .unzip();
            if !batch.is_empty() {
                numbered.extend(
                    places.into_iter().zip(self.started(environment)?.process.answer(subject, &batch)?),
                );
            }
        }
        numbered.sort_by_key(|(place, _)| *place);
        Ok(numbered.into_iter().map(|(_, response)| response).collect())
    }
}

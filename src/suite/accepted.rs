//! The trials on which one engine is known to differ.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::stored::{self, Version};
use super::{Place, Problem};
use crate::files::{self, FileError};

/// An engine's accepted differences, by trial id.
#[derive(Debug)]
pub(crate) struct Accepted {
    path: PathBuf,
    pub trials: BTreeMap<String, Acceptance>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Acceptance {
    /// The kind of failure, and a fingerprint of both sides.
    pub outcome: String,
    pub reason: Arc<str>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Version,
    differences: Vec<Group>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    reason: Arc<str>,
    trials: BTreeMap<String, String>,
}

impl Accepted {
    pub(super) fn read(path: PathBuf) -> Result<Self, Problem> {
        let file: File = stored::read(&path, "restore it from version control")?.unwrap_or_default();
        let mut trials = BTreeMap::new();
        for Group { reason, trials: outcomes } in file.differences {
            if reason.trim().is_empty() {
                return Err(Place::new(&path, 1).problem("an accepted difference has an empty `reason`"));
            }
            trials.extend(
                outcomes
                    .into_iter()
                    .map(|(id, outcome)| (id, Acceptance { outcome, reason: reason.clone() })),
            );
        }
        Ok(Self { path, trials })
    }

    pub fn place(&self) -> Place {
        Place::new(&self.path, 1)
    }

    pub fn write(&self) -> Result<(), FileError> {
        if self.trials.is_empty() {
            return fs::remove_file(&self.path).map_err(|cause| FileError::writing(&self.path, cause));
        }
        let mut by_reason: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (id, Acceptance { outcome, reason }) in &self.trials {
            by_reason.entry(reason.clone()).or_default().insert(id.clone(), outcome.clone());
        }
        let differences = by_reason.into_iter().map(|(reason, trials)| Group { reason, trials }).collect();
        files::write_atomically(
            &self.path,
            stored::to_text(&File { version: Version, differences }).as_bytes(),
        )
    }
}

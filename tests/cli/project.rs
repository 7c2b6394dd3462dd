//! A copy of the small recorded project in `tests/fixtures`, for tests to spoil.

use std::fs;
use std::path::Path;

use crate::support::{Folder, in_repository};

pub const CASES: &str = "cases/chat.yaml";
pub const MODELS: &str = "cases/models.yaml";
pub const GOLDENS: &str = "snapshots/tiny/chat.json";

impl Folder {
    pub fn with_project() -> Self {
        let folder = Self::new();
        folder.copy(&in_repository("tests/fixtures/project"), "");
        folder.copy(&in_repository("tests/fixtures/models/tiny"), "tiny");
        folder.edit(MODELS, "../../models/tiny", "../tiny");
        folder
    }

    pub fn copy(&self, from: &Path, to: &str) {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let name = Path::new(to).join(entry.file_name());
            if entry.path().is_dir() {
                self.copy(&entry.path(), name.to_str().unwrap());
            } else {
                self.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
    }

    /// Replaces the first `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "no {old:?} in {text}");
        self.write(name, text.replacen(old, new, 1))
    }

    /// Changes the golden answer of one trial.
    pub fn spoil(&self, trial: &str, change: impl FnOnce(&mut serde_json::Value)) -> &Self {
        let mut file: serde_json::Value = serde_json::from_str(&self.read(GOLDENS)).unwrap();
        let groups = file["goldens"].as_array_mut().unwrap();
        change(&mut groups.iter_mut().find(|group| group["trials"].get(trial).is_some()).unwrap()["answer"]);
        self.write(GOLDENS, format!("{file:#}"))
    }
}

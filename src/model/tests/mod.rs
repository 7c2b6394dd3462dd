//! Tests of whole models, and the test models that other modules share.

mod alignment;
mod loading;
pub(super) mod recorded;

use std::fs;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

use super::Model;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/models");

/// Settings for a property test that runs the same cases every time.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A small ChatML model of our own, with tools, reasoning and generation blocks.
pub(crate) fn tiny() -> Model {
    Model::load(&format!("{FIXTURES}/tiny")).unwrap()
}

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// A folder with these files: a string is written as it is, and anything else as JSON.
pub(super) fn folder_with(files: &Value) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files.as_object().unwrap() {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents.as_str().map_or_else(|| contents.to_string(), Into::into)).unwrap();
    }
    folder
}

pub(super) fn load(folder: &TempDir) -> Result<Model, super::ModelError> {
    Model::load(folder.path().to_str().unwrap())
}

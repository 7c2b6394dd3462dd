//! The protocol, and other people's renderers as engines.

mod mock;
#[cfg(unix)]
mod programs;
mod protocol;
mod scoreboard;
mod servers;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run, in_repository};

fn tiny() -> String {
    in_repository("tests/fixtures/models/tiny").display().to_string()
}

/// A copy of `tests/fixtures/engines`, whose goldens `record` wrote.
fn project() -> Folder {
    let folder = Folder::new();
    for file in ["cases/chat.yaml", "cases/edge.yaml", "snapshots/tiny/chat.json", "snapshots/tiny/edge.json"]
    {
        folder.write(file, fs::read(in_repository("tests/fixtures/engines").join(file)).unwrap());
    }
    folder
        .write("cases/models.yaml", json!({"version": 1, "models": {"tiny": {"path": tiny()}}}).to_string());
    folder
}

fn check(engine: &str, arguments: &[&str]) -> Run {
    project().run(&[&["check", "--format=json", "--engine", engine], arguments].concat())
}

/// One field of each entry in one of a report's lists.
fn each<'a>(report: &'a Value, list: &str, field: &str) -> Vec<&'a str> {
    report[list].as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

//! `record` and `add`, against the real Transformers.

use crate::project::{CASES, GOLDENS, MODELS};
use crate::support::{Folder, in_repository};

#[test]
fn recording_again_gives_the_same_bytes() {
    let project = Folder::with_project();
    let committed = project.read(GOLDENS);
    std::fs::remove_file(project.path(GOLDENS)).unwrap();
    project.run(&["record"]).exits(0);
    assert_eq!(project.read(GOLDENS), committed);
}

#[test]
fn a_dry_run_shows_what_changed_and_writes_nothing() {
    let project = Folder::with_project();
    project.edit(GOLDENS, "Not very far.", "Not so far.");
    let spoilt = project.read(GOLDENS);
    let changes = &project.run(&["record", "--check", "--format", "json"]).exits(1).json()["changes"];
    assert_eq!(changes[0]["trial"], "tiny/chat/answer");
    assert_eq!(changes[0]["cause"], r#""so" became "very""#);
    assert_eq!(project.read(GOLDENS), spoilt);
}

#[test]
fn recording_mends_stale_corrupt_and_orphan_goldens() {
    let project = Folder::with_project();
    project.write("snapshots/gone/chat.json", project.read(GOLDENS)).write(GOLDENS, "{");
    project.edit(CASES, "Not very far.", "Quite far.").run(&["record"]).exits(0);
    project.run(&["check"]).exits(0);
    assert!(!project.path("snapshots/gone").exists());
}

#[test]
fn files_that_are_not_ours_to_replace_are_kept() {
    let project = Folder::with_project();
    project
        .edit(GOLDENS, "\"version\": 1", "\"version\": 2")
        .run(&["record"])
        .exits(2)
        .complains("newer chatparity");
    assert!(project.read(GOLDENS).contains("\"version\": 2"));

    let project = Folder::with_project();
    project.write("snapshots/notes/mine.json", "[]").run(&["record"]).exits(2).complains("mine.json");
    assert_eq!(project.read("snapshots/notes/mine.json"), "[]");
}

#[cfg(unix)]
#[test]
fn a_reference_that_dies_leaves_every_golden_whole() {
    use std::os::unix::fs::PermissionsExt;

    let project = Folder::with_project();
    let script = r#"#!/bin/sh
case "$1" in
  *versions.py) echo '{"transformers": "0", "jinja2": "0"}' ;;
  *) read -r request; echo '{"id": 0, "text": "half"}'; kill -9 $$ ;;
esac"#;
    project.write("python", script);
    std::fs::set_permissions(project.path("python"), PermissionsExt::from_mode(0o755)).unwrap();
    let before = project.read(GOLDENS);
    project.run(&["record", "--python", "./python"]).exits(2);
    assert_eq!(project.read(GOLDENS), before);
}

#[test]
fn add_starts_a_project_in_an_empty_folder() {
    let folder = Folder::new();
    folder.copy(&in_repository("tests/fixtures/models/tiny"), "My Modèle");
    folder.run(&["add", "My Modèle"]).exits(0);
    let summary = &folder.run(&["check", "my-modèle", "--format", "json"]).exits(0).json()["summary"];
    assert!(summary["passed"].as_u64().unwrap() >= 200);
    assert!(folder.read(MODELS).contains(r#"path: "../My Modèle""#));
}

#[test]
fn add_keeps_the_model_lists_comments_and_takes_a_bare_template() {
    let project = Folder::with_project();
    project.edit(MODELS, "models:", "# Ours.\nmodels:");
    project.write("draft.jinja", "{% for m in messages %}{{ m.content }}{% endfor %}");
    project.run(&["add", "draft.jinja"]).exits(0);
    assert!(project.read(MODELS).contains("# Ours."));
    assert_eq!(project.run(&["check", "--format", "json"]).exits(0).json()["summary"]["passed"], 12);
}

#[test]
fn add_leaves_nothing_behind_for_a_broken_template() {
    let folder = Folder::new();
    folder.write("draft.jinja", "\n{% if %}").run(&["add", "draft.jinja"]).exits(2).complains("line 2");
    assert!(!folder.path("cases").exists());
}

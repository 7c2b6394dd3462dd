//! `check`: the gate passes what is right, and fails each kind of fault by its name.

use serde_json::json;

use crate::project::{CASES, GOLDENS, MODELS};
use crate::support::Folder;

/// Each failure as `kind trial`, from a run that must fail.
#[track_caller]
fn failures(project: &Folder) -> Vec<String> {
    let report = project.run(&["check", "--format", "json"]).exits(1).json();
    let describe =
        |failure: &serde_json::Value| format!("{} {}", failure["kind"], failure["trial"]).replace('"', "");
    report["failures"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_recorded_project_passes_without_python() {
    let report =
        Folder::with_project().run(&["check", "--format", "json", "--python", "absent"]).exits(0).json();
    assert_eq!((&report["summary"]["trials"], &report["summary"]["passed"]), (&json!(6), &json!(6)));
}

#[test]
fn one_changed_space_is_a_text_failure() {
    let project = Folder::with_project();
    project.edit(GOLDENS, "Not very far.", "Not very  far.");
    assert_eq!(failures(&project), ["text tiny/chat/answer"]);
    insta::assert_snapshot!(project.run(&["check"]).stdout);
}

#[test]
fn one_changed_id_is_a_tokens_failure() {
    let project = Folder::with_project();
    project.spoil("answer", |answer| {
        answer["input_ids"] = json!(format!("7{}", answer["input_ids"].as_str().unwrap()))
    });
    assert_eq!(failures(&project), ["tokens tiny/chat/answer"]);
}

#[test]
fn one_shifted_label_is_a_mask_failure() {
    let project = Folder::with_project();
    project.spoil("answer", |answer| {
        let (start, end) = answer["assistant_masks"].as_str().unwrap().split_once("..").unwrap();
        answer["assistant_masks"] = json!(format!("{}..{end}", start.parse::<u32>().unwrap() + 1));
    });
    assert_eq!(failures(&project), ["mask tiny/chat/answer"]);
    insta::assert_snapshot!(project.run(&["check", "answer"]).stdout);
}

#[test]
fn a_mask_where_an_error_is_due_is_an_error_failure() {
    let project = Folder::with_project();
    project.spoil("answer", |answer| *answer = json!({"error": {"kind": "render", "message": "no"}}));
    assert_eq!(failures(&project), ["error tiny/chat/answer"]);
}

#[test]
fn another_message_from_the_template_is_an_error_failure() {
    let project = Folder::with_project();
    project.edit(GOLDENS, "No, thank you.", "No, thanks.");
    assert_eq!(failures(&project), ["error tiny/chat/refusal"]);
}

#[test]
fn a_prompt_that_ends_elsewhere_is_a_prefix_failure() {
    let project = Folder::with_project();
    project.spoil("answer", |answer| answer["prompt"]["shared"] = json!(1));
    assert_eq!(failures(&project), ["prefix tiny/chat/answer"]);
}

#[test]
fn a_golden_that_only_stock_minijinja_matches_blames_the_rewrite() {
    let project = Folder::with_project();
    project.write(CASES, "cases:\n- {name: float, text_only: true, chat_template: '{{ none is iterable }}', messages: [{role: user}]}");
    project.run(&["record"]).exits(0);
    project.edit(GOLDENS, "False", "True");
    assert_eq!(failures(&project), ["template-rewrite tiny/chat/float"]);
}

#[test]
fn an_edited_case_or_template_is_stale() {
    let project = Folder::with_project();
    project.edit(CASES, "Not very far.", "Quite far.");
    assert_eq!(failures(&project), ["stale tiny/chat/answer"]);

    project.edit("tiny/chat_template.jinja", "assistant", "Assistant");
    assert_eq!(failures(&project).iter().filter(|failure| failure.starts_with("stale")).count(), 6);
}

#[test]
fn a_deleted_golden_is_missing() {
    let project = Folder::with_project();
    std::fs::remove_file(project.path(GOLDENS)).unwrap();
    assert_eq!(failures(&project).iter().filter(|failure| failure.starts_with("missing")).count(), 6);
}

#[test]
fn goldens_with_no_trial_are_orphans() {
    let project = Folder::with_project();
    project.edit(CASES, "[false, true]", "[false]").write("snapshots/gone/chat.json", project.read(GOLDENS));
    assert_eq!(failures(&project), ["orphan tiny/chat/question[prompt]", "orphan gone/chat/"]);
}

#[test]
fn a_rewrite_of_history_is_flagged_and_fails_where_a_stable_prefix_is_required() {
    let project = Folder::with_project();
    let flags = &project.run(&["check", "--format", "json"]).exits(0).json()["flags"];
    assert_eq!(
        (&flags[0]["trial"], &flags[0]["kind"]),
        (&json!("tiny/chat/rewrite"), &json!("history-rewrite"))
    );

    project.edit(MODELS, "../tiny", "../tiny\n    stable_prefix: true");
    assert_eq!(failures(&project), ["prefix tiny/chat/rewrite"]);
    project.edit(CASES, "name: rewrite", "name: rewrite\n    stable_prefix: false").run(&["check"]).exits(0);
}

#[test]
fn an_accepted_difference_holds_only_while_it_stays_the_same() {
    let project = Folder::with_project();
    project.edit(GOLDENS, "Not very far.", "Not so far.");
    let spoilt = project.read(GOLDENS);
    project.run(&["check", "--accept", "a known quirk"]).exits(0);
    assert_eq!(project.read(GOLDENS), spoilt);
    let report = project.run(&["check", "--format", "json"]).exits(0).json();
    assert_eq!(
        (&report["summary"]["accepted"], &report["accepted"][0]["reason"]),
        (&json!(1), &json!("a known quirk"))
    );

    project.edit(GOLDENS, "Not so far.", "Not that far.");
    assert_eq!(failures(&project), ["text tiny/chat/answer"]);
    project.edit(GOLDENS, "Not that far.", "Not very far.");
    assert_eq!(failures(&project), ["stale tiny/chat/answer"]);
    project.run(&["check", "--accept", "mended"]).exits(0);
    assert!(!project.path("snapshots/accepted.builtin.json").exists());
}

#[test]
fn bookkeeping_cannot_be_accepted() {
    let project = Folder::with_project();
    project.edit(CASES, "Not very far.", "Quite far.").run(&["check", "--accept", "whatever"]).exits(1);
}

#[test]
fn the_command_in_a_report_reruns_just_its_trial() {
    let project = Folder::with_project();
    project.edit(GOLDENS, "Is it far?", "Is it near?");
    let report = project.run(&["check", "--format", "json"]).json();
    assert_eq!(report["failures"][0]["command"], "chatparity check tiny/chat/question");
    assert_eq!(project.run(&["check", "tiny/chat/question", "--list"]).stdout, "tiny/chat/question\n");
}

#[test]
fn a_filter_that_selects_nothing_is_an_error() {
    Folder::with_project()
        .run(&["check", "answer", "anwser"])
        .exits(2)
        .complains("no trial matches `anwser`");
}

#[test]
fn a_corrupt_golden_names_its_file_and_the_remedy() {
    let project = Folder::with_project();
    project.edit(GOLDENS, "\"goldens\": [", "<<<<<<< HEAD\n\"goldens\": [");
    project
        .run(&["check"])
        .exits(2)
        .complains("snapshots/tiny/chat.json:")
        .complains("chatparity record tiny/chat/");
}

#[test]
fn every_fault_in_the_case_files_is_shown_together() {
    let project = Folder::with_project();
    project.write(
        "cases/slips.yml",
        "cases:
  - name: one
    mesages: []
  - name: two
    messages: [{role: user, contnet: Hi}]
    models: [tinny]
  - name: two
    messages: []
    add_generation_prompt: perhaps
  - name: three
    messages: []
    toggles: {enable_thinking: [on, off]}
",
    );
    project.write("cases/broken.yaml", "cases:\n  - name: [\n");
    insta::assert_snapshot!(project.run(&["check"]).exits(2).stderr);
}

#[test]
fn files_from_windows_give_the_same_result() {
    let project = Folder::with_project();
    for name in [CASES, MODELS, GOLDENS, "tiny/chat_template.jinja", "tiny/tokenizer_config.json"] {
        project.write(name, format!("\u{feff}{}", project.read(name).replace('\n', "\r\n")));
    }
    std::fs::rename(project.path(CASES), project.path("cases/chat.YML")).unwrap();
    project.run(&["check"]).exits(0);
}

#[test]
fn coverage_names_the_branches_that_no_trial_took() {
    let project = Folder::with_project();
    project.write(
        "tiny/chat_template.jinja",
        "{% if tools %}T{% endif %}\n{% if add_generation_prompt %}P{% endif %}",
    );
    let coverage = &project.run(&["check", "--coverage", "--format", "json"]).json()["coverage"][0];
    assert_eq!(coverage["outcomes"], 4);
    assert_eq!(
        coverage["missed"],
        json!([{"line": 1, "condition": "tools", "outcome": true, "taken": false}])
    );
}

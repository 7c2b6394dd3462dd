//! `--engine cmd:COMMAND`

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Map, Value};

use super::{check, each, project};
use crate::support::{BINARY, in_repository};

/// A faithful engine, but for what it does in place of answering the one request about the low tide.
fn misbehaving(how: &str) -> String {
    let answer = format!("printf '%s\\n' \"$line\" | '{BINARY}' engine");
    format!("cmd:while read -r line; do case $line in *'Low tide'*) {how};; *) {answer};; esac; done")
}

#[test]
fn our_own_engine_passes_through_a_pipe_and_is_sent_only_what_a_trial_needs() {
    let project = project();
    let engine = format!("cmd:tee sent.jsonl | '{BINARY}' engine");
    let report = project.run(&["check", "--format=json", "--engine", &engine]).exits(0).json();
    assert_eq!(report["summary"]["passed"], 9);

    let core = ["id", "model", "messages", "add_generation_prompt", "chat_template", "now", "want"];
    for line in project.read("sent.jsonl").lines().filter(|line| !line.contains("Rising")) {
        let request: Map<String, Value> = serde_json::from_str(line).unwrap();
        assert!(request.keys().all(|field| core.contains(&field.as_str())), "{line}");
        assert!(!line.contains("\"prompt\""), "{line}");
    }
}

#[test]
fn the_example_adapter_passes_and_is_the_one_in_the_docs() {
    let adapter = in_repository("scripts/example_adapter.py");
    let engine = format!("cmd:python3 '{}'", adapter.display());
    let report = check(&engine, &["tiny/chat", "dated", "labelled"]).exits(0).json();
    assert_eq!(report["summary"]["passed"], 4);
    assert_eq!(each(&report, "unsupported", "trial"), ["tiny/edge/dated", "tiny/edge/labelled"]);

    let [source, docs] =
        [adapter, in_repository("docs/protocol.md")].map(|path| std::fs::read_to_string(path).unwrap());
    assert!(docs.contains(&source[source.find("import").unwrap()..]));
}

#[test]
fn a_crash_a_hang_or_rubbish_fails_just_that_trial() {
    for (how, words) in [
        ("echo out of cheese >&2; exit 3", "exit status: 3)\nits stderr ends:\nout of cheese"),
        ("sleep 600", "gave no answer in"),
        ("echo Loading", "not a JSON object: Loading"),
        ("echo '{\"id\": 99}'", "its `id` is 99"),
    ] {
        let report = check(&misbehaving(how), &["tiny/chat", "--timeout=3"]).exits(1).json();
        assert_eq!(each(&report, "failures", "trial"), ["tiny/chat/answer"], "{how}");
        assert_eq!(report["summary"]["passed"], 3);
        assert!(report["failures"][0]["actual"]["error"].as_str().unwrap().contains(words), "{report}");
    }
}

#[test]
fn a_crash_on_the_very_first_request_is_still_one_trial() {
    let report = check(&misbehaving("exit 1"), &["chat/answer", "chat/system"]).exits(1).json();
    assert_eq!((&report["summary"]["passed"], &report["summary"]["failed"]), (&1.into(), &1.into()));
}

#[test]
fn a_program_that_never_answers_is_one_error() {
    check("cmd:no-such-renderer", &[])
        .exits(2)
        .complains("cannot answer at all")
        .complains("no-such-renderer");
    check("cmd:yes", &[]).exits(2).complains("not a JSON object: y");
    check("cmd:sleep 600", &["--timeout=0.05"]).exits(2).complains("gave no answer");
    check("cmd:cat", &["tiny/chat"]).exits(2).complains("nothing was compared");
}

#[test]
fn nothing_that_the_program_started_outlives_us_even_if_we_are_killed() {
    let project = project();
    assert!(Command::new("mkfifo").arg(project.path("alive")).status().unwrap().success());
    let engine = "cmd:trap '' TERM HUP; sleep 600 >alive & wait";
    let mut check = project.command(&["check", "--engine", engine]).stdout(Stdio::null()).spawn().unwrap();
    // Opening waits for the grandchild to start, and reading waits for it to end.
    let mut alive = File::open(project.path("alive")).unwrap();
    check.kill().unwrap();
    check.wait().unwrap();
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
}

#[test]
fn engines_of_one_kind_keep_their_accepted_differences_apart_by_name() {
    let project = project();
    let faulty = format!(
        "cmd:'{BINARY}' engine | while read -r line; do printf '%s\\n' \"$line\" | sed s/noon/dusk/; done"
    );
    let named = format!("mine={faulty}");
    project.run(&["check", "--engine", &named, "--accept", "our clock is wrong"]).exits(0);
    assert!(project.read("snapshots/accepted.mine.json").contains("tiny/chat/answer"));
    project.run(&["check", "--engine", &named]).exits(0);
    project.run(&["check", "--engine", &faulty]).exits(1);
    project.run(&["check", "--engine", "../up=cmd:true"]).exits(2).complains("cannot name an engine");
    project.run(&["check", "--engine", "builtin=cmd:true"]).exits(2).complains("cannot name an engine");
}

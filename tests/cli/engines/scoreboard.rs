//! `chatparity scoreboard`

use super::mock::{error, ids, serve};
use super::project;
use super::servers::vllm;

fn faulty_server() -> String {
    format!("--engine=vllm:{}", serve(|call| vllm(call, |text| ids(&text.replace("High", "high")))))
}

#[test]
fn engines_stand_side_by_side_and_accepted_differences_still_count() {
    let (project, server) = (project(), faulty_server());
    project.run(&["check", &server, "--accept=known"]).exits(0);
    let run = project.run(&["scoreboard", "--engine=builtin", &server, "--output=board.html"]).exits(1);
    insta::assert_snapshot!(run.stdout);
    assert!(project.read("board.html").contains("vllm: tiny/chat/question[prompt]"));
}

#[test]
fn saved_boards_add_up_to_the_whole_and_never_count_a_trial_twice() {
    let (project, server) = (project(), faulty_server());
    project.run(&["scoreboard", "tiny/chat", &server, "--output=chat.json"]).exits(1);
    project.run(&["scoreboard", "tiny/edge", &server, "--output=edge.json"]).exits(0);
    let whole = project.run(&["scoreboard", &server]).exits(1);
    assert_eq!(
        project.run(&["scoreboard", "--from=chat.json", "--from=edge.json"]).exits(1).stdout,
        whole.stdout
    );
    project.run(&["scoreboard", "--from=chat.json", "--from=chat.json"]).exits(2).complains("scored twice");
    project.run(&["scoreboard", "--from=cases/chat.yaml"]).exits(2).complains("cases/chat.yaml");
}

#[test]
fn one_error_at_different_lines_is_one_cause() {
    let url = serve(|call| match call.body["messages"][0]["content"].as_str() {
        Some("Low tide?") => error(400, "no such filter (in chat:3)"),
        Some("High tide?") => error(400, "no such filter (in chat:41)"),
        _ => vllm(call, ids),
    });
    let run = project().run(&["scoreboard", "tiny/chat", &format!("--engine=vllm:{url}")]).exits(1);
    assert!(
        run.stdout.contains("3  error: fails where the golden has an answer: no such filter\n"),
        "{run:?}"
    );
}

#[test]
fn a_stale_golden_is_no_engines_fault() {
    let project = project();
    project.write("cases/chat.yaml", project.read("cases/chat.yaml").replace("High", "Spring"));
    project.run(&["scoreboard"]).exits(2).complains("chatparity record");
}

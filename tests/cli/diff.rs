//! `chatparity diff`

use serde_json::{Value, json};

use crate::audit::{SOUND, edited, tiny, tiny_with};
use crate::support::{Folder, Run};

fn diff(a: &str, b: &str, more: &[&str]) -> Run {
    let arguments = [&["diff", "a.jinja", "b.jinja", "--generated=40"], more].concat();
    Folder::new().write("a.jinja", a).write("b.jinja", b).run(&arguments)
}

fn messages(diff: &Value) -> Vec<&str> {
    diff["differences"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap()).collect()
}

fn without_blocks() -> String {
    edited(&[("{%- generation -%}", "{#- -#}"), ("{%- endgeneration -%}", "{#- -#}")])
}

#[test]
fn a_copy_shows_nothing_even_if_its_lines_have_moved() {
    let source = format!("{{{{ bos_token + strftime_now('%S.%f') }}}}{SOUND}");
    let found = diff(&source, &format!("{{# A copy. #}}\n{source}"), &["--format=json"]).exits(0).json();
    assert_eq!(found["differences"], json!([]));
    assert_eq!(found["summary"]["unsupported"], 0);
    assert!(found["summary"]["same"].as_u64().unwrap() > 200, "{found}");
}

#[test]
fn adding_generation_blocks_changes_only_the_mask() {
    let found = diff(&without_blocks(), SOUND, &["--format=json"]).exits(1).json();
    assert_eq!(messages(&found), ["Only B has generation blocks"]);
    diff(&without_blocks(), SOUND, &["--require=text"]).exits(0);
    diff(&without_blocks(), &edited(&[("{%- generation -%}", "@{{ ' ' }}")]), &["--require=text"]).exits(1);
}

#[test]
fn each_cause_is_reported_once_even_behind_one_that_every_request_shows() {
    let changed = edited(&[("{%- set opener", "<s>@"), ("</call>", "</invoke>")]);
    let found = diff(SOUND, &changed, &["--format=json"]).exits(1).json();
    assert_eq!(messages(&found), [r#"B adds "<s>""#, r#"B writes "</invoke>" where A writes "</call>""#]);
    assert_eq!(found["differences"][1]["b"]["line"], 14);
    assert_eq!(found["differences"][0]["example"]["messages"].as_array().unwrap().len(), 1);
}

#[test]
fn kept_reasoning_is_told_from_empty_tags_on_the_same_line() {
    let showing = |when: &str| edited(&[("if m.reasoning_content -%}", &format!("if {when} -%}}"))]);
    let found = diff(&showing("loop.last"), &showing("true"), &["--format=json"]).exits(1).json();
    assert_eq!(
        messages(&found)[..2],
        [r#"B adds "<think></think>""#, r#"B adds "<think>Thought 2.</think>""#]
    );
}

#[test]
fn a_new_refusal_is_a_change_of_text() {
    let refusing =
        edited(&[("{%- set opener", "{{ raise_exception('No documents.') if documents else '' }}@")]);
    let found = diff(SOUND, &refusing, &["--require=text", "--format=json"]).exits(1).json();
    assert_eq!(found["differences"][0]["kind"], "error");
}

#[test]
fn a_bare_template_borrows_the_other_sides_tokenizer() {
    let folder = Folder::new();
    let own = std::fs::read_to_string(format!("{}/chat_template.jinja", tiny())).unwrap();
    let found =
        folder.write("b.jinja", own).run(&["diff", &tiny(), "b.jinja", "--format=json"]).exits(0).json();
    assert_eq!(found["without_tokens"], Value::Null);
}

#[test]
fn revisions_with_the_same_text_can_differ_in_ids() {
    let folder = Folder::new();
    tiny_with(&folder, "tokenizer.json", |tokenizer| tokenizer["normalizer"] = json!({"type": "Lowercase"}));
    let run = |require| folder.run(&["diff", &tiny(), "model", "--generated=0", "--format=json", require]);
    assert_eq!(run("--require=ids").exits(1).json()["differences"][0]["kind"], "tokens");
    run("--require=text").exits(0);
}

#[test]
fn what_cannot_be_compared_is_not_a_pass() {
    diff(SOUND, "{% if %}", &[]).exits(2).complains("B: ");
    diff("{{ raise_exception('No.') }}", "{{ raise_exception('No.') }}", &[])
        .exits(2)
        .complains("nothing was compared");
    diff(SOUND, SOUND, &["--require=ids"]).exits(2).complains("--model");
}

#[test]
fn the_terminal_report() {
    let changed = edited(&[
        ("      <|im_end|>\n    {%- endgeneration -%}", "{%- endgeneration -%}<|im_end|>"),
        ("Tools: ", "Tools:\u{a0}"),
    ]);
    let report = diff(SOUND, &changed, &["--model", &tiny()]).exits(1).stdout;
    // The counts move with the standard suite.
    let counted =
        |word: &str| if word.trim().parse::<usize>().is_ok() { "N ".to_owned() } else { word.to_owned() };
    insta::assert_snapshot!(report.split_inclusive(' ').map(counted).collect::<String>());
}

//! `render`.

use crate::support::{Folder, Run};

const QUESTION: &str = "<|im_start|>user\nIs it far?<|im_end|>\n";

fn render(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    Folder::with_project().run_with_input(&[&["render", "-m", "tiny"], arguments].concat(), input)
}

#[test]
fn every_spelling_of_a_conversation_gives_the_exact_text() {
    let utf16: Vec<u8> =
        "\u{feff}- {role: user, content: Is it far?}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spellings: [&[u8]; 5] = [
        br#"[{"role": "user", "content": "Is it far?"}]"#,
        br#"{"model": "other", "messages": [{"role": "user", "content": "Is it far?"}], "tools": null}"#,
        b"[{role: user, content: Is it far?}]",
        b"\xef\xbb\xbfmessages:\r\n\r\n  - role: user\r\n    content: Is it far?\r\nnow: 2026-03-04",
        &utf16,
    ];
    for spelling in spellings {
        assert_eq!(render(&[], spelling).exits(0).stdout, QUESTION);
    }
}

#[test]
fn options_reach_the_template() {
    let folder = Folder::new();
    folder.write("t.jinja", "{{ add_generation_prompt }} {{ a is false }} {{ b }} {{ strftime_now('%Y') }}");
    let arguments =
        ["render", "-m", "t.jinja", "-p", "--kwarg", "a=False", "--kwarg", "b=x=y", "--now", "2031-01-02"];
    assert_eq!(folder.run_with_input(&arguments, "[{role: user}]").exits(0).stdout, "True True x=y 2031");
}

#[test]
fn tokens_show_what_is_trained() {
    let conversation = "[{role: user, content: Is it far?}, {role: assistant, content: Not very far.}]";
    insta::assert_snapshot!(render(&["--tokens"], conversation).exits(0).stdout);
}

#[test]
fn bad_input_names_its_place_and_cause() {
    render(&[], "[\n{\"role\": NaN}]").exits(2).complains("stdin:2: not valid JSON");
    render(&[], "{messages: [], add_generation_promt: true}").exits(2).complains("`add_generation_promt`");
    render(&[], format!("- role: user\n  content: {}", "9".repeat(40)))
        .exits(2)
        .complains("stdin:2: YAML holds");
    render(&[], "").exits(2).complains("expected a list of messages");
}

#[test]
fn a_templates_refusal_shows_its_line() {
    let folder = Folder::new();
    folder.write("t.jinja", "Hello\n{{ raise_exception('No tools.') }}");
    let run = folder.run_with_input(&["render", "-m", "t.jinja"], "[{role: user}]").exits(2);
    run.complains("refuses this conversation: No tools.").complains("2 | {{ raise_exception");
}

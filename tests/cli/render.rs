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
fn tokens_are_those_of_the_plain_text_whether_or_not_the_last_turn_can_be_labelled() {
    let answer = |prompt: &str| {
        let folder = Folder::with_project();
        let template = "{{ enable_thinking }}{% for m in messages %}<|im_start|>{{ m.content }}{% endfor %}";
        folder.write("t.jinja", format!("{template}{{{{ '{prompt}' if add_generation_prompt }}}}"));
        let arguments = ["render", "-m", "tiny", "--template", "t.jinja", "--tokens", "--format=json"];
        folder
            .run_with_input(&arguments, "[{role: user, content: a}, {role: assistant, content: b}]")
            .exits(0)
    };
    let labelled = answer("<|im_start|>").json();
    assert_eq!(labelled["text"], "<|im_start|>a<|im_start|>b");
    assert_eq!(labelled["labels"], serde_json::json!([-100, -100, -100, labelled["input_ids"][3]]));

    let broken = answer("<|im_end|>").complains("cannot be labelled: the generation prompt differs").json();
    assert_eq!((&broken["input_ids"], broken.get("labels")), (&labelled["input_ids"], None));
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

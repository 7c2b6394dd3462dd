//! `chatparity engine`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::tiny;
use crate::support::Folder;

const HELLO: &str = "<|im_start|>user\nHi<|im_end|>\n";

fn request(fields: Value) -> String {
    let mut request = json!({"id": 1, "model": tiny(), "messages": [{"role": "user", "content": "Hi"}]});
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{request}\n")
}

fn responses(arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<Value> {
    let run = Folder::new().run_with_input(&[&["engine"], arguments].concat(), input).exits(0);
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_response_comes_before_the_next_request_is_sent() {
    let folder = Folder::new();
    let mut engine =
        folder.command(&["engine"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(engine.stdout.take().unwrap()).lines();
    for id in [json!(7), json!("seven"), json!(null)] {
        engine.stdin.as_mut().unwrap().write_all(request(json!({"id": id})).as_bytes()).unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), json!({"id": id, "text": HELLO}).to_string());
    }
    assert!(engine.wait().unwrap().success());
}

#[test]
fn a_bad_line_gets_an_error_and_the_next_an_answer() {
    let nested = format!("{{\"id\": 1, \"messages\": {}{}}}\n", "[".repeat(100_000), "]".repeat(100_000));
    for (line, id, kind, words) in [
        (b"{oops\n".to_vec(), json!(null), "request", "not JSON"),
        (b"[1]\n".to_vec(), json!(null), "request", "must be a JSON object"),
        (b"\"\xff\"\n".to_vec(), json!(null), "request", "not UTF-8"),
        (b"{\"id\": 1, \"messages\": []}\n".to_vec(), json!(1), "request", "no `model`"),
        (
            br#"{"id": 1, "messages": ["\ud800"]}"#.iter().chain(b"\n").copied().collect(),
            json!(1),
            "request",
            "`messages`",
        ),
        (nested.into(), json!(1), "request", "`messages`: recursion limit"),
        (request(json!({"enable_thinking": true})).into(), json!(1), "request", "`chat_template_kwargs`"),
        (request(json!({"want": ["ids"]})).into(), json!(1), "request", "`want`: unknown variant `ids`"),
        (request(json!({"now": "noon"})).into(), json!(1), "request", "`now`"),
        (request(json!({"model": "./absent.jinja"})).into(), json!(1), "model", "absent.jinja"),
    ] {
        let responses = responses(&[], [line, request(json!({})).into()].concat());
        let error = &responses[0]["error"];
        assert_eq!((&responses[0]["id"], error["kind"].as_str()), (&id, Some(kind)), "{error}");
        assert!(error["message"].as_str().unwrap().contains(words), "{error}");
        assert_eq!(responses[1..], [json!({"id": 1, "text": HELLO})]);
    }
}

#[test]
fn nulls_blank_lines_crlf_and_a_byte_order_mark_change_nothing() {
    let line = request(json!({"tools": null, "add_generation_prompt": null, "want": null, "now": null}));
    let input = format!("\u{feff}{0}\r\n\r\n{0}", line.trim_end());
    assert_eq!(responses(&[], input), vec![json!({"id": 1, "text": HELLO}); 2]);
}

#[test]
fn content_is_converted_only_when_asked() {
    let ask = |format| {
        request(json!({
            "chat_template": "{% generation %}{{ messages[0].content }}{% endgeneration %}",
            "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
            "content_format": format,
        }))
    };
    let responses = responses(&[], ask(None) + &ask(Some("auto")));
    assert_eq!(responses[0]["text"], "[{'type': 'text', 'text': 'Hi'}]");
    assert_eq!(responses[1]["text"], "Hi");
}

#[test]
fn stock_minijinja_gives_no_masks() {
    let input = request(json!({"want": ["text", "assistant_masks"]}))
        + &request(json!({"want": ["assistant_masks"]}));
    let responses = responses(&["--minijinja"], input);
    assert_eq!(responses[0], json!({"id": 1, "text": HELLO}));
    assert!(responses[1]["unsupported"].is_string());
}

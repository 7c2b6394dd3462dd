//! `--engine vllm:URL`, `sglang:URL` and `llama-cpp:URL`, against mocks. `scripts/servers/run` meets real ones.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::json;

use super::mock::{Call, Reply, error, ids, render, serve};
use super::{check, each, project, tiny};
use crate::support::Run;

/// vLLM's Rust frontend. `tokenize` gets each rendered text.
pub fn vllm(call: &Call, tokenize: impl Fn(&str) -> Vec<u32>) -> Reply {
    match call.path.as_str() {
        "/v1/models" => (200, json!({"data": [{"id": "served"}]})),
        _ if call.body["model"] != "served" => error(404, "no such model"),
        "/v1/chat/completions/render" => match render(&call.body, call.body["chat_template"].as_str()) {
            Ok(text) => (200, json!({"token_ids": tokenize(&text)})),
            Err(message) => error(400, &message),
        },
        _ => error(404, "no such route"),
    }
}

fn llama_cpp(call: &Call, template: &str, finish: impl Fn(String) -> String) -> Reply {
    match call.path.as_str() {
        "/props" => (200, json!({"chat_template": template, "bos_token": "<|im_start|>"})),
        "/tokenize" => (200, json!({"tokens": ids("<|im_start|>")})),
        "/apply-template" => match render(&call.body, Some(template)) {
            Ok(text) => (200, json!({"prompt": finish(text.replacen("<|im_start|>", "", 1))})),
            Err(message) => error(500, &format!("Jinja Exception: {message}")),
        },
        _ => error(404, "File Not Found"),
    }
}

fn tiny_template() -> String {
    std::fs::read_to_string(format!("{}/chat_template.jinja", tiny())).unwrap()
}

#[test]
fn a_faithful_vllm_passes_whatever_its_clock_and_its_own_change_is_explained() {
    let url = serve(|call| vllm(call, ids));
    let report = check(&format!("vllm:{url}/v1/"), &[]).exits(0).json();
    assert_eq!(report["summary"]["passed"], 7);
    assert_eq!(each(&report, "accepted", "reason"), ["the server folds the developer role into system"]);
    assert_eq!(each(&report, "unsupported", "trial"), ["tiny/edge/labelled"]);
}

#[test]
fn ids_alone_tell_a_fault_of_text_from_one_of_tokens() {
    let tokenize = |text: &str| match text.split_once("At noon") {
        Some((before, after)) => [before, "A", "t", " ", "n", "o", "o", "n", after].map(ids).concat(),
        None => ids(&text.replace("1e-07", "1e-7")),
    };
    let url = serve(move |call| vllm(call, tokenize));
    let report = check(&format!("vllm:{url}"), &[]).exits(1).json();
    assert_eq!(each(&report, "failures", "trial"), ["tiny/chat/answer", "tiny/edge/float"]);
    assert_eq!(each(&report, "failures", "kind"), ["tokens", "text"]);
}

#[test]
fn a_deliberate_change_does_not_excuse_a_fault_beside_it() {
    let url = serve(|call| vllm(call, |text| ids(&text.replace("Wind", "wind"))));
    let report = check(&format!("vllm:{url}"), &["developer"]).exits(1).json();
    assert_eq!(each(&report, "failures", "trial"), ["tiny/edge/developer"]);
}

#[test]
fn sglang_and_pythons_vllm_are_asked_to_tokenize() {
    let url = serve(|call| match call.path.as_str() {
        "/tokenize" => {
            match render(&call.body, call.body["chat_template_kwargs"]["chat_template"].as_str()) {
                Ok(text) => (200, json!({"tokens": ids(&text)})),
                Err(message) => (400, json!({"object": "error", "message": message})),
            }
        }
        _ => (404, json!({"detail": "Not Found"})),
    });
    assert_eq!(check(&format!("sglang:{url}"), &[]).exits(0).json()["summary"]["passed"], 7);
    // This server ignores the field in which vLLM takes a template.
    let report = check(&format!("vllm:{url}"), &[]).exits(0).json();
    assert_eq!(each(&report, "unsupported", "trial"), ["tiny/edge/dated", "tiny/edge/labelled"]);
}

#[test]
fn llama_cpp_gets_back_the_bos_that_its_tokenizer_would_add() {
    let url = serve(|call| llama_cpp(call, &tiny_template(), |text| text));
    let report = check(&format!("llama-cpp:{url}"), &[]).exits(0).json();
    assert_eq!(report["summary"]["passed"], 6);
    assert_eq!(each(&report, "unsupported", "trial"), ["tiny/edge/dated", "tiny/edge/labelled"]);
}

#[test]
fn a_llama_cpp_that_prefills_is_not_blamed_for_it() {
    let prefill = |text: String| match text.rsplit("<|im_start|>").next() {
        Some(turn) if turn.starts_with("assistant") => text.trim_end_matches("<|im_end|>\n").into(),
        _ => text,
    };
    let url = serve(move |call| llama_cpp(call, &tiny_template(), prefill));
    let report = check(&format!("llama-cpp:{url}"), &["tiny/chat"]).exits(0).json();
    assert_eq!(each(&report, "unsupported", "trial"), ["tiny/chat/answer"]);
    assert!(each(&report, "unsupported", "reason")[0].contains("--no-prefill-assistant"));
}

#[test]
fn what_the_api_cannot_carry_is_not_a_refusal_by_the_template() {
    let url = serve(|call| match call.body["messages"][0]["role"].as_str() {
        Some("narrator") => error(400, "1 validation error for ChatCompletionRequest"),
        _ => vllm(call, ids),
    });
    check(&format!("vllm:{url}"), &["unknown-role"]).exits(2).complains("nothing was compared");
}

#[test]
fn a_prompt_refused_for_being_empty_is_a_fault_of_text() {
    let url = serve(|call| match call.body["messages"][0]["content"].as_str() {
        Some("Low tide?") => {
            error(400, "text request `chatcmpl-1f` must contain at least one prompt token ID")
        }
        _ => vllm(call, ids),
    });
    assert_eq!(
        each(&check(&format!("vllm:{url}"), &["chat/answer"]).exits(1).json(), "failures", "kind"),
        ["text"]
    );
}

#[test]
fn another_model_or_template_is_one_error() {
    let other_template =
        serve(|call| llama_cpp(call, &tiny_template().replace("<think>", "<muse>"), |text| text));
    check(&format!("llama-cpp:{other_template}"), &[])
        .exits(2)
        .complains("another template")
        .complains("<muse>");

    let other_default = serve(|call| {
        let mut body = call.body.clone();
        if body.is_object() && body["chat_template"].is_null() {
            body["chat_template"] = "{{ messages[0].content }}".into();
        }
        vllm(&Call { path: call.path.clone(), authorization: None, body }, ids)
    });
    check(&format!("vllm:{other_default}"), &[]).exits(2).complains("another template");

    let other_ids = serve(|call| vllm(call, |text| ids(text).into_iter().map(|id| id / 2).collect()));
    check(&format!("vllm:{other_ids}"), &[]).exits(2).complains("another model or template");
    check(&format!("vllm:{other_ids}"), &["--served-model=other"]).exits(2).complains("no such model");
}

#[test]
fn a_hiccup_fails_one_trial_and_a_server_that_stays_down_ends_the_run() {
    let is_fatal = |call: &Call| call.body["messages"][0]["content"] == "Low tide?";
    let url = serve(move |call| if is_fatal(call) { (200, json!("rubbish")) } else { vllm(call, ids) });
    let report = check(&format!("vllm:{url}"), &[]).exits(1).json();
    assert_eq!(each(&report, "failures", "trial"), ["tiny/chat/answer"]);

    let down = AtomicBool::new(false);
    let url = serve(move |call| {
        down.fetch_or(is_fatal(call), Ordering::SeqCst);
        if down.load(Ordering::SeqCst) { error(503, "gone") } else { vllm(call, ids) }
    });
    check(&format!("vllm:{url}"), &["chat/answer", "--timeout=2"])
        .exits(2)
        .complains("went down during the run")
        .complains("503")
        .complains("Low tide?");
}

#[test]
fn a_request_that_takes_down_a_restarted_server_fails_alone() {
    let calls_until_up = AtomicUsize::new(0);
    let url = serve(move |call| {
        if call.body["messages"][0]["content"] == "Low tide?" {
            calls_until_up.store(6, Ordering::SeqCst);
        }
        match calls_until_up.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)) {
            Ok(_) => error(503, "restarting"),
            Err(_) => vllm(call, ids),
        }
    });
    let report = check(&format!("vllm:{url}"), &[]).exits(1).json();
    assert_eq!(each(&report, "failures", "trial"), ["tiny/chat/answer"]);
    assert_eq!(report["failures"][0]["actual"]["error"], "the server went down on this request");
    assert_eq!(report["summary"]["passed"], 6);
}

#[test]
fn a_server_that_never_answers_is_one_error() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let engine = format!("sglang:http://{}", silent.local_addr().unwrap());
    check(&engine, &["--timeout=0.1"]).exits(2).complains("no answer to /v1/models in 0.1 s");
}

#[test]
fn no_url_has_a_default() {
    for engine in ["vllm", "sglang:", "llama-cpp:8080"] {
        check(engine, &[]).exits(2).complains("needs its URL");
    }
}

#[test]
fn the_key_is_sent_and_never_shown() {
    const KEY: &str = "sk-open/\"sesame";
    let url = serve(|call| match call.authorization.as_deref() {
        Some(given) if given != format!("Bearer {KEY}") => error(401, given),
        Some(given) if call.body["messages"][0]["content"] == "Low tide?" => error(400, given),
        Some(_) => vllm(call, ids),
        None => error(401, "no key"),
    });
    let with_key = |url: &str, key| {
        let project = project();
        let mut command = project.command(&["check", "--verbose", "--engine", &format!("vllm:{url}")]);
        let run = Run::of(command.env("CHATPARITY_API_KEY", key));
        assert!(!run.stdout.contains("sesame") && !run.stderr.contains("sesame"), "{run:?}");
        run
    };
    assert!(with_key(&url, KEY).exits(1).stdout.contains("Bearer [API key]"));
    with_key(&url, "wrong-sesame").exits(2).complains("CHATPARITY_API_KEY was refused");
    with_key(&url, "").exits(2).complains("CHATPARITY_API_KEY is not set");
    with_key(&url.replace("//", "//me:sesame@"), "").exits(2).complains("no credentials");
}

//! Folders as people really have them: saved on Windows, incomplete or damaged.

use serde_json::{Value, json};

use super::{fixture, folder_with, load, tiny};
use crate::model::{Model, ModelError, ModelErrorKind};

fn tiny_files() -> Value {
    let names = ["chat_template.jinja", "config.json", "tokenizer.json", "tokenizer_config.json"];
    names.into_iter().map(|name| (name, fixture(&format!("tiny/{name}")))).collect()
}

fn tiny_with(name: &str, contents: Value) -> Value {
    let mut files = tiny_files();
    files[name] = contents;
    files
}

fn encode(files: &Value) -> Result<Vec<u32>, ModelError> {
    let folder = folder_with(files);
    load(&folder)?.tokenizer()?.encode("<|im_start|>Hello")
}

fn fingerprint(files: &Value) -> String {
    let folder = folder_with(files);
    load(&folder).unwrap().tokenizer_fingerprint().unwrap().unwrap()
}

#[test]
fn a_model_can_be_shared_between_threads() {
    let model = tiny();
    let clone: Model = model.clone().with_template("other");
    let theirs = std::thread::scope(|scope| scope.spawn(|| clone.tokenizer().unwrap()).join().unwrap());
    assert!(std::ptr::eq(model.tokenizer().unwrap(), theirs));
}

#[test]
fn a_folder_saved_on_windows_is_the_same_model() {
    let pretty: Value = serde_json::from_str(&fixture("tiny/tokenizer.json")).unwrap();
    let clean = tiny_with("tokenizer.json", format!("{pretty:#}").into());
    let resave = |text: &Value| format!("\u{feff}{}", text.as_str().unwrap().replace('\n', "\r\n"));
    let windows: Value = clean.as_object().unwrap().iter().map(|(name, text)| (name, resave(text))).collect();

    assert_eq!(load(&folder_with(&windows)).unwrap().templates(), tiny().templates());
    assert_eq!(encode(&windows).unwrap(), encode(&clean).unwrap());
    assert_eq!(fingerprint(&windows), fingerprint(&clean));
}

#[test]
fn the_fingerprint_follows_the_tokenizer_and_not_the_template() {
    let original = fingerprint(&tiny_files());
    let edited = |name: &str, from: &str, to: &str| {
        fingerprint(&tiny_with(name, fixture(&format!("tiny/{name}")).replace(from, to).into()))
    };
    assert_eq!(edited("chat_template.jinja", "tools", "functions"), original);
    assert_ne!(edited("tokenizer.json", "<think>", "<ponder>"), original);
    assert_ne!(edited("tokenizer_config.json", "<|im_end|>", "<|im_start|>"), original);
    assert_ne!(edited("config.json", "\"llama\"", "\"qwen2\""), original);
}

#[test]
fn text_needs_no_sound_tokenizer() {
    let folder = folder_with(&tiny_with("tokenizer.json", "{\"model\": ".into()));
    let model = load(&folder).unwrap();
    assert_eq!(model.special_tokens()["eos_token"], "<|im_end|>");
    assert_eq!(model.tokenizer().unwrap_err().kind(), ModelErrorKind::Broken);
}

#[test]
fn a_config_may_hold_pythons_infinity() {
    let files = tiny_with("config.json", r#"{"time_step_limit": [0.0, Infinity]}"#.into());
    assert_eq!(encode(&files).unwrap(), encode(&tiny_files()).unwrap());
}

#[test]
fn damaged_files_are_named_with_their_fault() {
    for (file, contents, fault) in [
        ("tokenizer_config.json", json!("{\n,"), "line 2"),
        ("processor_config.json", json!({"chat_template": 7}), "`chat_template` must be"),
        ("tokenizer_config.json", json!({"eos_token": 2}), "`eos_token` has 2"),
        ("tokenizer_config.json", json!({"added_tokens_decoder": {"x": {}}}), "`added_tokens_decoder`"),
        ("added_tokens.json", json!({"a": -1}), "malformed"),
        ("config.json", json!([]), "expected a map"),
        ("tokenizer.json", json!("version https://git-lfs.github.com/spec/v1"), "git lfs pull"),
        ("tokenizer.json", json!({"model": {"vocab": {"a": 4_000_000_000u32}, "merges": []}}), "far beyond"),
        ("tokenizer.json", json!({"model": {"vocab": {"a": 0}, "merges": ["a b"]}}), "out of vocabulary"),
    ] {
        let message = encode(&tiny_with(file, contents)).unwrap_err().to_string();
        assert!(message.contains(file) && message.contains(fault), "{message}");
    }
}

#[test]
fn what_cannot_be_followed_is_refused_by_name() {
    for (config, name) in [
        (json!({"tokenizer_class": "T5Tokenizer"}), "T5Tokenizer"),
        (json!({"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", null]}}), "Own (code in"),
        (json!({"split_special_tokens": true}), "split_special_tokens"),
    ] {
        let error = encode(&tiny_with("tokenizer_config.json", config)).unwrap_err();
        assert_eq!(error.kind(), ModelErrorKind::Unsupported);
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn a_stand_in_keeps_the_tokens_that_its_folder_names() {
    let config = json!({"eos_token": "<eos>", "extra_special_tokens": {"boi_token": "<boi>"}});
    let folder = folder_with(&json!({"chat_template.jinja": "<|im_end|>", "tokenizer_config.json": config}));
    let model = load(&folder).unwrap().with_stand_in().unwrap();
    let expected = json!({"eos_token": "<eos>", "boi_token": "<boi>", "pad_token": "<|endoftext|>"});
    assert_eq!(json!(model.special_tokens()), expected);
    assert!(model.has_stand_in_tokenizer() && !tiny().with_stand_in().unwrap().has_stand_in_tokenizer());
}

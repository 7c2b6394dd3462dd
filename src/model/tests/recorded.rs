//! Compares us with what `scripts/test_models/record.py` recorded from Transformers.

use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{fixture, folder_with, load};
use crate::model::{Model, ModelErrorKind};

/// The one test model that has no offsets for text that its normalizer changes.
pub const OPAQUE: &str = "strip-normalizer";

static RECORDING: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(&fixture("recorded.json")).unwrap());

/// Every recorded model by name, with its tokenizer loaded.
pub static MODELS: LazyLock<Vec<(&str, Model)>> = LazyLock::new(|| {
    let loaded = |(name, folder)| {
        let model = load(&folder).unwrap();
        model.tokenizer().unwrap();
        (name, model)
    };
    folders().map(loaded).collect()
});

pub fn folders() -> impl Iterator<Item = (&'static str, TempDir)> {
    let vocabularies: Value = serde_json::from_str(&fixture("vocabularies.json")).unwrap();
    RECORDING["models"].as_object().unwrap().iter().map(move |(name, model)| {
        let mut files = model["files"].clone();
        files["tokenizer.json"] = vocabularies[model["vocabulary"].as_str().unwrap()].clone();
        files["tokenizer.json"].as_object_mut().unwrap().extend(model["edits"].as_object().unwrap().clone());
        (name.as_str(), folder_with(&files))
    })
}

#[test]
fn test_models_match_transformers() {
    assert_none(folders().flat_map(|(name, folder)| differences(name, &load(&folder).unwrap(), &RECORDING)));
}

#[test]
#[ignore = "needs a recording of real models, named by CHATPARITY_RECORDING"]
fn real_models_match_transformers() {
    let path = std::env::var("CHATPARITY_RECORDING").unwrap();
    let recording: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let folders = recording["models"].as_object().unwrap().keys();
    assert_none(folders.flat_map(|folder| differences(folder, &Model::load(folder).unwrap(), &recording)));
}

fn assert_none(differences: impl Iterator<Item = String>) {
    let differences: Vec<String> = differences.collect();
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
}

fn differences(name: &str, model: &Model, recording: &Value) -> Vec<String> {
    let expected = &recording["models"][name];
    let tokenizer = match model.tokenizer() {
        Ok(tokenizer) => tokenizer,
        Err(error) => return vec![format!("{name}: {error}")],
    };
    let probe = recording["probe"].as_str().unwrap();
    let joined = |ids: Vec<u32>| ids.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
    let actual = json!({
        "templates": (!model.uses_fallback_template()).then(|| model.templates()),
        "special_tokens": model.special_tokens(),
        "with_defaults": joined(tokenizer.encode_with_defaults(probe).unwrap()),
        "as_written": joined(tokenizer.encode_as_written(probe).unwrap()),
        "escaped": joined(tokenizer.encode_escaping(probe, std::slice::from_ref(&(0..probe.len()))).unwrap()),
    });
    let differing = actual.as_object().unwrap().iter().filter(|(key, value)| expected[key] != **value);
    let mut found: Vec<String> =
        differing.map(|(key, value)| format!("{name}: {key} is {value}, not {}", expected[key])).collect();

    for (text, tokens) in
        recording["texts"].as_array().unwrap().iter().zip(expected["tokens"].as_array().unwrap())
    {
        let (text, tokens) = (text.as_str().unwrap(), tokens.as_str().unwrap());
        let mut expected: Vec<&str> = tokens.split_whitespace().collect();
        let actual: Vec<String> = match tokenizer.encode_with_offsets(text, &[]) {
            Ok(encoding) => {
                let tokens = encoding.ids.iter().zip(encoding.offsets);
                tokens.map(|(id, range)| format!("{id}:{}-{}", range.start, range.end)).collect()
            }
            Err(error) if name == OPAQUE && error.kind() == ModelErrorKind::Unsupported => {
                expected.iter_mut().for_each(|token| *token = token.split(':').next().unwrap());
                tokenizer.encode(text).unwrap().iter().map(u32::to_string).collect()
            }
            Err(error) => vec![error.to_string()],
        };
        if actual != expected {
            let same = actual.iter().zip(&expected).take_while(|(ours, theirs)| ours == theirs).count();
            let (ours, theirs) = (actual.get(same), expected.get(same));
            found.push(format!("{name}: token {same} is {ours:?}, not {theirs:?}, in {text:?}"));
        }
    }
    found
}

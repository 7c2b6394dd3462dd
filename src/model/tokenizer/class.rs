//! Which tokenizer class `AutoTokenizer` picks.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::model::ModelError;
use crate::model::folder::{self, Folder, Object};

const BACKEND: &str = "TokenizersBackend";
const MISTRAL_BACKEND: &str = "MistralCommonBackend";

/// Facts about Transformers, written by `scripts/tokenizer_classes.py`.
#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
struct Registry {
    /// The class registered for each `model_type`.
    model_types: BTreeMap<&'static str, &'static str>,
    /// Model types whose registered class overrules the one that a model declares.
    overruling_types: Vec<&'static str>,
    /// Lower-case Hub ids, with `*` at the end of a prefix, that run `tokenizer.json` as written.
    ids_as_written: Vec<&'static str>,
    /// Names that stand for another class.
    aliases: BTreeMap<&'static str, &'static str>,
    /// Every class, with the special tokens that it gives a model that does not name them.
    classes: BTreeMap<&'static str, Object>,
}

static REGISTRY: LazyLock<Registry> =
    LazyLock::new(|| serde_json::from_str(include_str!("classes.json")).unwrap_or_default());

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) enum Class {
    #[default]
    AsWritten,
    Gpt2,
    GptNeoX,
    Qwen2,
    Qwen3_5,
    Cohere,
    Llama,
    Gemma,
    Ergo,
    /// One whose ids we cannot give.
    Other(String),
}

/// What `AutoTokenizer` makes of a model's configs.
#[derive(Default)]
pub(super) struct Choice {
    pub class: Class,
    pub default_tokens: Object,
    pub is_from_hub_id: bool,
    /// The class that the model's type would impose even on a tokenizer declared to be as written.
    pub imposed: Option<&'static str>,
}

pub(super) fn choose(
    folder: &Folder,
    model_config: &Object,
    config: &Object,
    hub_id: Option<&str>,
) -> Result<Choice, ModelError> {
    fn text<'a>(config: &'a Object, key: &str) -> Option<&'a str> {
        config.get(key)?.as_str().filter(|text| !text.is_empty())
    }
    let model_type = text(model_config, "model_type");
    let registered =
        model_type.and_then(|name| REGISTRY.model_types.get(name)).map(|name| without_fast(name));
    let declared =
        text(config, "tokenizer_class").or(text(model_config, "tokenizer_class")).map(without_fast);
    let overrules = [model_type, text(model_config, "model_name")]
        .iter()
        .any(|name| name.is_some_and(|name| REGISTRY.overruling_types.contains(&name)));
    let has_code =
        config.get("auto_map").is_some_and(|map| map.is_array() || !map["AutoTokenizer"].is_null());
    let is_from_hub_id = !has_code && hub_id.is_some_and(is_run_as_written);

    let name = match (declared, registered) {
        (_, None) if has_code && declared.is_none_or(|name| resolve(name).is_none()) => {
            let class = Class::Other(format!(
                "{} (code in the model's repository)",
                declared.unwrap_or("of its own")
            ));
            return Ok(Choice { class, ..Choice::default() });
        }
        (Some(declared), _) if has_code => declared,
        _ if is_from_hub_id => BACKEND,
        (Some("LlamaTokenizer"), _) if !overrules && is_byte_level(folder)? => BACKEND,
        (Some(_), Some(registered)) if overrules || [BACKEND, MISTRAL_BACKEND].contains(&registered) => {
            registered
        }
        _ => declared.or(registered).unwrap_or(BACKEND),
    };
    let name = resolve(name).unwrap_or(BACKEND);
    Ok(Choice {
        class: Class::named(name),
        default_tokens: REGISTRY.classes.get(name).cloned().unwrap_or_default(),
        is_from_hub_id,
        imposed: registered.filter(|&name| overrules && name != BACKEND),
    })
}

fn without_fast(name: &str) -> &str {
    name.strip_suffix("Fast").unwrap_or(name)
}

fn resolve(name: &str) -> Option<&'static str> {
    REGISTRY.aliases.get(name).or_else(|| Some(REGISTRY.classes.get_key_value(name)?.0)).copied()
}

fn is_run_as_written(id: &str) -> bool {
    let id = id.to_lowercase();
    let matches =
        |pattern: &&str| pattern.strip_suffix('*').map_or(id == *pattern, |prefix| id.starts_with(prefix));
    REGISTRY.ids_as_written.iter().any(matches)
}

/// Transformers' own test, by which it spots a byte-level tokenizer that claims to be Llama's.
fn is_byte_level(folder: &Folder) -> Result<bool, ModelError> {
    Ok(folder.has(folder::TOKENIZER) && folder.text(folder::TOKENIZER)?.contains("\"ByteLevel\""))
}

impl Class {
    fn named(name: &str) -> Self {
        match name {
            // Mistral's own class needs a package that the reference does not install.
            BACKEND | MISTRAL_BACKEND => Self::AsWritten,
            "GPT2Tokenizer" | "WhisperTokenizer" => Self::Gpt2,
            "GPTNeoXTokenizer" => Self::GptNeoX,
            "Qwen2Tokenizer" => Self::Qwen2,
            "Qwen3_5Tokenizer" => Self::Qwen3_5,
            "CohereTokenizer" => Self::Cohere,
            "LlamaTokenizer" => Self::Llama,
            "GemmaTokenizer" => Self::Gemma,
            "ErgoTokenizer" => Self::Ergo,
            _ => Self::Other(name.into()),
        }
    }
}

//! A tokenizer for templates whose own is out of reach: SmolLM2's, with their control tokens added.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use super::folder::Object;
use super::tokenizer::{Declared, Settings, Tokenizer};
use super::{Model, ModelError, Source};
use crate::files;

const BASE_ID: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const BASE_COMMIT: &str = "12fd25f77366fa6b3b4b768ec3050bf629380bac";

/// The longest text between a control token's brackets.
const MAX_NAME_BYTES: usize = 48;

/// Tokens that end an assistant's turn. The first that a template writes is its `eos_token`.
const ENDS_OF_TURN: [&str; 11] = [
    "<|im_end|>",
    "<|eot_id|>",
    "<end_of_turn>",
    "<turn|>",
    "<｜end▁of▁sentence｜>",
    "<|END_OF_TURN_TOKEN|>",
    "<end_of_utterance>",
    "<|return|>",
    "<|eot|>",
    "<|end|>",
    "<|end_message|>",
];

/// What a stand-in has on top of the base tokenizer.
#[derive(Debug)]
pub(super) struct StandIn {
    pub special_tokens: Object,
    tokens: Vec<Declared>,
}

impl StandIn {
    /// Keeps all that the model declares, and works out the rest from its templates' `source`.
    pub fn new(source: &str, settings: &Settings) -> Self {
        let controls = control_tokens(source);
        let end_of_turn = ENDS_OF_TURN.into_iter().find(|token| controls.contains(token));
        let defaults = [
            ("bos_token", source.contains("bos_token").then_some("<s>")),
            ("eos_token", end_of_turn.filter(|_| !source.contains("eos_token")).or(Some("</s>"))),
            ("pad_token", Some("<|endoftext|>")),
        ];
        let mut special_tokens = settings.special_tokens().clone();
        for (name, token) in defaults {
            if let Some(token) = token {
                special_tokens.entry(name).or_insert(token.into());
            }
        }

        let named =
            special_tokens.values().filter_map(Value::as_str).map(|token| Declared::plain(token, true));
        let found = controls.iter().map(|token| Declared::plain(token, !is_paired_tag(token, &controls)));
        let mut tokens: Vec<Declared> =
            settings.declared_tokens().cloned().chain(named).chain(found).collect();
        tokens.sort_by(|a, b| a.content.cmp(&b.content));
        tokens.dedup_by(|a, b| a.content == b.content);
        Self { special_tokens, tokens }
    }

    /// Every stand-in shares the base's vocabulary, which is loaded once.
    pub fn tokenizer(&self) -> Result<Tokenizer, ModelError> {
        base()?.tokenizer()?.with_tokens(&self.tokens)
    }

    pub fn fingerprint(&self) -> String {
        files::fingerprint(json!([BASE_COMMIT, self.tokens, self.special_tokens]).to_string().as_bytes())
    }

    /// A `tokenizer.json` that needs no class to rebuild it, so that servers read it as Transformers does.
    pub fn tokenizer_json(tokenizer: &Tokenizer) -> Result<String, ModelError> {
        let base = base()?;
        tokenizer.to_json(&base.files.folder, &base.files.settings)
    }
}

fn base() -> Result<Model, ModelError> {
    static BASE: Mutex<Option<Model>> = Mutex::new(None);
    let mut base = BASE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(model) = &*base {
        return Ok(model.clone());
    }
    let source = Source::Hub { id: BASE_ID.into(), revision: Some(BASE_COMMIT.into()) };
    Ok(base.insert(Model::from_source(&source)?).clone())
}

/// Every `<name>`, `<|name|>` and `[NAME]` in the source, closing forms included.
fn control_tokens(source: &str) -> BTreeSet<&str> {
    let token_at = |(start, opener): (usize, &str)| {
        let is_in_name = |c: char| c.is_alphanumeric() || "_:/|｜▁".contains(c);
        let rest = &source[start + 1..];
        let name = &rest[..rest.find(|c| !is_in_name(c))?];
        let (closer, fits) = match opener {
            "<" => ('>', name.contains(char::is_alphabetic)),
            // Capitals tell `[INST]` from a subscript such as `[index]`.
            _ => (']', name.chars().filter(char::is_ascii_uppercase).count() >= 3),
        };
        let is_token = fits && name.len() <= MAX_NAME_BYTES && rest[name.len()..].starts_with(closer);
        is_token.then(|| &source[start..start + name.len() + 2])
    };
    source.match_indices(['<', '[']).filter_map(token_at).collect()
}

/// Real tokenizers leave pairs such as `<think>` and `</think>` unmarked as special.
fn is_paired_tag(token: &str, all: &BTreeSet<&str>) -> bool {
    let name = token.trim_start_matches(['<', '/']);
    ["<", "</"].iter().all(|opener| all.contains(format!("{opener}{name}").as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_control_tokens_but_not_code() {
        let source =
            "{% if a<b and c>d or x[index] or n<1>0 %}<|go|><｜a▁b｜>[/INST][gMASK]<t></t><f=x><<SYS>>";
        let found = Vec::from_iter(control_tokens(source));
        assert_eq!(found, ["</t>", "<SYS>", "<t>", "<|go|>", "<｜a▁b｜>", "[/INST]", "[gMASK]"]);
    }

    #[test]
    fn only_paired_tags_are_ordinary() {
        let stand_in = StandIn::new("<think></think><image><|im_end|>", &Settings::default());
        let ordinary = stand_in.tokens.iter().filter(|token| !token.special).map(|token| &token.content);
        assert_eq!(Vec::from_iter(ordinary), ["</think>", "<think>"]);
    }

    #[test]
    fn the_end_of_turn_is_the_eos_unless_the_template_writes_both() {
        let tokens = |source| json!(StandIn::new(source, &Settings::default()).special_tokens);
        assert_eq!(tokens("<|eot_id|>"), json!({"eos_token": "<|eot_id|>", "pad_token": "<|endoftext|>"}));
        assert_eq!(
            tokens("{{ bos_token }}<|end|>{{ eos_token }}"),
            json!({"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<|endoftext|>"})
        );
    }
}

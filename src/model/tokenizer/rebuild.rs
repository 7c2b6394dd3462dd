//! The pipeline that each tokenizer class runs. Most keep only the vocabulary of `tokenizer.json`.

use serde::Serialize;
use serde_json::{Value, json};

use super::class::Class;
use super::file::TokenizerFile;
use crate::model::ModelError;
use crate::model::folder::Object;

const QWEN2_WORDS: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|",
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
);
const QWEN3_5_WORDS: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}|",
    r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
);

/// The settings in `tokenizer_config.json` that shape a rebuilt pipeline.
#[derive(Debug, Default, Serialize)]
pub(super) struct Options {
    pub add_prefix_space: Option<bool>,
    pub legacy: bool,
    pub unk_token: Option<String>,
}

impl Class {
    /// Replaces the parts of the file that this class does not keep.
    pub(super) fn rebuild(&self, options: &Options, file: &mut TokenizerFile) -> Result<(), ModelError> {
        let nfc = json!({"type": "NFC"});
        let bytes = |use_regex: bool| {
            let add_prefix_space = options.add_prefix_space.unwrap_or(false);
            json!({
                "type": "ByteLevel",
                "add_prefix_space": add_prefix_space,
                "trim_offsets": true,
                "use_regex": use_regex,
            })
        };
        let then_bytes =
            |first: Value, use_regex| json!({"type": "Sequence", "pretokenizers": [first, bytes(use_regex)]});
        let words = |regex: &str| {
            let pattern = json!({"Regex": regex});
            then_bytes(
                json!({"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": false}),
                false,
            )
        };

        let (normalizer, pre_tokenizer) = match self {
            Self::AsWritten => return Ok(()),
            Self::Other(name) => {
                return Err(ModelError::unsupported(format!(
                    "Transformers loads this model with the tokenizer class {name}, whose ids chatparity \
                     cannot reproduce; only text can be rendered"
                )));
            }
            Self::Gpt2 => (Value::Null, bytes(true)),
            Self::GptNeoX => (nfc, bytes(true)),
            Self::Qwen2 => (nfc, words(QWEN2_WORDS)),
            Self::Qwen3_5 => (nfc, words(QWEN3_5_WORDS)),
            Self::Cohere => (nfc, then_bytes(json!({"type": "Digits", "individual_digits": true}), true)),
            Self::Llama => {
                let scheme = match options {
                    Options { add_prefix_space: Some(false), .. } => "never",
                    Options { legacy: true, .. } => "always",
                    _ => "first",
                };
                let metaspace = json!({
                    "type": "Metaspace",
                    "replacement": "▁",
                    "prepend_scheme": scheme,
                    "split": false,
                });
                (Value::Null, metaspace)
            }
            // Gemma's class also splits at spaces, of which none are left by then.
            Self::Gemma | Self::Ergo => {
                (json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"}), Value::Null)
            }
        };
        if !file.model.is_bpe() {
            return Err(ModelError::unsupported(format!(
                "the tokenizer class {self:?} needs a BPE vocabulary, and tokenizer.json has another kind; \
                 correct `tokenizer_class` in tokenizer_config.json"
            )));
        }
        let is_sentencepiece = matches!(self, Self::Llama | Self::Gemma | Self::Ergo);
        let has_unknown = matches!(self, Self::Gemma | Self::Ergo);
        file.model.options = Object::from_iter([
            ("type".into(), "BPE".into()),
            ("byte_fallback".into(), is_sentencepiece.into()),
            ("fuse_unk".into(), is_sentencepiece.into()),
            ("unk_token".into(), options.unk_token.clone().filter(|_| has_unknown).into()),
        ]);
        file.normalizer = normalizer;
        file.pre_tokenizer = pre_tokenizer;
        file.added_tokens.clear();
        if matches!(self, Self::GptNeoX | Self::Ergo) {
            file.post_processor = Value::Null;
        }
        Ok(())
    }
}

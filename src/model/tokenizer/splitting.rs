//! Builds the part of the pipeline that `tokenizers` runs: splitting into words, and words into tokens.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::models::bpe::{BPE, BpeConfig, Vocab};
use tokenizers::pipeline::{Model, PostProcessor};
use tokenizers::vocab::AddedVocabulary;
use tokenizers::{ConvertError, Result, Tokenizer};

use super::file::TokenizerFile;
use super::spelling::{Spellings, spelt_byte};

/// The file's pre-tokenizer and model options, in the form that `tokenizers` 1.0 reads.
#[derive(Deserialize)]
pub(super) struct Outline {
    #[serde(default)]
    pub piece_normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    pub model: ModelOptions,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub(super) struct ModelOptions {
    /// Each byte is spelt as one printable character.
    pub byte_level: bool,
    /// A byte of an unknown character is spelt like `<0x0A>`.
    pub byte_fallback: bool,
    /// Marks a token that continues a word, as `##` does in WordPiece.
    pub continuing_subword_prefix: Option<String>,
    pub end_of_word_suffix: Option<String>,
    pub unk_token: Option<String>,
    pub unk_id: Option<u32>,
    fuse_unk: bool,
    ignore_merges: bool,
    dropout: Option<f32>,
}

impl Outline {
    /// Converting a whole file takes longer than loading it, so the vocabulary is left out unless
    /// the conversion asks for it.
    pub fn of(file: &TokenizerFile) -> Result<Self> {
        let convert = |vocab: Value| {
            let mut outline = json!({"pre_tokenizer": file.pre_tokenizer, "model": file.model.options});
            outline["model"]["vocab"] = vocab;
            if file.model.is_bpe() {
                outline["model"]["merges"] = json!([]);
            }
            tokenizers::canonicalize_value(&mut outline).map(|()| outline)
        };
        let outline = match convert(Value::Null) {
            Err(ConvertError::ByteLevelNotLast { .. }) => {
                convert(serde_json::from_str(file.model.vocab.get())?)?
            }
            outline => outline?,
        };
        let mut outline = Self::deserialize(outline)?;
        if file.model.is_bpe() {
            outline.model.continuing_subword_prefix.take_if(|prefix| prefix.is_empty());
            outline.model.end_of_word_suffix.take_if(|suffix| suffix.is_empty());
        }
        Ok(outline)
    }

    /// Whether this would build `core` again, which came from the same vocabulary with these options.
    pub fn describes(&self, core: &Tokenizer, options: &ModelOptions) -> bool {
        self.model == *options
            && self.splitter().is_ok_and(|it| it.get_pre_tokenizer() == core.get_pre_tokenizer())
    }

    pub fn build(&self, file: &TokenizerFile, spellings: &Spellings) -> Result<Tokenizer> {
        if !file.model.is_bpe() {
            let mut whole = json!({"model": file.model});
            tokenizers::canonicalize_value(&mut whole)?;
            return self.read_with(&whole["model"]);
        }
        // Real vocabularies are BPE. Building one from its parts, not from JSON, halves the time.
        let splitter = self.splitter()?;
        Ok(Tokenizer::from_parts(
            AddedVocabulary::new(),
            Vec::new(),
            None,
            splitter.get_pre_tokenizer().clone(),
            Model::BPE(self.bpe(file, spellings)?),
            PostProcessor::default(),
            None,
            BTreeMap::new(),
            None,
            None,
        ))
    }

    fn splitter(&self) -> Result<Tokenizer> {
        self.read_with(&json!({"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}))
    }

    fn read_with(&self, model: &Value) -> Result<Tokenizer> {
        let file = json!({"version": "2.0", "pre_tokenizer": self.pre_tokenizer, "model": model});
        tokenizers::from_json(&file.to_string())
    }

    fn bpe(&self, file: &TokenizerFile, spellings: &Spellings) -> Result<BPE> {
        let options = &self.model;
        // No text reaches a token that is spelt outside the byte-level alphabet in the reference,
        // but `tokenizers` 1.0 would take it for its UTF-8 bytes.
        let is_reachable =
            |spelling: &str| !options.byte_level || spelling.chars().all(|c| spelt_byte(c).is_some());
        let mut config = BpeConfig::default();
        let mut merges = Ok(Vec::new());
        std::thread::scope(|scope| {
            scope.spawn(|| merges = file.model.merges());
            config.vocab = Vocab::with_capacity(spellings.len());
            config.vocab.extend(
                spellings.iter().filter(|(_, text)| is_reachable(text)).map(|(id, text)| (text.into(), id)),
            );
        });
        config.merges = merges?;
        config.byte_level = options.byte_level;
        config.byte_fallback = options.byte_fallback;
        // The library compares each merge with this. With AVX-512, comparing with an empty string that
        // points at no memory is slow enough to take a tenth of the time.
        config.continuing_subword_prefix =
            options.continuing_subword_prefix.clone().or_else(|| Some(String::with_capacity(1)));
        config.end_of_word_suffix.clone_from(&options.end_of_word_suffix);
        config.unk_token.clone_from(&options.unk_token);
        config.fuse_unk = options.fuse_unk;
        config.ignore_merges = options.ignore_merges;
        config.dropout = options.dropout;
        BPE::from_config(config)
    }
}

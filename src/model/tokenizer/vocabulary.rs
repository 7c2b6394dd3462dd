//! The part of a tokenizer that encodes ordinary text: large, slow to load, and shared.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokenizers::{ConvertError, EncodeOptions};

use super::file::{ModelSection, TokenizerFile};
use super::normalizer::{Aligned, Normalizer};
use super::post_processor::PostProcessor;
use super::spelling::{Spellings, spelt_byte};
use crate::model::ModelError;

pub(super) struct Vocabulary {
    pub normalizer: Normalizer,
    pub post_processor: PostProcessor,
    pub spellings: Spellings,
    /// Only the pre-tokenizer and the model. The steps before them are ours, since `tokenizers`
    /// reports no offsets and cannot be told that a piece is not the start of the text.
    pub core: tokenizers::Tokenizer,
    spaces: Spaces,
}

/// What the pre-tokenizer does to spaces before it splits.
enum Spaces {
    Kept,
    /// Each stretch between added tokens starts with a space.
    Prefixed,
    /// SentencePiece's way: they become a marker, which may also be put in front.
    Marked {
        marker: String,
        at_start: bool,
        elsewhere: bool,
    },
}

impl Vocabulary {
    pub fn new(file: &TokenizerFile) -> tokenizers::Result<Self> {
        #[derive(Serialize)]
        struct Core<'a> {
            version: &'a Value,
            pre_tokenizer: &'a Value,
            model: ModelSection<'a>,
        }

        let outline = canonical_outline(file)?;
        let mut options = outline["model"].as_object().cloned().unwrap_or_default();
        options.retain(|key, _| key != "vocab" && key != "merges");
        let spellings = Spellings::new(file.model.spellings()?, &options);
        let (vocab, merges) = (reachable_vocab(&spellings)?, file.model.upgraded_merges()?);
        let vocab = vocab.as_deref().unwrap_or(file.model.vocab);
        let model = ModelSection { vocab, merges: merges.as_deref().or(file.model.merges), options };
        let core = Core { version: &outline["version"], pre_tokenizer: &outline["pre_tokenizer"], model };
        Ok(Self {
            normalizer: Normalizer::new(&file.normalizer)?,
            post_processor: PostProcessor::new(&file.post_processor),
            spellings,
            spaces: Spaces::new(&outline["piece_normalizer"])?,
            core: tokenizers::from_json(&serde_json::to_string(&core)?)?,
        })
    }

    pub fn size(&self) -> u32 {
        self.spellings.iter().count() as u32
    }

    /// The ids of those of `tokens` that are in the vocabulary.
    pub fn ids_of<'a>(&self, tokens: impl Iterator<Item = &'a str>) -> HashMap<&'a str, u32> {
        let tokens: HashSet<&str> = tokens.collect();
        // Added tokens start with few different bytes, so this saves nearly every look-up.
        let mut starts = [false; 256];
        tokens
            .iter()
            .filter_map(|token| token.bytes().next())
            .for_each(|byte| starts[usize::from(byte)] = true);
        let candidates =
            self.spellings.iter().filter(|(_, spelling)| starts[usize::from(spelling.as_bytes()[0])]);
        candidates.filter_map(|(id, spelling)| Some((*tokens.get(spelling)?, id))).collect()
    }

    pub fn marks_start_after_normalizing(&self) -> bool {
        !self.normalizer.is_empty()
            && matches!(self.spaces, Spaces::Marked { at_start: true, elsewhere: false, .. })
    }

    /// Makes normalized text into what the model sees. `is_first` says that it opens the whole text.
    pub fn prepare(&self, piece: &mut Aligned, is_first: bool) {
        match &self.spaces {
            Spaces::Prefixed if !piece.text.starts_with(' ') => piece.prepend(" "),
            Spaces::Kept | Spaces::Prefixed => {}
            Spaces::Marked { marker, at_start, elsewhere } => {
                piece.replace(" ", marker);
                if *(if is_first { at_start } else { elsewhere }) && !piece.text.starts_with(marker) {
                    piece.prepend(marker);
                }
            }
        }
    }

    pub fn encode(&self, prepared: &str, ids: &mut Vec<u32>) -> Result<(), ModelError> {
        let mut tokens = Vec::with_capacity(prepared.len() / 3);
        self.core.encode_into(prepared, &EncodeOptions::no_specials(), &mut tokens).map_err(super::failed)?;
        ids.extend(tokens.into_iter().map(u32::from));
        Ok(())
    }
}

impl Spaces {
    fn new(canonical: &Value) -> tokenizers::Result<Self> {
        match (canonical["type"].as_str(), canonical["replacement"].as_str()) {
            (None, _) => Ok(Self::Kept),
            (Some("PrefixSpace"), _) => Ok(Self::Prefixed),
            (_, Some(marker)) if canonical["whitespace_match"] == "only_space" => Ok(Self::Marked {
                marker: marker.into(),
                at_start: canonical["prepend"] != "never",
                elsewhere: canonical["prepend"] == "always",
            }),
            _ => Err("it has WhitespaceSplit before Metaspace".into()),
        }
    }
}

/// The vocabulary without tokens that are spelt outside its byte-level alphabet, if it has any.
/// No text reaches those in the reference, but `tokenizers` 1.0 takes them for their UTF-8 bytes.
fn reachable_vocab(spellings: &Spellings) -> serde_json::Result<Option<Box<RawValue>>> {
    let is_reachable = |(_, spelling): &(u32, &str)| spelling.chars().all(|c| spelt_byte(c).is_some());
    if !spellings.is_byte_level || spellings.iter().all(|token| is_reachable(&token)) {
        return Ok(None);
    }
    let reachable: IndexMap<&str, u32> =
        spellings.iter().filter(is_reachable).map(|(id, text)| (text, id)).collect();
    serde_json::value::to_raw_value(&reachable).map(Some)
}

/// The pre-tokenizer and the model's options in the form that `tokenizers` reads. Converting a whole
/// file takes longer than loading it, so the vocabulary is left out unless the conversion asks for it.
fn canonical_outline(file: &TokenizerFile) -> tokenizers::Result<Value> {
    let convert = |vocab: Value| {
        let mut outline = json!({"pre_tokenizer": file.pre_tokenizer, "model": file.model.options});
        outline["model"]["vocab"] = vocab;
        if file.model.is_bpe() {
            outline["model"]["merges"] = json!([]);
        }
        tokenizers::canonicalize_value(&mut outline).map(|()| outline)
    };
    let placeholder = if file.model.vocab.get().starts_with('[') { json!([]) } else { Value::Null };
    Ok(match convert(placeholder) {
        Err(ConvertError::ByteLevelNotLast { .. }) => convert(serde_json::from_str(file.model.vocab.get())?)?,
        outline => outline?,
    })
}

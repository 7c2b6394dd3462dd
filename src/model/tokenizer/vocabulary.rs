//! The part of a tokenizer that encodes ordinary text.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use tokenizers::EncodeOptions;

use super::file::TokenizerFile;
use super::normalizer::{Aligned, Normalizer};
use super::post_processor::PostProcessor;
use super::splitting::Outline;
use super::tables::Tables;
use crate::model::ModelError;

pub(super) struct Vocabulary {
    pub normalizer: Normalizer,
    pub post_processor: PostProcessor,
    pub tables: Arc<Tables>,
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
        let outline = Outline::of(file)?;
        Ok(Self {
            normalizer: Normalizer::new(&file.normalizer)?,
            post_processor: PostProcessor::new(&file.post_processor),
            spaces: Spaces::new(&outline.piece_normalizer)?,
            tables: Tables::of(file, outline)?,
        })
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
            self.tables.spellings.iter().filter(|(_, spelling)| {
                spelling.bytes().next().is_some_and(|byte| starts[usize::from(byte)])
            });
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
        self.tables
            .core
            .encode_into(prepared, &EncodeOptions::no_specials(), &mut tokens)
            .map_err(super::failed)?;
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

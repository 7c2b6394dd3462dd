//! Transformers' token ids and offsets.
//!
//! A text is cut at its added tokens. Each stretch between them is normalized, cut again at the
//! tokens that match after normalizing, and handed to `tokenizers` for splitting and merging.

mod added;
mod class;
mod file;
mod normalizer;
mod offsets;
mod post_processor;
mod rebuild;
mod settings;
mod spelling;
mod splitting;
mod tables;
mod vocabulary;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use self::added::AddedToken;
use self::added::AddedTokens;
pub(super) use self::added::Declared;
use self::file::TokenizerFile;
use self::normalizer::Aligned;
pub(super) use self::settings::Settings;
use self::vocabulary::Vocabulary;
use super::ModelError;
use super::folder::{self, Folder};

/// Gives the ids that Transformers gives with `add_special_tokens=False`.
///
/// Where a method takes `escaped`, those are byte ranges of the text, in order and not overlapping.
/// An added token that shares a byte with one is encoded as ordinary text.
pub(crate) struct Tokenizer {
    vocabulary: Arc<Vocabulary>,
    added: AddedTokens,
    /// `None` when the files hold just what is run.
    written: Option<Box<Written>>,
}

/// The tokenizer that `tokenizer.json` describes by itself, loaded on first use.
struct Written {
    folder: Folder,
    tokenizer: OnceLock<Result<Tokenizer, ModelError>>,
}

/// An added token with the white space that it strips, or all the text between two of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub range: Range<usize>,
    pub token: Option<u32>,
}

/// Tokens, with the byte range that Transformers reports for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Encoding {
    pub ids: Vec<u32>,
    pub offsets: Vec<Range<usize>>,
}

impl Tokenizer {
    pub(super) fn load(folder: &Folder, settings: &Settings) -> Result<Self, ModelError> {
        let written = Written { folder: folder.clone(), tokenizer: OnceLock::new() };
        Ok(Self { written: Some(Box::new(written)), ..Self::read(folder, settings)? })
    }

    fn read(folder: &Folder, settings: &Settings) -> Result<Self, ModelError> {
        let text = folder.text(folder::TOKENIZER)?;
        let mut file =
            serde_json::from_str(&text).map_err(|cause| folder.broken(folder::TOKENIZER, cause))?;
        settings.apply(&mut file)?;
        let vocabulary = Vocabulary::new(&file).map(Arc::new).map_err(|cause| {
            let path = folder.path(folder::TOKENIZER);
            ModelError::unsupported(format!(
                "cannot run {}: {cause}; only text can be rendered",
                path.display()
            ))
        })?;
        Ok(Self {
            added: AddedTokens::new(file.added_tokens.iter(), &vocabulary)?,
            vocabulary,
            written: None,
        })
    }

    /// This tokenizer with more added tokens. The two share their vocabulary.
    pub(super) fn with_tokens(&self, tokens: &[Declared]) -> Result<Self, ModelError> {
        let added = AddedTokens::new(self.added.declared.iter().chain(tokens), &self.vocabulary)?;
        Ok(Self { vocabulary: self.vocabulary.clone(), added, written: None })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>, ModelError> {
        self.encode_escaping(text, &[])
    }

    pub fn encode_escaping(&self, text: &str, escaped: &[Range<usize>]) -> Result<Vec<u32>, ModelError> {
        let mut ids = Vec::with_capacity(text.len() / 3);
        for piece in self.pieces(text, escaped) {
            self.encode_piece(text, &piece, escaped, &mut ids, None)?;
        }
        Ok(ids)
    }

    pub fn encode_with_offsets(&self, text: &str, escaped: &[Range<usize>]) -> Result<Encoding, ModelError> {
        let (mut ids, mut offsets) = (Vec::with_capacity(text.len() / 3), Vec::with_capacity(text.len() / 3));
        for piece in self.pieces(text, escaped) {
            self.encode_piece(text, &piece, escaped, &mut ids, Some(&mut offsets))?;
        }
        Ok(Encoding { ids, offsets })
    }

    /// Cuts the text into pieces whose ids, one after another, are the whole text's. A piece's ids
    /// depend only on its own bytes, on which of them are escaped, and on whether it starts at 0.
    pub fn pieces<'a>(
        &'a self,
        text: &'a str,
        escaped: &'a [Range<usize>],
    ) -> impl Iterator<Item = Piece> + 'a {
        self.added.raw.split(text, |range| overlaps(escaped, &range))
    }

    /// Appends the ids of one of the text's [`pieces`](Self::pieces), and their offsets if wanted.
    pub fn encode_piece(
        &self,
        text: &str,
        piece: &Piece,
        escaped: &[Range<usize>],
        ids: &mut Vec<u32>,
        mut offsets: Option<&mut Vec<Range<usize>>>,
    ) -> Result<(), ModelError> {
        let Vocabulary { normalizer, post_processor, tables, .. } = &*self.vocabulary;
        let push_offset = |offsets: &mut Vec<Range<usize>>, mut range: Range<usize>, spelling: &str| {
            post_processor
                .trims
                .iter()
                .for_each(|trim| trim.apply(text, spelling, offsets.is_empty(), &mut range));
            offsets.push(range);
        };
        let source = &text[piece.range.clone()];
        if let Some(id) = piece.token {
            ids.push(id);
            offsets.into_iter().for_each(|offsets| push_offset(offsets, piece.range.clone(), source));
            return Ok(());
        }

        let in_text = |range: Range<usize>| piece.range.start + range.start..piece.range.start + range.end;
        let may_escape = !self.added.normalized.is_empty() && overlaps(escaped, &piece.range);
        // A normalizer that drops the first character leaves no part that starts the text.
        let may_lose_start = piece.range.start == 0 && self.vocabulary.marks_start_after_normalizing();
        let is_tracked = offsets.is_some() || may_escape || may_lose_start;
        let normalized = normalizer.run(Aligned::new(source, is_tracked))?;
        let is_escaped = |range| may_escape && overlaps(escaped, &in_text(normalized.origin(range)));
        for Piece { range, token } in self.added.normalized.split(&normalized.text, is_escaped) {
            let mut part = normalized.slice(range);
            if let Some(id) = token {
                ids.push(id);
                if let Some(offsets) = &mut offsets {
                    push_offset(offsets, in_text(part.origin(0..part.text.len())), &part.text);
                }
                continue;
            }
            let is_first = in_text(part.origin(0..1)).start == 0;
            self.vocabulary.prepare(&mut part, is_first);
            let done = ids.len();
            self.vocabulary.encode(&part.text, ids)?;
            if let Some(offsets) = &mut offsets {
                offsets::locate(&self.vocabulary, &part.text, &ids[done..], |id, range| {
                    push_offset(offsets, in_text(part.origin(range)), tables.spellings.get(id));
                })?;
            }
        }
        Ok(())
    }

    /// The text that these tokens stand for, special ones included. Nothing is tidied away, so a
    /// space that the tokenizer put in front shows.
    pub fn decode(&self, ids: &[u32]) -> String {
        let mut bytes = Vec::new();
        for &id in ids {
            match self.added.text(id) {
                Some(text) => bytes.extend(text.bytes()),
                None => self.vocabulary.tables.spellings.decode(id, &mut bytes),
            }
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Sorted by id.
    pub fn added_tokens(&self) -> &[AddedToken] {
        &self.added.tokens
    }

    /// The ids with `add_special_tokens=True`, which is what most callers of a tokenizer get.
    pub fn encode_with_defaults(&self, text: &str) -> Result<Vec<u32>, ModelError> {
        let around = &self.vocabulary.post_processor;
        Ok([around.before.as_slice(), &self.encode(text)?, &around.after].concat())
    }

    /// The ids from `tokenizer.json` as written, which is how servers read it.
    pub fn encode_as_written(&self, text: &str) -> Result<Vec<u32>, ModelError> {
        let Some(written) = &self.written else { return self.encode(text) };
        let load = || Self::read(&written.folder, &Settings::default());
        written.tokenizer.get_or_init(load).as_ref().map_err(Clone::clone)?.encode(text)
    }

    /// The `tokenizer.json` in `folder`, rewritten to be what `settings` run, with our added tokens.
    pub(super) fn to_json(&self, folder: &Folder, settings: &Settings) -> Result<String, ModelError> {
        let text = folder.text(folder::TOKENIZER)?;
        let broken = |cause| folder.broken(folder::TOKENIZER, cause);
        let mut file: TokenizerFile = serde_json::from_str(&text).map_err(broken)?;
        settings.apply(&mut file)?;
        file.added_tokens.clone_from(&self.added.declared);
        serde_json::to_string(&file).map_err(broken)
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Tokenizer").finish_non_exhaustive()
    }
}

fn overlaps(ranges: &[Range<usize>], range: &Range<usize>) -> bool {
    let later = &ranges[ranges.partition_point(|earlier| earlier.end <= range.start)..];
    later.iter().take_while(|next| next.start < range.end).any(|next| !next.is_empty())
}

fn failed(cause: tokenizers::Error) -> ModelError {
    ModelError::unsupported(format!("the tokenizer cannot encode this text: {cause}"))
}

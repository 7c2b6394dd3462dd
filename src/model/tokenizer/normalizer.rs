//! Normalizes text, and tracks where each part of the result came from.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Value, json};
use tokenizers::pipeline::Normalize;
use unicode_normalization_alignments::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::file;
use crate::model::ModelError;

pub(super) struct Normalizer {
    steps: Vec<Step>,
}

enum Step {
    // The reference normalizes by Unicode 9 and `tokenizers` 1.0 by a later one, which reorders
    // and composes newer marks. So the four forms come from the crate that the reference uses.
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
    Lowercase,
    Prepend(String),
    Replace {
        pattern: String,
        content: String,
    },
    /// Any other is left to `tokenizers`, which does not say what it moved.
    Opaque {
        name: String,
        pipeline: tokenizers::Tokenizer,
    },
}

impl Normalizer {
    pub fn new(description: &Value) -> tokenizers::Result<Self> {
        let step = |step: &Value| {
            let name = step["type"].as_str().unwrap_or_default();
            let literal = step["pattern"]["String"].as_str().filter(|pattern| !pattern.is_empty());
            Ok(match (name, step["prepend"].as_str(), literal.zip(step["content"].as_str())) {
                ("NFC", ..) => Step::Nfc,
                ("NFD", ..) => Step::Nfd,
                ("NFKC", ..) => Step::Nfkc,
                ("NFKD", ..) => Step::Nfkd,
                ("Lowercase", ..) => Step::Lowercase,
                ("Prepend", Some(prefix), _) => Step::Prepend(prefix.into()),
                ("Replace", _, Some((pattern, content))) => {
                    Step::Replace { pattern: pattern.into(), content: content.into() }
                }
                _ => {
                    let alone = json!({"normalizer": step, "model": {"vocab": {}, "merges": []}});
                    Step::Opaque { name: name.into(), pipeline: tokenizers::from_str(&alone.to_string())? }
                }
            })
        };
        Ok(Self { steps: file::steps(description).into_iter().map(step).collect::<tokenizers::Result<_>>()? })
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn apply<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, ModelError> {
        Ok(self.run(Aligned::new(text, false))?.text)
    }

    pub fn run<'a>(&self, mut text: Aligned<'a>) -> Result<Aligned<'a>, ModelError> {
        for step in &self.steps {
            step.run(&mut text)?;
        }
        Ok(text)
    }
}

impl Step {
    fn run(&self, aligned: &mut Aligned) -> Result<(), ModelError> {
        let text: &str = &aligned.text;
        match self {
            Self::Nfc | Self::Nfd | Self::Nfkc | Self::Nfkd if text.is_ascii() => {}
            Self::Nfc if is_nfc_quick(text.chars()) == IsNormalized::Yes => {}
            Self::Nfc => *aligned = aligned.transformed(text.nfc()),
            Self::Nfd => *aligned = aligned.transformed(text.nfd()),
            Self::Nfkc => *aligned = aligned.transformed(text.nfkc()),
            Self::Nfkd => *aligned = aligned.transformed(text.nfkd()),
            Self::Lowercase => {
                *aligned = aligned.transformed(text.chars().flat_map(|c| c.to_lowercase().zip(0..)))
            }
            Self::Prepend(prefix) => aligned.prepend(prefix),
            Self::Replace { pattern, content } => aligned.replace(pattern, content),
            Self::Opaque { name, pipeline } => {
                for normalizer in pipeline.get_normalizers() {
                    let changed = normalizer.normalize(&aligned.text).map_err(super::failed)?;
                    if changed == aligned.text {
                        continue;
                    }
                    if aligned.is_tracked {
                        return Err(ModelError::unsupported(format!(
                            "the tokenizer's {name} normalizer changes this text, and chatparity cannot tell \
                             which token came from where"
                        )));
                    }
                    aligned.text = changed.into_owned().into();
                }
            }
        }
        Ok(())
    }
}

/// A text on its way to the model, with the place in the original of each of its bytes.
pub(super) struct Aligned<'a> {
    pub text: Cow<'a, str>,
    /// For each byte, the original character. Empty while nothing has moved, or if not tracked.
    origins: Vec<Range<u32>>,
    /// Where `text` starts in the original, while nothing has moved.
    start: usize,
    is_tracked: bool,
}

impl<'a> Aligned<'a> {
    pub fn new(text: &'a str, is_tracked: bool) -> Self {
        Self { text: text.into(), origins: Vec::new(), start: 0, is_tracked }
    }

    /// The whole characters of the original that these bytes came from.
    #[inline]
    pub fn origin(&self, bytes: Range<usize>) -> Range<usize> {
        if self.origins.is_empty() {
            let (start, end) =
                (self.text.floor_char_boundary(bytes.start), self.text.ceil_char_boundary(bytes.end));
            return self.start + start..self.start + end;
        }
        self.origins[bytes.start].start as usize..self.origins[bytes.end - 1].end as usize
    }

    pub fn slice(&self, bytes: Range<usize>) -> Aligned<'_> {
        Aligned {
            origins: self.origins.get(bytes.clone()).unwrap_or_default().into(),
            start: self.start + bytes.start,
            text: self.text[bytes].into(),
            is_tracked: self.is_tracked,
        }
    }

    /// The prefix counts as part of the first character.
    pub fn prepend(&mut self, prefix: &str) {
        if !self.text.is_empty() {
            let mut result = self.blank();
            result.push(prefix, self.origin(0..1));
            result.copy(self, 0..self.text.len());
            *self = result;
        }
    }

    /// Each replacement counts as the last character that it replaces.
    pub fn replace(&mut self, pattern: &str, content: &str) {
        let mut result = self.blank();
        let mut done = 0;
        for start in memchr::memmem::find_iter(self.text.as_bytes(), pattern) {
            result.copy(self, done..start);
            done = start + pattern.len();
            result.push(content, self.origin(done - 1..done));
        }
        result.copy(self, done..self.text.len());
        *self = result;
    }

    /// A positive change inserts the character, which counts as part of the one before. Otherwise it
    /// replaces the next character, and a negative change drops that many more.
    fn transformed(&self, changes: impl Iterator<Item = (char, isize)>) -> Aligned<'static> {
        let mut result = self.blank();
        let mut starts = self.text.char_indices().map(|(start, _)| start);
        let mut last = None;
        for (character, change) in changes {
            let mut source = last;
            if change <= 0 {
                source = starts.next();
                last = starts.by_ref().take(change.unsigned_abs()).last().or(source);
            }
            let origin = source.map_or(0..0, |start| self.origin(start..start + 1));
            result.push(character.encode_utf8(&mut [0; 4]), origin);
        }
        result
    }

    fn blank(&self) -> Aligned<'static> {
        let capacity = self.text.len() + self.text.len() / 2;
        let origins = Vec::with_capacity(if self.is_tracked { capacity } else { 0 });
        Aligned {
            text: String::with_capacity(capacity).into(),
            origins,
            start: 0,
            is_tracked: self.is_tracked,
        }
    }

    fn push(&mut self, text: &str, origin: Range<usize>) {
        self.text.to_mut().push_str(text);
        if self.is_tracked {
            self.origins.resize(self.text.len(), origin.start as u32..origin.end as u32);
        }
    }

    fn copy(&mut self, from: &Aligned, bytes: Range<usize>) {
        self.text.to_mut().push_str(&from.text[bytes.clone()]);
        if self.is_tracked {
            let origins = bytes.map(|byte| from.origin(byte..byte + 1));
            self.origins.extend(origins.map(|origin| origin.start as u32..origin.end as u32));
        }
    }
}

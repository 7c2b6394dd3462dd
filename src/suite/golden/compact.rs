//! Short, readable spellings of token ids and masks.

use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::files;

/// No conversation comes near this, and a corrupt count must not exhaust the memory.
const MOST_TOKENS: usize = 100_000_000;

/// `"1 4093 198"`, or for a stand-in tokenizer, whose ids mean little, `"3 #fingerprint"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) enum Ids {
    Listed(Vec<u32>),
    Hashed { count: usize, fingerprint: String },
}

impl Ids {
    pub fn hashed(ids: &[u32]) -> Self {
        let bytes: Vec<u8> = ids.iter().flat_map(|id| id.to_le_bytes()).collect();
        Self::Hashed { count: ids.len(), fingerprint: files::fingerprint(&bytes) }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Listed(ids) => ids.len(),
            Self::Hashed { count, .. } => *count,
        }
    }
}

impl From<Ids> for String {
    fn from(ids: Ids) -> Self {
        match ids {
            Ids::Listed(ids) => ids.iter().map(u32::to_string).collect::<Vec<_>>().join(" "),
            Ids::Hashed { count, fingerprint } => format!("{count} #{fingerprint}"),
        }
    }
}

impl TryFrom<String> for Ids {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let ids = match text.split_once(" #") {
            Some((count, fingerprint)) => {
                let count = count.parse().ok().filter(|count| *count <= MOST_TOKENS);
                count.map(|count| Self::Hashed { count, fingerprint: fingerprint.into() })
            }
            None => {
                text.split_whitespace().map(|id| id.parse().ok()).collect::<Option<_>>().map(Self::Listed)
            }
        };
        ids.ok_or("expected token ids, or a count and a hash")
    }
}

/// The stretches of a small number for each token that are not 0: `"3..9 12..20=2"`. A range
/// leaves out its end, and its value is 1 unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Ranges(Vec<(Range<usize>, u8)>);

impl Ranges {
    pub fn of(values: &[u8]) -> Self {
        let mut end = 0;
        let runs = values.chunk_by(|a, b| a == b).map(|run| {
            end += run.len();
            (end - run.len()..end, run[0])
        });
        Self(runs.filter(|(_, value)| *value != 0).collect())
    }

    /// The value of each of `count` tokens. A range past them makes the list longer, and so unequal.
    pub fn values(&self, count: usize) -> Vec<u8> {
        let mut values = vec![0; self.0.iter().map(|(range, _)| range.end).fold(count, usize::max)];
        for (range, value) in &self.0 {
            values[range.clone()].fill(*value);
        }
        values
    }
}

impl From<Ranges> for String {
    fn from(ranges: Ranges) -> Self {
        let mut text = String::new();
        for (range, value) in ranges.0 {
            let _ = if value == 1 { write!(text, " {range:?}") } else { write!(text, " {range:?}={value}") };
        }
        text.trim_start().into()
    }
}

impl TryFrom<String> for Ranges {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = |word: &str| {
            let (range, value) = word.split_once('=').unwrap_or((word, "1"));
            let (start, end) = range.split_once("..")?;
            let range = start.parse().ok()?..end.parse().ok()?;
            (!range.is_empty() && range.end <= MOST_TOKENS).then_some((range, value.parse().ok()?))
        };
        text.split_whitespace()
            .map(parse)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or("expected ranges such as `3..9`")
    }
}

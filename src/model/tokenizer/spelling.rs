//! How a vocabulary spells its tokens, and the text that each stands for.

use serde_json::Value;

use crate::model::folder::Object;

pub(super) struct Spellings {
    /// Empty for an id that the vocabulary skips.
    by_id: Vec<Box<str>>,
    /// How many bytes of text each token covers, or 0 if its spelling does not tell.
    widths: Vec<u32>,
    /// Each byte is spelt as one printable character.
    pub is_byte_level: bool,
    /// A byte of an unknown character is spelt like `<0x0A>`.
    has_byte_tokens: bool,
    /// Marks a token that continues a word, as `##` does in WordPiece.
    continuation: String,
}

impl Spellings {
    pub fn new(by_id: Vec<Box<str>>, model: &Object) -> Self {
        let text = |key: &str| model.get(key).and_then(Value::as_str).unwrap_or_default();
        let is_on = |key: &str| model.get(key).is_some_and(|value| *value == true);
        let mut spellings = Self {
            by_id,
            widths: Vec::new(),
            is_byte_level: is_on("byte_level"),
            has_byte_tokens: is_on("byte_fallback"),
            continuation: text("continuing_subword_prefix").into(),
        };
        let unknown_id = model.get("unk_id").and_then(Value::as_u64);
        let (unknown, word_end) = (text("unk_token"), text("end_of_word_suffix"));
        let width = |(id, spelling): (u64, &str)| match spelling {
            _ if spelling == unknown || Some(id) == unknown_id => 0,
            _ if spellings.byte_token(spelling).is_some() => 1,
            _ => {
                let bare = spelling.strip_prefix(&spellings.continuation).unwrap_or(spelling);
                let bare = bare.strip_suffix(word_end).unwrap_or(bare);
                (if spellings.is_byte_level { bare.chars().count() } else { bare.len() }) as u32
            }
        };
        spellings.widths = (0..).zip(spellings.by_id.iter().map(AsRef::as_ref)).map(width).collect();
        spellings
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..)
            .zip(self.by_id.iter().map(AsRef::as_ref))
            .filter(|(_, spelling): &(u32, &str)| !spelling.is_empty())
    }

    pub fn get(&self, id: u32) -> &str {
        self.by_id.get(id as usize).map_or("", AsRef::as_ref)
    }

    pub fn width(&self, id: u32) -> usize {
        self.widths.get(id as usize).map_or(0, |&width| width as usize)
    }

    pub fn decode(&self, id: u32, bytes: &mut Vec<u8>) {
        let spelling = self.get(id);
        if self.is_byte_level {
            bytes.extend(spelling.chars().filter_map(spelt_byte));
        } else if let Some(byte) = self.byte_token(spelling) {
            bytes.push(byte);
        } else {
            bytes.extend(spelling.replace('▁', " ").bytes());
        }
    }

    fn byte_token(&self, spelling: &str) -> Option<u8> {
        let digits = spelling.strip_prefix("<0x")?.strip_suffix('>')?;
        u8::from_str_radix(digits, 16).ok().filter(|_| self.has_byte_tokens && digits.len() == 2)
    }
}

/// GPT-2's alphabet: a printable byte is itself, and the others follow in order from U+0100.
pub(super) fn spelt_byte(character: char) -> Option<u8> {
    let byte = match u32::from(character) {
        code @ (0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff) => code,
        code @ 0x100..=0x120 => code - 0x100,
        code @ 0x121..=0x142 => code - 0x121 + 0x7f,
        0x143 => 0xad,
        _ => return None,
    };
    Some(byte as u8)
}

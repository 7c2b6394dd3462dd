//! How a vocabulary spells its tokens, and the text that each stands for.

use super::splitting::ModelOptions;

pub(super) struct Spellings {
    by_id: Vec<Option<Box<str>>>,
    /// How many bytes of text each token covers, or 0 if its spelling does not tell.
    widths: Vec<u32>,
    len: usize,
    pub is_byte_level: bool,
    has_byte_tokens: bool,
}

impl Spellings {
    pub fn new(by_id: Vec<Option<Box<str>>>, options: &ModelOptions) -> Self {
        let mut spellings = Self {
            len: by_id.iter().flatten().count(),
            by_id,
            widths: Vec::new(),
            is_byte_level: options.byte_level,
            has_byte_tokens: options.byte_fallback,
        };
        let (prefix, suffix) =
            (options.continuing_subword_prefix.as_deref(), options.end_of_word_suffix.as_deref());
        let width = |id: u32| match spellings.get(id) {
            spelling if Some(spelling) == options.unk_token.as_deref() || Some(id) == options.unk_id => 0,
            spelling if spellings.byte_token(spelling).is_some() => 1,
            spelling => {
                let bare = prefix.and_then(|prefix| spelling.strip_prefix(prefix)).unwrap_or(spelling);
                let bare = suffix.and_then(|suffix| bare.strip_suffix(suffix)).unwrap_or(bare);
                (if options.byte_level { bare.chars().count() } else { bare.len() }) as u32
            }
        };
        spellings.widths = (0..spellings.by_id.len() as u32).map(width).collect();
        spellings
    }

    /// The number of tokens. Ids may skip, so some may be larger.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..).zip(&self.by_id).filter_map(|(id, spelling)| Some((id, spelling.as_deref()?)))
    }

    pub fn get(&self, id: u32) -> &str {
        self.by_id.get(id as usize).and_then(Option::as_deref).unwrap_or_default()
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

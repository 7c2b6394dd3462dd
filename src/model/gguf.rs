//! The templates and special tokens in a GGUF file's header. The weights are never read.

use std::fs::File;
use std::io::{self, BufReader, Read, Take};
use std::path::Path;

use indexmap::IndexMap;

use super::ModelError;
use super::folder::Object;
use super::templates::DEFAULT;
use crate::files::FileError;

/// The largest real headers, with 260,000 tokens and their merges, take about 15 MB.
const MAX_HEADER_MEGABYTES: u64 = 128;
const MAX_ENTRIES: u64 = 4_000_000;

const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// The name in GGUF's `tokenizer.ggml.NAME_token_id`, and the variable that templates see.
const SPECIAL_TOKENS: [(&str, &str); 7] = [
    ("bos", "bos_token"),
    ("eos", "eos_token"),
    ("unknown", "unk_token"),
    ("seperator", "sep_token"), // GGUF's own spelling
    ("padding", "pad_token"),
    ("cls", "cls_token"),
    ("mask", "mask_token"),
];

pub(super) struct Gguf {
    pub templates: IndexMap<String, String>,
    pub special_tokens: Object,
}

pub(super) fn read(path: &Path) -> Result<Gguf, ModelError> {
    let file = File::open(path).map_err(|cause| FileError::reading(path, cause))?;
    parse(BufReader::new(file)).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => ModelError::broken(path, "it ends inside its header"),
        io::ErrorKind::InvalidData => ModelError::broken(path, cause),
        _ => FileError::reading(path, cause).into(),
    })
}

fn parse(bytes: impl Read) -> io::Result<Gguf> {
    let mut header = Header(bytes.take(MAX_HEADER_MEGABYTES << 20));
    if header.integer(4)? != u64::from(u32::from_le_bytes(*b"GGUF")) {
        return Err(invalid("it does not start with `GGUF`".into()));
    }
    if !matches!(header.integer(4)?, 2 | 3) {
        return Err(invalid("only little-endian GGUF of version 2 or 3 is read".into()));
    }
    let _tensors = header.integer(8)?;

    let mut templates = IndexMap::new();
    let mut ids = IndexMap::new();
    let mut tokens = Vec::new();
    for _ in 0..header.count()? {
        let key = header.text()?;
        let kind = header.kind()?;
        let token_name = key.strip_prefix("tokenizer.ggml.").and_then(|key| key.strip_suffix("_token_id"));
        if kind == STRING && key == "tokenizer.chat_template" {
            templates.insert(DEFAULT.into(), header.text()?);
        } else if let (STRING, Some(name)) = (kind, key.strip_prefix("tokenizer.chat_template.")) {
            templates.insert(name.into(), header.text()?);
        } else if let Some(name) = token_name {
            ids.insert(name.to_owned(), header.integer(width(kind)?)?);
        } else if kind == ARRAY && key == "tokenizer.ggml.tokens" {
            if header.kind()? != STRING {
                return Err(invalid("its tokens are not strings".into()));
            }
            tokens = (0..header.count()?).map(|_| header.string()).collect::<io::Result<_>>()?;
        } else {
            header.skip(kind)?;
        }
    }

    let mut special_tokens = Object::new();
    for (name, variable) in SPECIAL_TOKENS {
        // Converters write -1 for a token that the model lacks, and llama.cpp ignores any such id.
        if let Some(token) = ids.get(name).and_then(|&id| tokens.get(usize::try_from(id).ok()?)) {
            special_tokens.insert(variable.into(), String::from_utf8_lossy(token).into());
        }
    }
    Ok(Gguf { templates, special_tokens })
}

struct Header<R>(Take<R>);

impl<R: Read> Header<R> {
    fn reserve(&self, length: u64) -> io::Result<()> {
        if length > self.0.limit() {
            return Err(invalid(format!("its header claims to be larger than {MAX_HEADER_MEGABYTES} MB")));
        }
        Ok(())
    }

    fn integer(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.reserve(width as u64)?;
        self.0.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn kind(&mut self) -> io::Result<u32> {
        Ok(self.integer(4)? as u32)
    }

    fn count(&mut self) -> io::Result<u64> {
        match self.integer(8)? {
            count @ ..=MAX_ENTRIES => Ok(count),
            count => {
                Err(invalid(format!("it claims a list of {count} entries, and the limit is {MAX_ENTRIES}")))
            }
        }
    }

    fn bytes(&mut self, length: u64) -> io::Result<Vec<u8>> {
        self.reserve(length)?;
        let mut bytes = vec![0; length as usize];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn string(&mut self) -> io::Result<Vec<u8>> {
        let length = self.integer(8)?;
        self.bytes(length)
    }

    fn text(&mut self) -> io::Result<String> {
        String::from_utf8(self.string()?).map_err(|_| invalid("a key or template is not UTF-8".into()))
    }

    fn skip(&mut self, kind: u32) -> io::Result<()> {
        let (kind, count) = if kind == ARRAY { (self.kind()?, self.count()?) } else { (kind, 1) };
        match kind {
            STRING => (0..count).try_for_each(|_| self.string().map(drop)),
            _ => self.bytes(count * width(kind)? as u64).map(drop),
        }
    }
}

/// The bytes in a number or boolean. Like llama.cpp, we take no arrays of arrays.
fn width(kind: u32) -> io::Result<usize> {
    match kind {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        10..=12 => Ok(8),
        _ => Err(invalid(format!("it has a value of type {kind} where a number is due"))),
    }
}

fn invalid(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::model::tests::seeded;

    fn string(text: &str) -> Vec<u8> {
        [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
    }

    fn array(kind: u32, items: &[Vec<u8>]) -> Vec<u8> {
        [&kind.to_le_bytes()[..], &(items.len() as u64).to_le_bytes(), &items.concat()].concat()
    }

    fn sample() -> Vec<u8> {
        let entries = [
            ("general.architecture", STRING, string("llama")),
            ("tokenizer.ggml.eos_token_id", 4, 1u32.to_le_bytes().into()),
            ("tokenizer.ggml.padding_token_id", 5, (-1i32).to_le_bytes().into()),
            ("tokenizer.ggml.scores", ARRAY, array(6, &[vec![0; 4], vec![0; 4]])),
            ("tokenizer.ggml.tokens", ARRAY, array(STRING, &[string("a"), string("</s>")])),
            ("tokenizer.chat_template", STRING, string("plain")),
            ("tokenizer.chat_template.tool_use", STRING, string("tools")),
        ];
        let mut file = [&b"GGUF\x03\0\0\0"[..], &[0; 8], &(entries.len() as u64).to_le_bytes()].concat();
        for (key, kind, value) in entries {
            file.extend([string(key), kind.to_le_bytes().into(), value].concat());
        }
        file
    }

    #[test]
    fn reads_templates_and_special_tokens_and_nothing_after_them() {
        let file = [sample(), b"weights".into()].concat();
        let mut rest = file.as_slice();
        let gguf = parse(&mut rest).unwrap();
        assert_eq!(json!(gguf.templates), json!({"default": "plain", "tool_use": "tools"}));
        assert_eq!(json!(gguf.special_tokens), json!({"eos_token": "</s>"}));
        assert_eq!(rest, b"weights");
    }

    #[test]
    fn every_truncation_is_an_error() {
        let file = sample();
        assert!((0..file.len()).all(|length| parse(&file[..length]).is_err()));
    }

    #[test]
    fn a_huge_length_is_refused_before_it_is_allocated() {
        let mut file = sample();
        file[24..32].fill(0x7f);
        assert!(parse(file.as_slice()).err().unwrap().to_string().contains("larger than 128 MB"));
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn a_corrupt_byte_gives_a_result_or_names_the_fault(at in 0..sample().len(), byte: u8) {
            let mut file = sample();
            file[at] = byte;
            if let Err(error) = parse(file.as_slice()) {
                prop_assert!(matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof));
            }
        }
    }
}

//! `tokenizer.json`, with its two large parts left unparsed.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::added::Declared;
use crate::files;
use crate::model::folder::Object;

#[derive(Deserialize, Serialize)]
pub(super) struct TokenizerFile<'a> {
    version: Option<String>,
    #[serde(default)]
    pub added_tokens: Vec<Declared>,
    #[serde(default)]
    pub normalizer: Value,
    #[serde(default)]
    pub pre_tokenizer: Value,
    #[serde(default)]
    pub post_processor: Value,
    #[serde(default)]
    pub decoder: Value,
    #[serde(borrow)]
    pub model: ModelSection<'a>,
}

pub(super) struct ModelSection<'a> {
    pub vocab: &'a RawValue,
    pub merges: Option<&'a RawValue>,
    pub options: Object,
}

impl<'de: 'a, 'a> Deserialize<'de> for ModelSection<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = BTreeMap::<String, &RawValue>::deserialize(deserializer)?;
        let vocab = fields.remove("vocab").ok_or_else(|| de::Error::missing_field("vocab"))?;
        let merges = fields.remove("merges");
        let options = fields.into_iter().map(|(key, raw)| Ok((key, serde_json::from_str(raw.get())?)));
        Ok(Self {
            vocab,
            merges,
            options: options.collect::<serde_json::Result<_>>().map_err(de::Error::custom)?,
        })
    }
}

impl Serialize for ModelSection<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.options.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.serialize_entry("vocab", self.vocab)?;
        if let Some(merges) = self.merges {
            map.serialize_entry("merges", merges)?;
        }
        map.end()
    }
}

impl ModelSection<'_> {
    pub fn is_bpe(&self) -> bool {
        self.merges.is_some()
    }

    /// Each token as the vocabulary spells it, by id.
    pub fn spellings(&self) -> serde_json::Result<Vec<Option<Box<str>>>> {
        // An entry takes several bytes, so no honest id is as large as the text is long.
        let visitor = Spellings { max_id: self.vocab.get().len().max(1 << 20) };
        serde_json::Deserializer::from_str(self.vocab.get()).deserialize_any(visitor)
    }

    /// Older files write each as `"left right"`.
    pub fn merges(&self) -> serde_json::Result<Vec<(String, String)>> {
        let merges = self.merges.map_or("[]", RawValue::get);
        if !merges[1..].trim_start().starts_with('"') {
            return serde_json::from_str(merges);
        }
        let lines: Vec<String> = serde_json::from_str(merges)?;
        let pair = |line: String| match line.split_once(' ') {
            Some((left, right)) => Ok((left.into(), right.into())),
            None => Err(de::Error::custom(format!("the merge {line:?} is not a pair"))),
        };
        lines.into_iter().filter(|line| !line.starts_with("#version")).map(pair).collect()
    }
}

struct Spellings {
    max_id: usize,
}

impl<'de> Visitor<'de> for Spellings {
    type Value = Vec<Option<Box<str>>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a vocabulary")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut spellings = Vec::new();
        while let Some((token, id)) = entries.next_entry::<Box<str>, usize>()? {
            if id > self.max_id {
                return Err(de::Error::custom(format!("the id {id} is far beyond the vocabulary's size")));
            }
            spellings.resize_with(spellings.len().max(id + 1), || None);
            if spellings[id].replace(token).is_some() {
                return Err(de::Error::custom(format!("two tokens have the id {id}")));
            }
        }
        Ok(spellings)
    }

    /// A Unigram vocabulary is a list of tokens with their scores.
    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut spellings = Vec::new();
        while let Some((token, IgnoredAny)) = entries.next_element()? {
            spellings.push(Some(token));
        }
        Ok(spellings)
    }
}

/// The token in the file's `padding`. That comes near the top, so the rest is left unread.
pub(super) fn padding_token(path: &Path) -> Option<String> {
    struct UntilPadding<'a>(&'a mut Value);

    impl<'de> Visitor<'de> for UntilPadding<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a tokenizer")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
            while entries.next_key::<String>()?.is_some_and(|key| key != "padding") {
                entries.next_value::<IgnoredAny>()?;
            }
            *self.0 = entries.next_value()?;
            Ok(())
        }
    }

    let mut padding = Value::Null;
    let reader = BufReader::new(files::decoded(File::open(path).ok()?));
    // Stopping early is an error to serde. A real one is reported when the tokenizer is loaded.
    serde_json::Deserializer::from_reader(reader).deserialize_map(UntilPadding(&mut padding)).ok();
    padding["pad_token"].as_str().map(Into::into)
}

/// The steps of a normalizer, pre-tokenizer or post-processor, with its sequences flattened.
pub(super) fn steps(component: &Value) -> Vec<&Value> {
    let children =
        ["normalizers", "pretokenizers", "processors"].iter().find_map(|key| component[key].as_array());
    match children {
        Some(children) => children.iter().flat_map(steps).collect(),
        None => Vec::from_iter(component.is_object().then_some(component)),
    }
}

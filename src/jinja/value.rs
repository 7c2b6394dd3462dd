//! The data that a request hands to a template.

use serde_json::{Number, Value as Json};

use super::TemplateError;
use super::budget::{MAX_NESTING, too_deep};
use super::python::{Dict, Kind, Object};

/// A value in the form that templates read. Cloning it is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(super) inner: minijinja::Value,
    /// About the length of its JSON. The limits grow with it.
    pub(super) bytes: usize,
    depth: usize,
}

impl Value {
    /// The value that Python's `json.loads` gives.
    pub fn from_json(json: &Json) -> Result<Self, TemplateError> {
        // Leaves room for the message, the list of messages and the variables around it.
        Self::convert(json, MAX_NESTING - 3).ok_or_else(|| TemplateError::of(too_deep()))
    }

    fn convert(json: &Json, room: usize) -> Option<Self> {
        Some(match json {
            Json::Null => Self::none(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => Self::number(number),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                let (room, mut whole) = (room.checked_sub(1)?, Self::none());
                let mut values = Vec::with_capacity(items.len());
                for item in items {
                    values.push(whole.include(Self::convert(item, room)?));
                }
                whole.of(Kind::List(values))
            }
            Json::Object(map) => {
                let (room, mut whole) = (room.checked_sub(1)?, Self::none());
                let mut entries = Vec::with_capacity(map.len());
                for (key, value) in map {
                    whole.bytes += key.len();
                    entries.push((key.as_str().into(), whole.include(Self::convert(value, room)?)));
                }
                whole.of(Kind::Dict(Dict::from_distinct(entries)))
            }
        })
    }

    fn number(number: &Number) -> Self {
        if let Some(integer) = number.as_i64() {
            return Self::scalar(integer.into());
        }
        let digits = number.to_string();
        if digits.contains(['.', 'e', 'E']) {
            Self::scalar(digits.parse().unwrap_or(f64::NAN).into())
        } else if let Ok(integer) = digits.parse::<i128>() {
            Self::scalar(integer.into())
        } else {
            Self { bytes: digits.len(), ..Self::none() }.of(Kind::BigInt(digits))
        }
    }

    pub fn none() -> Self {
        Self::scalar(().into())
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::none();
        let items = items.into_iter().map(|item| whole.include(item)).collect();
        whole.of(Kind::List(items))
    }

    /// As in Python, a repeated key keeps its first place and takes its last value.
    pub fn dict<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        let entries = entries.into_iter();
        let (mut whole, mut dict) = (Self::none(), Dict::with_capacity(entries.size_hint().0));
        for (key, value) in entries {
            whole.bytes += key.len();
            dict.set(key, whole.include(value));
        }
        whole.of(Kind::Dict(dict))
    }

    fn scalar(inner: minijinja::Value) -> Self {
        Self { inner, bytes: 4, depth: 0 }
    }

    fn include(&mut self, part: Self) -> minijinja::Value {
        self.bytes += part.bytes;
        self.depth = self.depth.max(part.depth + 1);
        part.inner
    }

    fn of(self, kind: Kind) -> Self {
        Self { inner: Object::given(kind, self.depth), ..self }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self { inner: text.into(), bytes: text.len() + 4, depth: 0 }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::scalar(flag.into())
    }
}

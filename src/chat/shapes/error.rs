//! Why a row of a data set is not a sample.

use std::fmt;

use serde_json::Value;

/// A row could not be read as a conversation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct SampleError {
    /// The kind of fault.
    pub cause: SampleFault,
    /// What is wrong, and where in the row.
    pub message: String,
}

/// The kinds of fault in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SampleFault {
    /// The row is not JSON, or is past a limit of size or nesting.
    Unreadable,
    /// The keys fit no known shape, or a value has the wrong type.
    Malformed,
    /// The row lists more or fewer media files than its messages have places for.
    MediaCount,
    /// A call's arguments are not a JSON object. If allowed, the template gets them as they are.
    BadArguments,
    /// A key holds text that the conversation would lack. If allowed, it is left out.
    UnusedKey,
}

impl SampleFault {
    /// The faults that [`Conversion::allow`](super::Conversion::allow) can let through.
    pub const ALLOWABLE: [Self; 2] = [Self::BadArguments, Self::UnusedKey];

    /// The name that reports and `--allow` use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::Malformed => "malformed",
            Self::MediaCount => "media-count",
            Self::BadArguments => "bad-arguments",
            Self::UnusedKey => "unused-key",
        }
    }

    pub(crate) fn because(self, message: impl Into<String>) -> SampleError {
        SampleError { cause: self, message: message.into() }
    }
}

impl SampleError {
    /// Says in which part of the row the fault is.
    pub(super) fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

pub(super) type Result<T> = std::result::Result<T, SampleError>;

pub(super) fn malformed(message: impl Into<String>) -> SampleError {
    SampleFault::Malformed.because(message)
}

pub(super) fn wrong_type(what: &str, expected: &str, found: &Value) -> SampleError {
    let found = match found {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    malformed(format!("{what} must be {expected}, not {found}"))
}

/// The start of a name from the data, in quotes, so that a message stays short.
pub(super) fn quoted(name: &str) -> String {
    match name.char_indices().nth(40) {
        Some((end, _)) => format!("`{}…`", &name[..end]),
        None => format!("`{name}`"),
    }
}

//! Why a template gave no text.

use std::fmt::Display;

use minijinja::{Error, ErrorKind};

/// A template failed to compile or to render.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", line.map(|line| format!(" (template line {line})")).unwrap_or_default())]
#[non_exhaustive]
pub struct TemplateError {
    /// What went wrong.
    pub kind: TemplateErrorKind,
    /// The cause. For [`TemplateErrorKind::Raised`] it is the template's own message.
    pub message: String,
    /// The line in the user's source, from 1.
    pub line: Option<usize>,
}

/// The ways in which a template fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TemplateErrorKind {
    /// The source does not compile.
    Syntax,
    /// The template called `raise_exception`.
    Raised,
    /// An operation failed, as it does in Transformers.
    Runtime,
    /// The template went past a limit of time, size or nesting.
    Limit,
    /// Transformers may render this, but we cannot promise the same result.
    Unsupported,
}

/// Code that the virtual machine calls fails with its error type, and the machine adds the line.
pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Carries our kind of error through the virtual machine.
#[derive(Debug, thiserror::Error)]
#[error("{0:?}")]
struct Marker(TemplateErrorKind);

/// Python raises an exception here.
#[cold]
pub(super) fn failure(message: impl Display) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

/// Python may have an answer here, but we do not.
#[cold]
pub(super) fn unsupported(construct: impl Display) -> Error {
    failure(format_args!("{construct} is not supported")).with_source(Marker(TemplateErrorKind::Unsupported))
}

#[cold]
pub(super) fn past_limit(message: impl Display) -> Error {
    failure(message).with_source(Marker(TemplateErrorKind::Limit))
}

#[cold]
pub(super) fn raised(message: impl Display) -> Error {
    failure(message).with_source(Marker(TemplateErrorKind::Raised))
}

#[cold]
pub(super) fn bad_syntax(message: impl Display) -> Error {
    Error::new(ErrorKind::SyntaxError, message.to_string())
}

impl TemplateError {
    /// An error of ours or of MiniJinja's, at the line that MiniJinja gave it.
    pub(super) fn of(error: Error) -> Self {
        let marker = std::error::Error::source(&error).and_then(|source| source.downcast_ref());
        let kind = match (marker, error.kind()) {
            (Some(Marker(kind)), _) => *kind,
            (None, ErrorKind::SyntaxError | ErrorKind::BadEscape) => TemplateErrorKind::Syntax,
            (None, ErrorKind::OutOfFuel) => TemplateErrorKind::Limit,
            (None, _) => TemplateErrorKind::Runtime,
        };
        let message = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
        Self { kind, message, line: error.line() }
    }

    pub(super) fn at(line: impl Into<usize>, error: Error) -> Self {
        Self { line: Some(line.into()), ..Self::of(error) }
    }
}

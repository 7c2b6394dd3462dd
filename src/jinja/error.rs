//! Why a template gave no text.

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

use crate::files::FileError;

/// A model could not be loaded, or its tokenizer could not be followed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    kind: ModelErrorKind,
    message: String,
}

/// What sort of fault a [`ModelError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelErrorKind {
    /// There is no such model, revision or template.
    NotFound,
    /// The model's files could not be fetched, read or cached.
    Unavailable,
    /// One of the model's files is malformed.
    Broken,
    /// The model is sound, but the result could not be made to equal Transformers'.
    Unsupported,
}

impl ModelError {
    /// What sort of fault this is.
    pub fn kind(&self) -> ModelErrorKind {
        self.kind
    }

    pub(super) fn not_found(message: impl Into<String>) -> Self {
        Self { kind: ModelErrorKind::NotFound, message: message.into() }
    }

    pub(super) fn unavailable(message: impl Into<String>) -> Self {
        Self { kind: ModelErrorKind::Unavailable, message: message.into() }
    }

    pub(super) fn unsupported(message: impl Into<String>) -> Self {
        Self { kind: ModelErrorKind::Unsupported, message: message.into() }
    }

    pub(super) fn broken(file: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        let message = format!("{} is malformed: {cause}; mend it or download it again", file.display());
        Self { kind: ModelErrorKind::Broken, message }
    }
}

impl From<FileError> for ModelError {
    fn from(error: FileError) -> Self {
        Self::unavailable(error.to_string())
    }
}

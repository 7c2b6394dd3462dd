//! Why media gave no result.

use std::fmt::Display;

use crate::model::ModelError;

/// Media could not be turned into tokens or features.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MediaError {
    /// A block or its file is wrong, or the placeholders do not match the blocks.
    #[error("{0}")]
    Input(String),
    /// The model or its template has no place for a block.
    #[error("{0}")]
    Dropped(String),
    /// We cannot promise the result that Transformers gives.
    #[error("{0}")]
    Unsupported(String),
    /// The model's files could not be loaded.
    #[error(transparent)]
    Model(#[from] ModelError),
}

pub(super) type Result<T, E = MediaError> = std::result::Result<T, E>;

impl MediaError {
    pub(super) fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub(super) fn unsupported(cause: impl Display) -> Self {
        Self::Unsupported(cause.to_string())
    }

    pub(super) fn damaged(cause: impl Display) -> Self {
        Self::Input(format!("the file is truncated or damaged: {}", cause.to_string().trim()))
    }

    /// Says where the fault lies.
    pub(super) fn at(self, place: impl Display) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{place}: {cause}")),
            Self::Unsupported(cause) => Self::Unsupported(format!("{place}: {cause}")),
            Self::Dropped(cause) => Self::Dropped(format!("{place}: {cause}")),
            Self::Model(_) => self,
        }
    }
}

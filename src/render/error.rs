//! Why a request gave no result.

use super::{Cause, PrefixError, PrefixErrorKind};
use crate::jinja::{TemplateError, TemplateErrorKind};
use crate::model::{ModelError, ModelErrorKind};

/// A request could not be rendered, tokenized or labelled.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is wrong, whatever the template.
    #[error("{0}")]
    Request(String),
    /// The template failed, or refused the conversation.
    #[error(transparent)]
    Template(#[from] TemplateError),
    /// The model's files could not be loaded or used.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// We cannot promise the result that Transformers gives.
    #[error("{0}")]
    Unsupported(String),
    /// A turn cannot be labelled, because its prompt is not a prefix of it.
    #[error(transparent)]
    Prefix(#[from] PrefixError),
    /// The sample renders, but its row would lose or forge something.
    #[error("{message}")]
    Rejected {
        /// What kind of thing.
        cause: Cause,
        /// What, and where in the sample.
        message: String,
    },
}

impl Error {
    /// The kind of error, by a stable name.
    pub fn cause(&self) -> Cause {
        match self {
            Self::Request(_) => Cause::BadRequest,
            Self::Template(error) if error.kind == TemplateErrorKind::Unsupported => Cause::Unsupported,
            Self::Template(_) => Cause::TemplateError,
            Self::Model(error) if error.kind() == ModelErrorKind::Unsupported => Cause::Unsupported,
            Self::Model(_) => Cause::ModelError,
            Self::Unsupported(_) => Cause::Unsupported,
            Self::Prefix(error) => match error.kind {
                PrefixErrorKind::HistoryRewritten => Cause::HistoryRewritten,
                PrefixErrorKind::PromptMismatch => Cause::PromptMismatch,
                PrefixErrorKind::BoundaryMerge => Cause::BoundaryMerge,
            },
            Self::Rejected { cause, .. } => *cause,
        }
    }

    pub(crate) fn is_runaway(&self) -> bool {
        matches!(self, Self::Template(error) if error.is_runaway())
    }

    pub(super) fn rejected(cause: Cause, message: impl Into<String>) -> Self {
        Self::Rejected { cause, message: message.into() }
    }
}

//! Why a request gave no result.

use crate::jinja::TemplateError;
use crate::model::ModelError;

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
}

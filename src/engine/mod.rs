//! Anything that answers a render request: the built-in renderer, a reference or a server.

mod builtin;
mod compare;
mod open;
mod process;
pub(crate) mod protocol;
mod query;
mod response;
mod server;
mod stock;

pub(crate) use crate::render::PromptPrefix;
pub(crate) use builtin::Builtin;
pub(crate) use compare::{Comparison, DifferenceKind, compare};
pub(crate) use open::{Settings, open};
pub(crate) use process::Process;
pub(crate) use query::{Query, Want};
pub(crate) use response::{Answer, Failure, FailureKind, Response, TensorDigest};
pub(crate) use stock::Stock;

use crate::model::ModelError;
use crate::render::Renderer;

/// A renderer under test, or a reference.
pub(crate) trait Engine: Send + Sync {
    /// A short name that is safe in reports and file names, such as `vllm`.
    fn name(&self) -> &str;

    /// One response for each query, in order. `subject` holds the model that they are about.
    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError>;

    /// The changes that this engine makes to a request on purpose, if they account for all of
    /// `actual`, a response that differs from the expected one. Equal causes get equal words.
    fn explain(&self, _subject: &Renderer, _query: &Query, _actual: &Response) -> Option<String> {
        None
    }
}

/// The engine cannot be used at all, so no trial is to blame.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EngineError {
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Model(#[from] ModelError),
}

/// The start of something that an engine said, short enough for a message.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

//! Anything that answers a render request: the built-in renderer, a reference or a server.

mod builtin;
mod query;
mod response;

pub(crate) use builtin::Builtin;
pub(crate) use query::{Query, Want};
pub(crate) use response::{Answer, Failure, FailureKind, PromptPrefix, Response, TensorDigest};

use crate::model::ModelError;
use crate::render::Renderer;

/// A renderer under test, or a reference.
pub(crate) trait Engine: Send + Sync {
    /// A short name that is safe in reports and file names, such as `vllm`.
    fn name(&self) -> &str;

    /// One response for each query, in order. `subject` holds the model that they are about.
    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError>;

    /// The packages behind the answers, with their versions, where the engine tells.
    fn versions(&self) -> Result<std::collections::BTreeMap<String, String>, EngineError> {
        Ok(Default::default())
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

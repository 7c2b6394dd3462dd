//! One example of a data set, whatever shape it came in.

use std::path::PathBuf;

use serde_json::Value;

use super::Request;

/// A conversation to train on.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The conversation; for a preference pair, the chosen side.
    pub request: Request,
    /// The loss weight of each message. Messages past the end of this list weigh 1.
    pub weights: Vec<f64>,
    /// The whole conversation on the rejected side of a preference pair.
    pub rejected: Option<Vec<Value>>,
    /// The weights of the rejected side's messages.
    pub rejected_weights: Vec<f64>,
    /// The first message of the completion, where the data tells it from the prompt.
    pub completion_start: Option<usize>,
    /// Passed through to each row.
    pub extra_info: Option<Value>,
    /// The folder that relative media paths start from, before the current one is tried.
    pub media_root: Option<PathBuf>,
}

impl From<Request> for Sample {
    fn from(request: Request) -> Self {
        Self { request, ..Self::default() }
    }
}

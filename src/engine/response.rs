//! What an engine answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::render::PromptPrefix;

/// An engine's verdict on one query.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Response {
    Answer(Box<Answer>),
    Error(Failure),
    /// The engine cannot express the query, or return anything that it wants.
    Unsupported(String),
}

impl Response {
    pub fn failure(kind: FailureKind, message: impl Into<String>) -> Self {
        Self::Error(Failure { kind, message: message.into() })
    }
}

/// The wanted fields that the engine can give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_ids: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assistant_masks: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<PromptPrefix>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_type_ids: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mm_token_type_ids: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<BTreeMap<String, TensorDigest>>,
}

/// A tensor in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TensorDigest {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
    /// How far each of another engine's values may lie from these.
    pub tolerance: f64,
}

/// Why an engine gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

/// Who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FailureKind {
    /// The template called `raise_exception`, and the message is its own.
    Template,
    /// The line or the request is wrong, whatever the template.
    Request,
    /// The model could not be loaded.
    Model,
    /// The last turn's prompt is not a prefix of the full sequence.
    Prefix,
    /// The engine crashed, hung or broke the protocol. It never matches a golden.
    Engine,
    /// The template does not compile, or failed by accident. Unknown kinds read as this one.
    #[serde(other)]
    Render,
}

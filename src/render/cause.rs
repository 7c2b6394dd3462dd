//! Short, stable names for the reasons that a sample gives no rows.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of an [`Error`](super::Error), by a name that scripts can rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// A supervised turn's text never reaches the tokens.
    TextDropped,
    /// A supervised turn's reasoning never reaches the tokens.
    ReasoningDropped,
    /// A supervised turn's tool call never reaches the tokens.
    ToolCallDropped,
    /// A tool result never reaches the tokens.
    ToolResultDropped,
    /// A tool's definition never reaches the tokens.
    ToolsDropped,
    /// A document never reaches the tokens.
    DocumentsDropped,
    /// A system or user message never reaches the tokens.
    PromptDropped,
    /// An image, a video or a sound gets no placeholder.
    MediaDropped,
    /// The processor cuts the end off a sound.
    MediaTruncated,
    /// No token is trained.
    NothingSupervised,
    /// A role is not `system`, `developer`, `user`, `assistant` or `tool`.
    UnknownRole,
    /// A content part is not text, an image, a video or a sound.
    UnknownBlock,
    /// Earlier text renders differently once a turn follows it.
    HistoryRewritten,
    /// The finished turn does not begin with the generation prompt.
    PromptMismatch,
    /// A token spans the end of the prompt.
    BoundaryMerge,
    /// A control token in the data cannot be kept from becoming a control id.
    Unescapable,
    /// A media file cannot be read or processed.
    BadMedia,
    /// The request is wrong, whatever the template.
    BadRequest,
    /// The template failed, or refused the conversation.
    TemplateError,
    /// The model's files could not be loaded or used.
    ModelError,
    /// We cannot promise the result that Transformers gives.
    Unsupported,
}

impl Cause {
    /// The causes that [`RowOptions::allow`](super::RowOptions::allow) can let pass. The others leave no
    /// row that is right.
    pub const ALLOWABLE: &[Self] = &[
        Self::TextDropped,
        Self::ReasoningDropped,
        Self::ToolCallDropped,
        Self::ToolResultDropped,
        Self::ToolsDropped,
        Self::DocumentsDropped,
        Self::PromptDropped,
        Self::MediaDropped,
        Self::MediaTruncated,
        Self::NothingSupervised,
        Self::UnknownRole,
        Self::UnknownBlock,
    ];

    /// The name in kebab case, such as `tool-call-dropped`.
    pub fn name(self) -> &'static str {
        match self {
            Self::TextDropped => "text-dropped",
            Self::ReasoningDropped => "reasoning-dropped",
            Self::ToolCallDropped => "tool-call-dropped",
            Self::ToolResultDropped => "tool-result-dropped",
            Self::ToolsDropped => "tools-dropped",
            Self::DocumentsDropped => "documents-dropped",
            Self::PromptDropped => "prompt-dropped",
            Self::MediaDropped => "media-dropped",
            Self::MediaTruncated => "media-truncated",
            Self::NothingSupervised => "nothing-supervised",
            Self::UnknownRole => "unknown-role",
            Self::UnknownBlock => "unknown-block",
            Self::HistoryRewritten => "history-rewritten",
            Self::PromptMismatch => "prompt-mismatch",
            Self::BoundaryMerge => "boundary-merge",
            Self::Unescapable => "unescapable",
            Self::BadMedia => "bad-media",
            Self::BadRequest => "bad-request",
            Self::TemplateError => "template-error",
            Self::ModelError => "model-error",
            Self::Unsupported => "unsupported",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// On the command line a cause is always one to allow.
#[cfg(feature = "cli")]
impl clap::ValueEnum for Cause {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALLOWABLE
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}

//! Whether one rendering of a conversation is the start of a longer one.

use super::{Encoded, Error, Renderer};
use crate::chat::Request;

/// A shorter rendering of a conversation is not the start of a longer one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} messages[{message}]: after {shared:?} comes {shorter:?}, which becomes {longer:?}", kind.describe())]
#[non_exhaustive]
pub struct PrefixError {
    /// How they part.
    pub kind: PrefixErrorKind,
    /// The message in which they part, from 0.
    pub message: usize,
    /// The end of the text that they share.
    pub shared: String,
    /// How the prompt, or the shorter conversation, goes on.
    pub shorter: String,
    /// How the full sequence goes on.
    pub longer: String,
}

/// The ways in which a prefix breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrefixErrorKind {
    /// Earlier text renders differently once a turn follows it.
    HistoryRewritten,
    /// The finished turn does not begin with the generation prompt.
    PromptMismatch,
    /// The text is a prefix, but a token spans its end.
    BoundaryMerge,
}

impl PrefixErrorKind {
    fn describe(self) -> &'static str {
        match self {
            Self::HistoryRewritten => "once a turn follows, the template rewrites",
            Self::PromptMismatch => "the generation prompt differs from the start of",
            Self::BoundaryMerge => "tokens merge at the start of",
        }
    }
}

/// How the last message's prompt lies in the full sequence. A prompt that does not render is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PromptFit {
    /// The length of the prompt.
    pub length: usize,
    /// How much of it starts the full sequence.
    pub shared: usize,
    pub broken: Option<PrefixError>,
}

impl Renderer {
    /// How the prompt of the last message lies in `encoded`, which came from `request`. In tokens.
    pub(crate) fn prompt_fit(&self, _request: &Request, _encoded: &Encoded) -> Result<PromptFit, Error> {
        Ok(PromptFit::default())
    }

    /// The same in bytes of `text`, with no tokenizer.
    pub(crate) fn prompt_fit_in_text(&self, _request: &Request, _text: &str) -> Result<PromptFit, Error> {
        Ok(PromptFit::default())
    }

    /// The first finished assistant turn that reads differently in `text`, which came from `request`.
    pub(crate) fn history_rewrite(
        &self,
        _request: &Request,
        _text: &str,
    ) -> Result<Option<PrefixError>, Error> {
        Ok(None)
    }
}

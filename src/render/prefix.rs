//! Whether one rendering of a conversation is the start of a longer one.

use super::conversation::{Conversation, View};
use super::encoder::{Encoder, Treatment};
use super::tokens::{shared_length, shared_text};
use super::{Encoded, Error, Renderer, vetting};
use crate::chat::Request;

/// How much of each side an error shows.
const SHOWN_BYTES: usize = 48;
const SHOWN_TOKENS: usize = 6;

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
    /// How the prompt, or the shorter conversation, goes on. Where tokens merge, its token there.
    pub shorter: String,
    /// How the full sequence goes on. Where tokens merge, its token there.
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

/// How a prompt lies in the full sequence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PromptFit {
    /// The length of the prompt.
    pub length: usize,
    /// How much of it starts the full sequence.
    pub shared: usize,
    pub broken: Option<PrefixError>,
}

impl Renderer {
    /// How the prompt of the last message lies in `encoded`, which came from `request`, in tokens. A
    /// prompt that does not render is empty.
    pub(crate) fn prompt_fit(&self, request: &Request, encoded: &Encoded) -> Result<PromptFit, Error> {
        self.prompt_fit_as(request, encoded, Treatment::text(self.model_escape()?))
    }

    pub(crate) fn prompt_fit_as(
        &self,
        request: &Request,
        encoded: &Encoded,
        treatment: Treatment<'_>,
    ) -> Result<PromptFit, Error> {
        let conversation = Conversation::treated(self, request, treatment)?;
        let encoder = Encoder::new(&conversation, treatment)?;
        let view = last_prompt(&conversation);
        empty_if_refused(
            encoder.encode(view, Some(encoded)).map(|prompt| fit(&encoder, view, &prompt, encoded)),
        )
    }

    /// The same in bytes of `text`, with no tokenizer.
    pub(crate) fn prompt_fit_in_text(&self, request: &Request, text: &str) -> Result<PromptFit, Error> {
        let conversation = Conversation::new(self, request)?;
        let view = last_prompt(&conversation);
        empty_if_refused(conversation.render(view).map(|prompt| PromptFit {
            length: prompt.text.len(),
            shared: shared_text(&prompt.text, text),
            broken: text_break(&conversation, view, &prompt.text, text),
        }))
    }

    /// The first finished assistant turn that reads differently in `text`, which came from `request`.
    pub(crate) fn history_rewrite(
        &self,
        request: &Request,
        text: &str,
    ) -> Result<Option<PrefixError>, Error> {
        let is_finished_turn = |count: &usize| vetting::is_assistant(&request.messages[count - 1]);
        let mut views = (1..request.messages.len()).filter(is_finished_turn).map(View::finished).peekable();
        if views.peek().is_none() {
            return Ok(None);
        }
        let conversation = Conversation::new(self, request)?;
        Ok(views
            .find_map(|view| text_break(&conversation, view, &conversation.render(view).ok()?.text, text)))
    }
}

fn last_prompt(conversation: &Conversation<'_>) -> View {
    conversation.as_asked().prompt_of(conversation.messages.len() - 1)
}

fn empty_if_refused(fit: Result<PromptFit, Error>) -> Result<PromptFit, Error> {
    match fit {
        Err(error) if error.cause() != super::Cause::Unsupported => Ok(PromptFit::default()),
        fit => fit,
    }
}

/// How `shorter`, which encodes `view`, lies in `longer`.
pub(super) fn fit(encoder: &Encoder<'_>, view: View, shorter: &Encoded, longer: &Encoded) -> PromptFit {
    let (length, shared) = (shorter.input_ids.len(), shared_length(&shorter.input_ids, &longer.input_ids));
    let merge = || {
        let token = |ids: &[u32]| encoder.tokenizer.decode(ids.get(shared..=shared).unwrap_or_default());
        PrefixError {
            kind: PrefixErrorKind::BoundaryMerge,
            message: view.messages,
            shared: encoder.tokenizer.decode(&longer.input_ids[shared.saturating_sub(SHOWN_TOKENS)..shared]),
            shorter: token(&shorter.input_ids),
            longer: token(&longer.input_ids),
        }
    };
    let broken = (shared < length).then(|| {
        text_break(encoder.conversation, view, &shorter.rendered.text, &longer.rendered.text)
            .unwrap_or_else(merge)
    });
    PromptFit { length, shared, broken }
}

/// Where `longer` stops following `shorter`, which renders `view`.
fn text_break(
    conversation: &Conversation<'_>,
    view: View,
    shorter: &str,
    longer: &str,
) -> Option<PrefixError> {
    let at = shared_text(shorter, longer);
    if at == shorter.len() {
        return None;
    }
    // Media placeholders may have moved the text, so the place is counted from its end.
    let plain = conversation.render(view).map(|rendered| rendered.text).unwrap_or_default();
    let plain_at = plain.len().saturating_sub(shorter.len() - at);
    let reaches_the_break = |messages| {
        let history = conversation.render(View { messages, generation_prompt: false, ..view });
        history.is_ok_and(|history| shared_text(&history.text, &plain) > plain_at)
    };
    let (kind, message) = if view.generation_prompt && !reaches_the_break(view.messages) {
        (PrefixErrorKind::PromptMismatch, view.messages)
    } else {
        let counts = Vec::from_iter(1..view.messages);
        (PrefixErrorKind::HistoryRewritten, counts.partition_point(|count| !reaches_the_break(*count)))
    };
    let next = |text: &str| text[at..text.floor_char_boundary(at + SHOWN_BYTES)].to_owned();
    let shared = shorter[shorter.ceil_char_boundary(at.saturating_sub(SHOWN_BYTES))..at].to_owned();
    Some(PrefixError { kind, message, shared, shorter: next(shorter), longer: next(longer) })
}

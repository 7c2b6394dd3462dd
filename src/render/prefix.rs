//! Whether one rendering of a conversation is the start of a longer one.

use super::conversation::{Conversation, View};
use super::encoder::{Encoder, Treatment};
use super::tokens::{shared_length, shared_text};
use super::{Cause, Encoded, Error, Renderer, vetting};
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

/// How a prompt lies in the full sequence, in tokens. One that does not render is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct PromptPrefix {
    pub length: usize,
    /// How much of it starts the full sequence.
    pub shared: usize,
}

impl Renderer {
    /// The request's tokens, and how the prompt of its last message lies in them.
    pub(crate) fn encode_with_prompt(
        &self,
        request: &Request,
        treatment: Treatment<'_>,
    ) -> Result<(Encoded, PromptPrefix), Error> {
        let conversation = Conversation::treated(self, request, treatment)?;
        let encoder = Encoder::new(&conversation, treatment)?;
        let whole = encoder.encode_with_masks(conversation.as_asked())?;
        let prompt = match encoder.encode(last_prompt(&conversation), Some(&whole)) {
            Err(error) if error.cause() != Cause::Unsupported => Vec::new(),
            prompt => prompt?.input_ids,
        };
        let fit = PromptPrefix { length: prompt.len(), shared: shared_length(&prompt, &whole.input_ids) };
        Ok((whole, fit))
    }

    /// Why the request's tokens do not start with those of its last message's prompt.
    pub(crate) fn prompt_break(&self, request: &Request) -> Option<PrefixError> {
        let (conversation, escape) = (Conversation::new(self, request).ok()?, self.model_escape().ok()?);
        let encoder = Encoder::new(&conversation, Treatment::text(escape)).ok()?;
        let (whole, view) = (encoder.encode(conversation.as_asked(), None).ok()?, last_prompt(&conversation));
        token_break(&encoder, view, &encoder.encode(view, Some(&whole)).ok()?, &whole)
    }

    /// The same for `text`, which came from `request`, with no tokenizer.
    pub(crate) fn prompt_break_in_text(&self, request: &Request, text: &str) -> Option<PrefixError> {
        let conversation = Conversation::new(self, request).ok()?;
        break_of(&conversation, last_prompt(&conversation), text)
    }

    /// The first finished assistant turn that reads differently in `text`, which came from `request`.
    pub(crate) fn history_rewrite(&self, request: &Request, text: &str) -> Option<PrefixError> {
        let is_finished_turn = |count: &usize| vetting::is_assistant(&request.messages[count - 1]);
        let mut views = (1..request.messages.len()).filter(is_finished_turn).map(View::finished).peekable();
        views.peek()?;
        let conversation = Conversation::new(self, request).ok()?;
        views.find_map(|view| break_of(&conversation, view, text))
    }
}

fn last_prompt(conversation: &Conversation<'_>) -> View {
    conversation.as_asked().prompt_of(conversation.messages.len() - 1)
}

/// Where the tokens of `longer` stop following those of `shorter`, which encodes `view`.
pub(super) fn token_break(
    encoder: &Encoder<'_>,
    view: View,
    shorter: &Encoded,
    longer: &Encoded,
) -> Option<PrefixError> {
    if longer.input_ids.starts_with(&shorter.input_ids) {
        return None;
    }
    let plain = encoder.conversation.render(view).map(|rendered| rendered.text).unwrap_or_default();
    text_break(encoder.conversation, view, &plain, &shorter.rendered.text, &longer.rendered.text).or_else(
        || {
            let shared = shared_length(&shorter.input_ids, &longer.input_ids);
            let token = |ids: &[u32]| encoder.tokenizer.decode(ids.get(shared..=shared).unwrap_or_default());
            Some(PrefixError {
                kind: PrefixErrorKind::BoundaryMerge,
                message: view.messages,
                shared: encoder
                    .tokenizer
                    .decode(&longer.input_ids[shared.saturating_sub(SHOWN_TOKENS)..shared]),
                shorter: token(&shorter.input_ids),
                longer: token(&longer.input_ids),
            })
        },
    )
}

/// Where `longer` stops following the text of `view`.
fn break_of(conversation: &Conversation<'_>, view: View, longer: &str) -> Option<PrefixError> {
    let shorter = conversation.render(view).ok()?.text;
    text_break(conversation, view, &shorter, &shorter, longer)
}

/// Where `longer` stops following `shorter`, which is `plain`, the text of `view`, with any media expanded.
fn text_break(
    conversation: &Conversation<'_>,
    view: View,
    plain: &str,
    shorter: &str,
    longer: &str,
) -> Option<PrefixError> {
    let at = shared_text(shorter, longer);
    if at == shorter.len() {
        return None;
    }
    // Media placeholders may have moved the text, so the place is counted from its end.
    let plain_at = plain.len().saturating_sub(shorter.len() - at);
    let reaches_the_break = |messages| {
        let history = conversation.render(View { messages, generation_prompt: false, ..view });
        history.is_ok_and(|history| shared_text(&history.text, plain) > plain_at)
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

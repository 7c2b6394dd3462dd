//! Media in rows: placeholders are expanded in the text, and then found among the ids.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use serde_json::Value as Json;

use super::conversation::{Conversation, View};
use super::{Cause, Error, Rendered, Renderer, Row};
use crate::chat::Request;
pub(super) use crate::media::Processor;
use crate::media::{Features, Media, MediaError, MediaItem, as_processors_see};

/// The media of one sequence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attached {
    media: Media,
    pub token_types: Vec<u8>,
}

impl Attached {
    /// Finds the media's tokens, which must be as many as its features.
    pub(super) fn locate(self, conversation: &Conversation<'_>, ids: &[u32]) -> Result<Self, Error> {
        Ok(Self { token_types: self.media.token_types(conversation.renderer.model(), ids)?, ..self })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.media.is_empty()
    }

    pub(super) fn append(&mut self, other: Self) {
        self.media = self.media.followed_by(&other.media);
        self.token_types.extend(other.token_types);
    }

    pub fn features(&self) -> Result<Features, Error> {
        Ok(self.media.features()?)
    }
}

impl Row {
    /// The row's images, videos and sounds in order; for a pair, those of both sides.
    pub fn media(&self) -> &[MediaItem] {
        self.media.as_ref().map_or(&[], |attached| attached.media.items())
    }

    /// Decodes the row's media into the tensors that the model takes. Until now only the headers of
    /// the files have been read.
    pub fn features(&self) -> Result<Features, Error> {
        self.media.as_ref().map_or_else(|| Ok(Features::default()), Attached::features)
    }
}

/// Fails unless the model takes all of the request's media, whole.
pub(super) fn check(
    renderer: &Renderer,
    request: &Request,
    root: Option<&Path>,
    allow: &[Cause],
) -> Result<(), Error> {
    let media = renderer.processor.attach(
        renderer.model(),
        &request.messages,
        &request.chat_template_kwargs,
        root,
    )?;
    match media.items().iter().find(|item| item.is_cut_short()) {
        Some(item) if !allow.contains(&Cause::MediaTruncated) => Err(Error::rejected(
            Cause::MediaTruncated,
            format!(
                "the {} in messages[{}] is too long: the processor drops its end",
                item.kind(),
                item.message()
            ),
        )),
        _ => Ok(()),
    }
}

pub(super) fn respell(messages: &mut Cow<'_, [Json]>) {
    if let Cow::Owned(respelt) = as_processors_see(messages) {
        *messages = respelt.into();
    }
}

/// Expands the placeholders in the text, and moves its spans and escaped tokens along.
pub(super) fn expand(
    conversation: &Conversation<'_>,
    view: View,
    root: Option<&Path>,
    rendered: &mut Rendered,
    escaped: &mut [Range<usize>],
) -> Result<Attached, Error> {
    let Conversation { renderer, request, messages, .. } = conversation;
    let shown = &messages[..view.messages];
    let media = renderer.processor.attach(renderer.model(), shown, &request.chat_template_kwargs, root)?;
    let expanded = media.expand(&rendered.text, escaped)?;
    for range in rendered.spans.iter_mut().flatten().chain(escaped) {
        *range = expanded.moved(range.clone());
    }
    rendered.text = expanded.text;
    Ok(Attached { media, token_types: Vec::new() })
}

impl From<MediaError> for Error {
    fn from(error: MediaError) -> Self {
        match error {
            MediaError::Input(message) => Self::rejected(Cause::BadMedia, message),
            MediaError::Dropped(message) => Self::rejected(Cause::MediaDropped, message),
            MediaError::Unsupported(message) => Self::Unsupported(message),
            MediaError::Model(error) => error.into(),
        }
    }
}

//! Takes the place of `media.rs` in a build without the `media` feature, and refuses all media.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use serde_json::Value as Json;

use super::conversation::{Conversation, View};
use super::{Cause, Error, Rendered, Renderer};
use crate::chat::Request;

#[derive(Debug, Default)]
pub(super) struct Processor {}

#[derive(Clone, Debug, Default)]
pub(crate) struct Attached {
    pub token_types: Vec<u8>,
}

impl Attached {
    pub(super) fn locate(self, _: &Conversation<'_>, _: &[u32]) -> Result<Self, Error> {
        Err(refusal())
    }

    pub(super) fn is_empty(&self) -> bool {
        true
    }

    pub(super) fn append(&mut self, other: Self) {
        self.token_types.extend(other.token_types);
    }
}

pub(super) fn check(_: &Renderer, _: &Request, _: Option<&Path>, _: &[Cause]) -> Result<(), Error> {
    Err(refusal())
}

pub(super) fn respell(_: &mut Cow<'_, [Json]>) {}

pub(super) fn expand(
    _: &Conversation<'_>,
    _: View,
    _: Option<&Path>,
    _: &mut Rendered,
    _: &mut [Range<usize>],
) -> Result<Attached, Error> {
    Err(refusal())
}

fn refusal() -> Error {
    Error::Unsupported("images, video and audio need chatparity's `media` feature".into())
}

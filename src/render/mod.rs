//! From a request to text, token ids, masks and labels.
//!
//! A `Conversation` converts a request once and renders any prefix of it. An `Encoder` takes such a
//! text through escaping and media expansion to tokens. A `Labeller` compares the tokens of prefixes to
//! tell which are trained, and has each row checked for losses.

mod cause;
pub(crate) mod content_format;
mod context;
mod continuation;
mod conversation;
mod encoder;
mod error;
mod escape;
mod evidence;
mod fields;
mod guard;
mod labels;
mod loss;
mod marks;
mod mask;
#[cfg_attr(not(feature = "media"), path = "no_media.rs")]
mod media;
mod prefix;
mod probe;
mod renderer;
mod row;
mod spelling;
mod templates;
#[cfg(test)]
mod tests;
mod tokens;
mod training;
mod vetting;
mod wording;

pub use cause::Cause;
pub(crate) use context::{REASONING_FIELDS, reasoning};
pub(crate) use conversation::Part;
pub use encoder::Encoded;
pub(crate) use encoder::Treatment;
pub use error::Error;
pub(crate) use loss::Loss;
pub(crate) use media::Attached;
pub(crate) use prefix::PromptPrefix;
pub use prefix::{PrefixError, PrefixErrorKind};
pub use renderer::{Rendered, Renderer};
pub use row::{IGNORE_INDEX, Row, RowOptions, Supervised};
pub(crate) use tokens::{shared_length, shared_text};
pub(crate) use vetting::has_media;

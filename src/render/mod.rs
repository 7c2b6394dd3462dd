//! From a request to text, token ids, masks and labels.

pub(crate) mod content_format;
mod context;
mod continuation;
mod error;
mod mask;
mod renderer;

pub use error::Error;
pub use renderer::{Encoded, Rendered, Renderer};

//! Conversations, and the formats that users bring them in.

mod invisible;
mod options;
mod request;
mod sample;

pub(crate) use invisible::is_invisible;
pub use options::{Escape, LabelPolicy};
pub use request::{ContentFormat, Continuation, Request};
pub use sample::Sample;

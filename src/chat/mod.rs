//! Conversations, and the formats that users bring them in.

pub(crate) mod clock;
#[cfg(feature = "harness")]
pub(crate) mod dataset;
mod invisible;
mod members;
mod options;
mod request;
mod sample;
mod shapes;

pub(crate) use invisible::is_invisible;
pub(crate) use members::member;
pub use options::{Escape, LabelPolicy};
pub use request::{ContentFormat, Continuation, Request};
pub use sample::Sample;
pub use shapes::{Conversion, Nulls, SampleError, SampleFault};

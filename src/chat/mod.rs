//! Conversations, and the formats that users bring them in.

pub(crate) mod clock;
#[cfg(feature = "harness")]
pub(crate) mod dataset;
mod invisible;
mod options;
mod request;
mod sample;
mod shapes;

pub(crate) use invisible::is_invisible;
pub use options::{Escape, LabelPolicy};
pub use request::{ContentFormat, Continuation, Request};
pub use sample::Sample;
pub use shapes::{Conversion, Nulls, SampleError, SampleFault};

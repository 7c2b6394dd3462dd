//! From a request to text, token ids, masks and labels.

mod cause;
pub(crate) mod content_format;
mod context;
mod continuation;
mod error;
mod labels;
mod mask;
mod prefix;
mod renderer;
mod row;

pub use cause::Cause;
pub use error::Error;
pub(crate) use prefix::PromptFit;
pub use prefix::{PrefixError, PrefixErrorKind};
pub use renderer::{Encoded, Rendered, Renderer};
pub use row::{IGNORE_INDEX, Row, RowOptions, Supervised};

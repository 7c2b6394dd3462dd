//! Transformers' Jinja dialect, on MiniJinja.

mod coverage;
mod error;
#[cfg(feature = "harness")]
mod stock;
mod template;

pub(crate) use coverage::{Branch, Coverage};
pub use error::{TemplateError, TemplateErrorKind};
pub(crate) use template::{Context, Dialect, Output, Template, Value};

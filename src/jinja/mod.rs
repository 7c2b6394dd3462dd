//! Transformers' Jinja dialect, on MiniJinja's parser and virtual machine.
//!
//! A source passes through [`syntax`] to MiniJinja's parser, and through [`lower`] to instructions for
//! its machine. Those call the [`runtime`], which rests on [`builtins`] and on [`python`]'s values.
//! All of them pay the [`budget`]. With [`replay`], the prefixes of a conversation share their work.

mod budget;
mod builtins;
mod context;
mod coverage;
mod error;
mod exact;
mod lower;
mod program;
mod python;
mod replay;
mod runtime;
#[cfg(feature = "harness")]
mod stock;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use context::Context;
pub(crate) use coverage::{Branch, Coverage};
pub use error::{TemplateError, TemplateErrorKind};
pub(crate) use python::characters::is_space as is_python_space;
pub(crate) use replay::Passes;
pub(crate) use template::{Dialect, Output, Template};
pub(crate) use value::Value;

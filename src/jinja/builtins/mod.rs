//! The filters, tests and global functions of Transformers' environment. MiniJinja's own are never
//! used: some differ, and some do not exist in Jinja2.

mod filters;
mod generators;
mod globals;
mod html;
mod ordering;
mod predicates;
mod pretty;
mod prose;
mod wrap;

pub(super) use filters::{encoded_length, filter, needs_context};
pub(super) use globals::{GLOBALS, Variables};
pub(super) use predicates::{Test, test};

//! The filters, tests and global functions of Transformers' environment. MiniJinja's own are never
//! used: some differ, and some do not exist in Jinja2.

mod filters;
mod generators;
mod globals;
mod ordering;
mod predicates;
mod prose;
mod wrap;

pub(super) use filters::{filter, needs_context};
pub(super) use globals::{GLOBALS, Variables};
pub(super) use predicates::{Test, test};

//! Running each pass of a loop once, however many prefixes of a conversation are rendered.
//!
//! A pass of a top-level loop depends on its item, and on what it reads from outside: `loop`, the
//! template's top-level variables and the request's. All that it leaves behind is its text, and what
//! it assigns to top-level namespaces. So a second lowering turns each of those reads and assignments
//! into an [`Access`], and [`Passes`] notes them in order. When an item comes again and the same reads
//! give the same values, the pass would take the same path, and its text is copied instead.
//!
//! Nothing is assumed of a template. One that rewrites history does so by reading something that has
//! changed, and then its pass is run again.

mod access;
mod passes;
mod paths;
mod seen;
#[cfg(test)]
mod tests;

pub(super) use access::{Access, Accesses, Reading};
pub(crate) use passes::Passes;
pub(super) use passes::Step;

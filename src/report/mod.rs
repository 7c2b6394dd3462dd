//! Turns the jobs' results into what people and programs read.
//!
//! Terminal reports are strings with ANSI styles, which the command line strips where they do not
//! belong. JUnit, GitHub and HTML reports are all made from a [`Digest`].

pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod coverage;
pub(crate) mod diff;
mod digest;
pub(crate) mod encode;
mod example;
pub(crate) mod fuzz;
pub(crate) mod github;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod record;
pub(crate) mod render;
pub(crate) mod scoreboard;
pub(crate) mod sides;
pub(crate) mod style;
pub(crate) mod text_diff;
pub(crate) mod visible;
pub(crate) mod words;

pub(crate) use digest::{Digest, Entry, Listing, Outcome};

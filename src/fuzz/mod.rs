//! Searches for a request on which two engines disagree, and shrinks it into a case.

mod case;
mod outcome;
mod search;
mod yaml;

pub(crate) use case::Case;
pub(crate) use outcome::{Disagreement, ModelOutcome, Reasons, Tally};
pub(crate) use search::{Budget, Fuzzer};

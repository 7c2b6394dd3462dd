//! Turns the jobs' results into what people and programs read.

pub(crate) mod audit;
pub(crate) mod diff;
pub(crate) mod encode;
pub(crate) mod fuzz;
pub(crate) mod scoreboard;
pub(crate) mod visible;

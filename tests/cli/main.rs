//! The binary, run as users run it.

#![allow(clippy::unwrap_used)]

mod audit;
mod diff;
mod encode;
mod engines;
mod fuzz;
mod gate;
mod limits;
mod manual;
mod media;
mod models;
mod project;
mod record;
mod render;
mod reports;
mod support;

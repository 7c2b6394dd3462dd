//! Cases, the trials that they expand to, goldens and accepted differences.

mod accepted;
mod case;
mod filter;
mod golden;
mod models;
mod plan;
mod problem;
mod project;
mod snapshots;
mod standard;
mod stored;
mod topic;
mod trial;
pub(crate) mod yaml;

pub(crate) use accepted::{Acceptance, Accepted};
pub(crate) use filter::{Filter, matches};
pub(crate) use golden::{Golden, GoldenFile, Subject};
pub(crate) use models::{ModelEntry, ModelSpec};
pub(crate) use plan::{Plan, by_topic};
pub(crate) use problem::{Place, Problem, Problems};
pub(crate) use project::{Suite, SuiteError, under};
pub(crate) use snapshots::Snapshots;
pub(crate) use standard::{standard_trials, start_project};
pub(crate) use topic::{Topic, misspelt_key};
pub(crate) use trial::{PINNED_CLOCK, Trial, Variant};

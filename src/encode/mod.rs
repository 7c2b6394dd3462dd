//! Turns a data set into labelled training rows.

mod encoder;
mod error;
mod features;
mod job;
mod ordered;
mod output;
mod shard;
mod summary;

pub(crate) use error::{EncodeError, Rejection};
pub(crate) use job::Job;
pub(crate) use shard::Shard;
pub(crate) use summary::Summary;

#![doc = include_str!("../docs/library.md")]
// Without a feature, the parts that only it uses are left idle.
#![cfg_attr(
    not(all(feature = "cli", feature = "media", feature = "parquet")),
    allow(dead_code, unused_imports)
)]

// Each module uses only the ones listed above it.
mod files;

mod chat;

mod jinja;

mod model;

#[cfg(feature = "media")]
mod media;

mod render;

#[cfg(feature = "harness")]
mod engine;

#[cfg(feature = "harness")]
mod reference;

#[cfg(feature = "harness")]
mod suite;

#[cfg(feature = "harness")]
mod generate;

#[cfg(feature = "harness")]
mod audit;

#[cfg(feature = "harness")]
mod check;

#[cfg(feature = "harness")]
mod diff;

#[cfg(feature = "harness")]
mod encode;

#[cfg(feature = "harness")]
mod fuzz;

#[cfg(feature = "harness")]
mod record;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use chat::{
    ContentFormat, Continuation, Conversion, Escape, LabelPolicy, Nulls, Request, Sample, SampleError,
    SampleFault,
};
pub use jinja::{TemplateError, TemplateErrorKind};
#[cfg(feature = "media")]
pub use media::{Features, MediaError, MediaItem, MediaKind, Tensor};
pub use model::{Model, ModelError, ModelErrorKind};
pub use render::{
    Cause, Encoded, Error, IGNORE_INDEX, PrefixError, PrefixErrorKind, Rendered, Renderer, Row, RowOptions,
    Supervised,
};

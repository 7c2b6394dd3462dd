//! What spoils one row, and what spoils the run.

use serde_json::{Value, json};

use crate::chat::dataset::Place;
use crate::chat::{SampleError, SampleFault};
use crate::files::FileError;
use crate::jinja::TemplateErrorKind;
use crate::model::ModelError;
use crate::render::{self, Cause};

/// The job cannot be done, and no row is to blame.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EncodeError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Render(render::Error),
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// A row of the data that gives no output.
#[derive(Debug)]
pub(crate) struct Rejection {
    pub place: Place,
    pub reason: Reason,
}

impl Rejection {
    pub fn to_json(&self) -> Value {
        let Self { place, reason } = self;
        json!({
            "row": place.row,
            "file": place.file.to_string_lossy(),
            "line": place.line,
            "cause": reason.cause,
            "message": reason.message,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Reason {
    pub cause: &'static str,
    pub message: String,
    /// Whether `--allow` takes the cause.
    pub is_allowable: bool,
}

/// Why one row of the data was not encoded.
pub(super) enum Failure {
    Row(Reason),
    Job(EncodeError),
}

impl From<SampleError> for Failure {
    fn from(SampleError { cause, message }: SampleError) -> Self {
        let is_allowable = SampleFault::ALLOWABLE.contains(&cause);
        Self::Row(Reason { cause: cause.name(), message, is_allowable })
    }
}

impl From<render::Error> for Failure {
    fn from(error: render::Error) -> Self {
        let cause = error.cause();
        let is_syntax = matches!(&error, render::Error::Template(it) if it.kind == TemplateErrorKind::Syntax);
        // These would fail every row alike.
        if is_syntax || cause == Cause::ModelError {
            return Self::Job(EncodeError::Render(error));
        }
        let is_allowable = Cause::ALLOWABLE.contains(&cause);
        Self::Row(Reason { cause: cause.name(), message: error.to_string(), is_allowable })
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::Job(error.into())
    }
}

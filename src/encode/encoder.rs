//! What a worker does with a batch: parse, convert, label, and put the rows into their final bytes.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::error::Failure;
use super::features::FeatureFolder;
use super::ordered::Backlog;
use super::output::{Chunk, Destination, OutputRow};
use super::{EncodeError, Job, Rejection, Summary};
use crate::chat::dataset::Record;
use crate::chat::{ContentFormat, Conversion, Sample};
use crate::files::FileError;
use crate::render::{self, Cause, Renderer, Row};

/// The most input whose rows are in memory together, which idle threads help with. Per-turn rows
/// grow with the square of a conversation's length, so long ones are taken singly.
const RECORDS_AT_ONCE: usize = 64;
const BYTES_AT_ONCE: usize = 1 << 17;

/// Hears, from any thread, how many more bytes of the data have been dealt with.
pub(crate) type Progress<'a> = &'a (dyn Fn(u64) + Sync);

#[derive(Default)]
pub(super) struct Batch {
    pub records: Vec<Record>,
    /// Why no more can be read. A rejection before it that stops the run is reported instead.
    pub error: Option<FileError>,
}

pub(super) struct Encoded {
    pub chunk: Chunk,
    /// Each with the row as it was given.
    pub rejected: Vec<(Rejection, Value)>,
    pub summary: Summary,
}

/// What the threads share.
pub(super) struct Encoder<'a> {
    job: &'a Job,
    renderer: &'a Renderer,
    destination: &'a Destination,
    progress: Progress<'a>,
    pub features: FeatureFolder,
    is_cancelled: AtomicBool,
}

impl<'a> Encoder<'a> {
    pub fn new(
        job: &'a Job,
        renderer: &'a Renderer,
        destination: &'a Destination,
        progress: Progress<'a>,
    ) -> Self {
        let features = FeatureFolder::beside(&destination.path);
        Self { job, renderer, destination, progress, features, is_cancelled: AtomicBool::new(false) }
    }

    /// Cuts short the batches that are under way, whose results will not be used.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn batch(&self, Batch { records, error }: Batch, backlog: &Backlog) -> Result<Encoded, EncodeError> {
        let mut error = error.map(EncodeError::from);
        let (mut summary, mut rejected) = (Summary::default(), Vec::new());
        let largest = records.iter().map(|record| record.size).fold(1, usize::max);
        let outcomes = (records.chunks((BYTES_AT_ONCE / largest).clamp(1, RECORDS_AT_ONCE)))
            .take_while(|_| !self.is_cancelled.load(Ordering::Relaxed))
            .flat_map(|some| {
                let encode = |record| (record, self.record(record));
                if backlog.is_empty() {
                    some.par_iter().map(encode).collect()
                } else {
                    Vec::from_iter(some.iter().map(encode))
                }
            });
        let rows = outcomes.map_while(|(record, outcome)| {
            (self.progress)(record.stored_size);
            summary.samples += 1;
            match outcome {
                Ok((rows, ignored)) => {
                    rows.iter().for_each(|output| summary.count_row(&output.row));
                    ignored.into_iter().for_each(|(key, _)| summary.count_ignored(key, 1));
                    Some(rows)
                }
                Err(Failure::Row(reason)) => {
                    *summary.rejects.entry(reason.cause).or_default() += 1;
                    rejected.push((Rejection { place: record.place.clone(), reason }, record.original()));
                    if self.job.rejects.is_some() {
                        return Some(Vec::new());
                    }
                    error = None;
                    None
                }
                Err(Failure::Job(cause)) => {
                    error = Some(cause);
                    None
                }
            }
        });
        let chunk = self.destination.chunk(rows.flatten())?;
        error.map_or(Ok(Encoded { chunk, rejected, summary }), Err)
    }

    /// The rows that one row of the data gives, and its members that were not used.
    fn record(&self, record: &Record) -> Result<(Vec<OutputRow>, Map<String, Value>), Failure> {
        let (sample, ignored) = self.sample(record, &self.job.conversion)?;
        let rows = self.rows(&sample).or_else(|error| self.respelt(record, &sample, &error).ok_or(error))?;
        let output = |row: Row| {
            let features = if self.job.features { self.features.store(&row)? } else { Vec::new() };
            Ok(OutputRow { source: record.place.row, features, row })
        };
        Ok((rows.into_iter().map(output).collect::<Result<_, Failure>>()?, ignored))
    }

    /// Some templates take only a string for arguments, or only wrapped tools.
    fn respelt(&self, record: &Record, refused: &Sample, why: &render::Error) -> Option<Vec<Row>> {
        if why.is_runaway()
            || !matches!(why.cause(), Cause::TemplateError | Cause::ToolsDropped | Cause::ToolCallDropped)
        {
            return None;
        }
        self.job.conversion.respellings().iter().find_map(|conversion| {
            let (sample, _) = self.sample(record, conversion).ok()?;
            (sample != *refused).then(|| self.rows(&sample).ok())?
        })
    }

    fn rows(&self, sample: &Sample) -> Result<Vec<Row>, render::Error> {
        self.renderer.rows_without_text(sample, &self.job.rows)
    }

    fn sample(
        &self,
        record: &Record,
        conversion: &Conversion,
    ) -> Result<(Sample, Map<String, Value>), Failure> {
        let (mut sample, ignored) = record.sample(conversion)?;
        let request = &mut sample.request;
        request.content_format = Some(ContentFormat::Auto);
        request.now = Some(self.job.now);
        for (name, value) in &self.job.kwargs {
            request.chat_template_kwargs.entry(name).or_insert_with(|| value.clone());
        }
        Ok((sample, ignored))
    }
}

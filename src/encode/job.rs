//! The run: batches of rows are read in turn, encoded on all threads, and written in order.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::civil::DateTime;
use rayon::prelude::*;
use serde_json::{Map, Value};

use super::error::Failure;
#[cfg(feature = "media")]
use super::features::FeatureFolder;
use super::output::{self, Chunk, Destination, OutputRow, RejectsFile, RowsFile};
use super::{EncodeError, Rejection, Shard, Summary, ordered};
use crate::chat::dataset::{Dataset, Record};
use crate::chat::{ContentFormat, Conversion};
use crate::files::FileError;
use crate::render::{Renderer, Row, RowOptions};

/// The input that makes one batch, and so one row group of Parquet.
const BATCH_BYTES: usize = 1 << 20;

/// The rows of a batch that are in memory together. Idle threads help with these.
const ROWS_AT_ONCE: usize = 64;

/// Templates recurse, so workers get the stack that a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What to encode, how, and where to.
pub(crate) struct Job {
    pub data: Vec<PathBuf>,
    pub output: PathBuf,
    /// Takes the rejected rows. Without it the first of them stops the run.
    pub rejects: Option<PathBuf>,
    pub shard: Shard,
    /// `None` uses every core.
    pub threads: Option<NonZeroUsize>,
    pub conversion: Conversion,
    pub rows: RowOptions,
    /// Template variables for the rows that do not set them.
    pub kwargs: Map<String, Value>,
    /// One time for all rows, so that a date in the prompt does not change at midnight.
    pub now: DateTime,
    /// Whether to compute and store the tensors of media.
    pub features: bool,
}

/// Rows of the data, and how much of the files was read to get them.
struct Batch {
    records: Vec<Result<Record, FileError>>,
    bytes_read: u64,
}

/// What came of a batch.
struct Encoded {
    chunk: Chunk,
    rejected: Vec<(Rejection, Value)>,
    summary: Summary,
    bytes_read: u64,
}

impl Job {
    /// Writes the whole output or, after an error or a rejection that stops the run, none of it.
    ///
    /// `progress` hears the bytes read, the bytes that there are, and the counts so far.
    pub fn run(
        &self,
        renderer: &Renderer,
        mut progress: impl FnMut(u64, Option<u64>, &Summary),
    ) -> Result<Summary, EncodeError> {
        let mut dataset = Dataset::open(&self.data)?;
        let size = dataset.size();
        let (destination, rejects) = output::destinations(&self.output, self.rejects.as_deref(), &self.data)?;
        renderer.model().tokenizer()?;
        let mut rows = RowsFile::create(&destination)?;
        let mut rejects = rejects.map(RejectsFile::create).transpose()?;
        let encoder = Encoder {
            job: self,
            renderer,
            destination: &destination,
            #[cfg(feature = "media")]
            features: FeatureFolder::beside(&destination.path),
            is_cancelled: AtomicBool::new(false),
        };
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;

        let (mut summary, mut bytes_read, mut first_rejection) = (Summary::default(), 0, None);
        let mut write = |encoded: Result<Encoded, EncodeError>| -> Result<bool, EncodeError> {
            let encoded = encoded?;
            summary.add(encoded.summary);
            for (rejection, original) in encoded.rejected {
                if let Some(rejects) = &mut rejects {
                    rejects.append(&rejection, original)?;
                }
                first_rejection.get_or_insert(rejection);
            }
            rows.append(encoded.chunk)?;
            bytes_read += encoded.bytes_read;
            progress(bytes_read, size, &summary);
            Ok(first_rejection.is_none() || rejects.is_some())
        };
        let batches = std::iter::from_fn(|| self.next_batch(&mut dataset));
        let end = ordered::map(
            &pool,
            batches,
            |batch| encoder.batch(batch),
            |encoded| match write(encoded) {
                Ok(true) => ControlFlow::Continue(()),
                stop => {
                    encoder.is_cancelled.store(true, Ordering::Relaxed);
                    ControlFlow::Break(stop)
                }
            },
        );
        let is_whole = end.break_value().transpose()?.is_none();
        if dataset.rows_read() == 0 {
            return Err(EncodeError::Usage("the data has no rows".into()));
        }

        if !is_whole || (summary.rows == 0 && first_rejection.is_some()) {
            summary.stopped_by = first_rejection;
            rejects.map(RejectsFile::commit).transpose()?;
            return Ok(summary);
        }
        // The rows are whole on disk before anything is replaced, and appear after what they name.
        let rows = rows.finish()?;
        rejects.map(RejectsFile::commit).transpose()?;
        #[cfg(feature = "media")]
        {
            summary.feature_files = encoder.features.commit()?;
        }
        rows.commit()?;
        Ok(summary)
    }

    fn next_batch(&self, dataset: &mut Dataset) -> Option<Batch> {
        let mut batch = Batch { records: Vec::new(), bytes_read: 0 };
        let mut size = 0;
        while size < BATCH_BYTES
            && let Some(record) = dataset.next()
        {
            if let Ok(record) = &record {
                batch.bytes_read += record.stored_size;
                if !self.shard.has(record.place.row) {
                    continue;
                }
                size += record.size + size_of::<Record>();
            }
            batch.records.push(record);
        }
        (!batch.records.is_empty()).then_some(batch)
    }
}

/// What the threads share.
struct Encoder<'a> {
    job: &'a Job,
    renderer: &'a Renderer,
    destination: &'a Destination,
    #[cfg(feature = "media")]
    features: FeatureFolder,
    is_cancelled: AtomicBool,
}

impl Encoder<'_> {
    fn batch(&self, Batch { records, bytes_read }: Batch) -> Result<Encoded, EncodeError> {
        // A file's error comes last in its batch, and matters only if the rows before it are good.
        let mut error = None;
        let records: Vec<_> =
            records.into_iter().map_while(|it| it.map_err(|cause| error = Some(cause.into())).ok()).collect();
        let (mut summary, mut rejected) = (Summary::default(), Vec::new());
        let outcomes = (records.chunks(ROWS_AT_ONCE))
            .take_while(|_| !self.is_cancelled.load(Ordering::Relaxed))
            .flat_map(|some| some.par_iter().map(|record| (record, self.record(record))).collect::<Vec<_>>());
        let rows = outcomes.map_while(|(record, outcome)| {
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
                    if self.job.rejects.is_none() {
                        error = None;
                    }
                    self.job.rejects.as_ref().map(|_| Vec::new())
                }
                Err(Failure::Job(cause)) => {
                    error = Some(cause);
                    None
                }
            }
        });
        let chunk = self.destination.chunk(rows.flatten())?;
        error.map_or(Ok(Encoded { chunk, rejected, summary, bytes_read }), Err)
    }

    /// The rows that one row of the data gives, and its members that were not used.
    fn record(&self, record: &Record) -> Result<(Vec<OutputRow>, Map<String, Value>), Failure> {
        let (mut sample, ignored) = record.sample(&self.job.conversion)?;
        let request = &mut sample.request;
        request.content_format = Some(ContentFormat::Auto);
        request.now = Some(self.job.now);
        for (name, value) in &self.job.kwargs {
            request.chat_template_kwargs.entry(name).or_insert_with(|| value.clone());
        }
        let output = |mut row: Row| {
            row.text = String::new();
            Ok(OutputRow { source: record.place.row, features: self.store_features(&row)?, row })
        };
        let rows = self.renderer.rows(&sample, &self.job.rows)?;
        Ok((rows.into_iter().map(output).collect::<Result<_, Failure>>()?, ignored))
    }

    #[cfg(feature = "media")]
    fn store_features(&self, row: &Row) -> Result<Vec<String>, Failure> {
        let items = if self.job.features { row.media() } else { &[] };
        items.iter().map(|item| self.features.store(item)).collect()
    }

    #[cfg(not(feature = "media"))]
    fn store_features(&self, _: &Row) -> Result<Vec<String>, Failure> {
        Ok(Vec::new())
    }
}

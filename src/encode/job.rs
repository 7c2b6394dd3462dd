//! The run: batches of rows are read in turn, encoded on all threads, and written in order.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use jiff::civil::DateTime;
use serde_json::{Map, Value};

use super::encoder::{Batch, Encoded, Encoder, Progress};
use super::output::{self, RejectsFile, RowsFile};
use super::{EncodeError, Rejection, Shard, Summary, ordered};
use crate::chat::Conversion;
use crate::chat::dataset::{Dataset, Record};
use crate::render::{Renderer, RowOptions};

/// The input that makes one batch, and so one row group of Parquet.
const BATCH_BYTES: usize = 1 << 20;

/// Templates recurse, so workers get the stack that a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How to encode a data set, and where to.
pub(crate) struct Job {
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

impl Job {
    /// Writes the whole output or, after an error or a rejection that stops the run, none of it.
    pub fn run(
        &self,
        renderer: &Renderer,
        mut dataset: Dataset,
        progress: Progress<'_>,
    ) -> Result<Summary, EncodeError> {
        let (destination, rejects) =
            output::destinations(&self.output, self.rejects.as_deref(), dataset.paths())?;
        renderer.model().tokenizer()?;
        let mut results = Results {
            rows: RowsFile::create(&destination)?,
            rejects: rejects.map(RejectsFile::create).transpose()?,
            first_rejection: None,
            summary: Summary::default(),
        };
        let encoder = Encoder::new(self, renderer, &destination, progress);
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;

        let batches = std::iter::from_fn(|| self.next_batch(&mut dataset, progress));
        let take = |encoded: Result<_, _>| match encoded.and_then(|encoded| results.add(encoded)) {
            Ok(()) if !results.is_stopped() => ControlFlow::Continue(()),
            outcome => {
                encoder.cancel();
                ControlFlow::Break(outcome)
            }
        };
        ordered::map(&pool, batches, |batch, backlog| encoder.batch(batch, backlog), take)
            .break_value()
            .transpose()?;
        if dataset.rows_read() == 0 {
            return Err(EncodeError::Usage("the data has no rows".into()));
        }
        results.commit(encoder)
    }

    fn next_batch(&self, dataset: &mut Dataset, progress: Progress<'_>) -> Option<Batch> {
        let (mut batch, mut size) = (Batch::default(), 0);
        while size < BATCH_BYTES
            && let Some(record) = dataset.next()
        {
            match record {
                Ok(record) if self.shard.has(record.place.row) => {
                    size += record.size + size_of::<Record>();
                    batch.records.push(record);
                }
                Ok(skipped) => progress(skipped.stored_size),
                Err(error) => batch.error = Some(error),
            }
        }
        (size > 0 || batch.error.is_some()).then_some(batch)
    }
}

/// What the batches so far have given.
struct Results {
    rows: RowsFile,
    rejects: Option<RejectsFile>,
    first_rejection: Option<Rejection>,
    summary: Summary,
}

impl Results {
    fn add(&mut self, Encoded { chunk, rejected, summary }: Encoded) -> Result<(), EncodeError> {
        self.summary.add(summary);
        for (rejection, original) in rejected {
            if let Some(rejects) = &mut self.rejects {
                rejects.append(&rejection, original)?;
            }
            self.first_rejection.get_or_insert(rejection);
        }
        Ok(self.rows.append(chunk)?)
    }

    fn is_stopped(&self) -> bool {
        self.first_rejection.is_some() && self.rejects.is_none()
    }

    fn commit(self, encoder: Encoder<'_>) -> Result<Summary, EncodeError> {
        let has_failed = self.is_stopped() || (self.first_rejection.is_some() && self.summary.rows == 0);
        let Self { rows, rejects, first_rejection, summary } = self;
        if has_failed {
            rejects.map(RejectsFile::commit).transpose()?;
            return Ok(Summary { stopped_by: first_rejection, ..summary });
        }
        // The rows are whole on disk before anything is replaced, and appear after what they name.
        let rows = rows.finish()?;
        rejects.map(RejectsFile::commit).transpose()?;
        let feature_files = encoder.features.commit()?;
        rows.commit()?;
        Ok(Summary { feature_files, ..summary })
    }
}

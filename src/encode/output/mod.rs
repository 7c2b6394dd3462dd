//! The files that a run writes. Each takes its name only once it is whole.

mod jsonl;
#[cfg(feature = "parquet")]
mod parquet;
mod pending;
mod rejects;

use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;

use super::EncodeError;
use crate::chat::dataset::STDIN;
use crate::files::FileError;
use crate::render::Row;
use pending::PendingFile;
pub(super) use rejects::RejectsFile;

/// A batch of long conversations gives far more than it takes. Past this a buffer moves to disk.
const SPOOL_BYTES: usize = 32 << 20;

/// One row of output.
pub(super) struct OutputRow {
    /// The row of the data that it came from.
    pub source: u64,
    pub row: Row,
    /// The files of its media's tensors, in the order of their placeholders.
    pub features: Vec<String>,
}

#[derive(Clone, Copy)]
enum Format {
    JsonLines,
    #[cfg(feature = "parquet")]
    Parquet,
}

/// Where the rows go, and in which format.
pub(super) struct Destination {
    pub path: PathBuf,
    format: Format,
}

/// Some rows in their final bytes, so that the thread that writes has nothing else to do.
pub(super) enum Chunk {
    JsonLines(SpooledTempFile),
    #[cfg(feature = "parquet")]
    Parquet(parquet::RowGroup),
}

/// Checks where the rows and the rejects are to go: never over the data, or over each other.
pub(super) fn destinations(
    rows: &Path,
    rejects: Option<&Path>,
    data: &[PathBuf],
) -> Result<(Destination, Option<PathBuf>), EncodeError> {
    let refuse = |path: &Path, why| EncodeError::Usage(format!("cannot write {}: {why}", path.display()));
    let format = match rows.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("jsonl" | "ndjson") => Format::JsonLines,
        #[cfg(feature = "parquet")]
        Some("parquet") => Format::Parquet,
        #[cfg(not(feature = "parquet"))]
        Some("parquet") => return Err(refuse(rows, "this build lacks the `parquet` feature")),
        _ => return Err(refuse(rows, "the name must end in .jsonl or .parquet")),
    };
    // The shell may have opened one of the files as standard input.
    let data = data.iter().map(|path| if path == STDIN { Path::new("/dev/stdin") } else { path });
    let mut taken: Vec<_> = data.filter_map(|path| fs::canonicalize(path).ok()).collect();
    let mut claim = |given: &Path| {
        let path = pending::resolve(given).map_err(|cause| FileError::writing(given, cause))?;
        if path.exists() && !path.is_file() {
            return Err(refuse(given, "it is not an ordinary file"));
        }
        if taken.contains(&path) {
            return Err(refuse(given, "the run already reads or writes that file"));
        }
        taken.push(path.clone());
        Ok(path)
    };
    Ok((Destination { path: claim(rows)?, format }, rejects.map(claim).transpose()?))
}

impl Destination {
    pub fn chunk(&self, rows: impl Iterator<Item = OutputRow>) -> Result<Chunk, FileError> {
        let spool = || SpooledTempFile::new_in(SPOOL_BYTES, self.path.with_file_name(""));
        match self.format {
            Format::JsonLines => {
                let mut text = spool();
                jsonl::write(rows, &mut text).map(|()| Chunk::JsonLines(text))
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                parquet::RowGroup::new(rows, spool).map(Chunk::Parquet).map_err(io::Error::from)
            }
        }
        .map_err(|cause| FileError::writing(&self.path, cause))
    }
}

/// The file of rows, while it is being written.
pub(super) struct RowsFile {
    file: PendingFile,
    #[cfg(feature = "parquet")]
    footer: Option<parquet::Footer>,
}

impl RowsFile {
    pub fn create(destination: &Destination) -> Result<Self, FileError> {
        #[cfg_attr(not(feature = "parquet"), expect(unused_mut))]
        let mut file = PendingFile::create(destination.path.clone())?;
        #[cfg(feature = "parquet")]
        let footer = match destination.format {
            Format::JsonLines => None,
            Format::Parquet => Some(file.write(parquet::Footer::begin)?),
        };
        Ok(Self {
            file,
            #[cfg(feature = "parquet")]
            footer,
        })
    }

    pub fn append(&mut self, chunk: Chunk) -> Result<(), FileError> {
        self.file.write(|file| match chunk {
            Chunk::JsonLines(text) => unspool(text, file).map(drop),
            #[cfg(feature = "parquet")]
            Chunk::Parquet(group) => self.footer.as_mut().map_or(Ok(()), |footer| footer.append(group, file)),
        })
    }

    /// Puts the last byte on disk. All that is left is for the file to take its name.
    pub fn finish(mut self) -> Result<PendingFile, FileError> {
        #[cfg(feature = "parquet")]
        if let Some(footer) = self.footer {
            self.file.write(|file| Ok(footer.write(file)?))?;
        }
        self.file.sync()?;
        Ok(self.file)
    }
}

fn unspool(mut spool: SpooledTempFile, file: &mut impl Write) -> io::Result<u64> {
    spool.rewind()?;
    io::copy(&mut spool, file)
}

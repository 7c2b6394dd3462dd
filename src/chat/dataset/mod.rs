//! Streams the rows of a data set: JSON Lines, a JSON array or Parquet, from files or stdin.

mod json;
#[cfg(feature = "parquet")]
mod parquet;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Conversion, Sample, SampleError};
use crate::files::FileError;

/// The name that stands for standard input.
pub(crate) const STDIN: &str = "-";

/// The largest row, which leaves room for media in `data:` URLs.
const MAX_ROW_BYTES: usize = 64 << 20;

/// The rows of some files, in order. After an error it yields nothing more.
pub(crate) struct Dataset {
    paths: Vec<PathBuf>,
    files_opened: usize,
    current: Option<OpenFile>,
    size: Option<u64>,
    rows_read: u64,
}

struct OpenFile {
    path: Arc<Path>,
    rows: Rows,
    rows_read: u64,
}

type Rows = Box<dyn Iterator<Item = io::Result<Unparsed>>>;

/// A row as its file's reader gives it.
struct Unparsed {
    body: Body,
    line: Option<u64>,
    size: usize,
    stored_size: u64,
}

enum Body {
    Json(Vec<u8>),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Row),
}

/// One row. It is parsed on demand, so that any thread can do that.
pub(crate) struct Record {
    pub place: Place,
    /// About how many bytes the row has.
    pub size: usize,
    /// About how many of the file's bytes it accounts for.
    pub stored_size: u64,
    body: Body,
}

/// Where a row is.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: Arc<Path>,
    /// From 0, through all the files.
    pub row: u64,
    /// The line on which the row starts, from 1. Parquet has none.
    pub line: Option<u64>,
    row_in_file: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {} ({}", self.row, shown(&self.file).display())?;
        match self.line {
            Some(line) => write!(f, ", line {line})"),
            None if self.row_in_file != self.row => write!(f, ", its row {})", self.row_in_file),
            None => write!(f, ")"),
        }
    }
}

impl Dataset {
    /// Checks that every file is there, so that a slip in the last name does not waste a run.
    pub fn open(paths: &[PathBuf]) -> Result<Self, FileError> {
        let mut size = Some(0);
        for path in paths {
            let file = (path != STDIN).then(|| fs::metadata(path)).transpose();
            let file = file.map_err(|cause| FileError::reading(path, cause))?;
            size = size.zip(file.filter(fs::Metadata::is_file)).map(|(size, file)| size + file.len());
        }
        Ok(Self { paths: paths.into(), files_opened: 0, current: None, size, rows_read: 0 })
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The bytes in all the files, unless one is a stream.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub fn rows_read(&self) -> u64 {
        self.rows_read
    }

    fn read(&mut self) -> Result<Option<Record>, FileError> {
        loop {
            if let Some(file) = &mut self.current
                && let Some(row) = file.rows.next()
            {
                let Unparsed { body, line, size, stored_size } =
                    row.map_err(|cause| FileError::reading(shown(&file.path), cause))?;
                let place =
                    Place { file: file.path.clone(), row: self.rows_read, line, row_in_file: file.rows_read };
                self.rows_read += 1;
                file.rows_read += 1;
                return Ok(Some(Record { place, size, stored_size, body }));
            }
            let Some(path) = self.paths.get(self.files_opened) else { return Ok(None) };
            self.files_opened += 1;
            let rows = rows_of(path).map_err(|cause| FileError::reading(shown(path), cause))?;
            self.current = Some(OpenFile { path: path.as_path().into(), rows, rows_read: 0 });
        }
    }
}

impl Iterator for Dataset {
    type Item = Result<Record, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.read();
        if !matches!(record, Ok(Some(_))) {
            (self.current, self.files_opened) = (None, self.paths.len());
        }
        record.transpose()
    }
}

impl Record {
    pub fn json(&self) -> Result<Value, SampleError> {
        match &self.body {
            Body::Json(text) => json::parse(text, self.place.line.unwrap_or(1)),
            #[cfg(feature = "parquet")]
            Body::Parquet(row) => row.json(),
        }
    }

    /// The sample, whose media are looked for beside the file, and the members that it does not use.
    pub fn sample(&self, conversion: &Conversion) -> Result<(Sample, Map<String, Value>), SampleError> {
        let (mut sample, metadata) = match (&self.body, self.json()?) {
            (Body::Json(_), row) => conversion.sample_and_metadata(row)?,
            // The reader has the schema, so it has already told padding from nulls that are meant.
            #[cfg(feature = "parquet")]
            (Body::Parquet(_), row) => conversion.without_guessing_nulls().sample_and_metadata(row)?,
        };
        sample.media_root = self.place.file.parent().map(Path::to_owned);
        Ok((sample, metadata))
    }

    /// The row as it was given, for a person to mend: its JSON, or else its text.
    pub fn original(&self) -> Value {
        self.json().unwrap_or_else(|_| match &self.body {
            Body::Json(text) => String::from_utf8_lossy(text).into(),
            #[cfg(feature = "parquet")]
            Body::Parquet(_) => Value::Null,
        })
    }
}

/// Tells the format from the first bytes, since names often mislead and stdin has none.
fn rows_of(path: &Path) -> io::Result<Rows> {
    let mut source: Box<dyn Read> =
        if path == STDIN { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic)?;
    let source = Cursor::new(magic.clone()).chain(source);
    match magic[..] {
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1'] => parquet::rows(path, source),
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1'] => Err(invalid("it is Parquet, and this build lacks the `parquet` feature")),
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd] | [b'P', b'K', 3, 4] | [0xfd, b'7', b'z', b'X'] => {
            Err(invalid("it is compressed; unpack it into a pipe, and give `-` as the data"))
        }
        _ => json::rows(source),
    }
}

fn shown(path: &Path) -> &Path {
    if path == STDIN { Path::new("stdin") } else { path }
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

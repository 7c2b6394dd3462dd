//! The pages of one column in one row group.
//!
//! The library's column writer takes a value and two levels for each item of a list, and finds the runs
//! in them one item at a time. That was most of its work, and we know the runs already.

use std::io::Write;

use indexmap::IndexSet;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxBuildHasher;
use tempfile::SpooledTempFile;
use zstd::bulk::Compressor;

use super::levels::{Levels, write_run, write_sized};

/// About as quick as Snappy, for half the bytes. It finds the prefixes that rows share.
pub(super) const ZSTD_LEVEL: i32 = -5;

/// A page is closed at the end of the row that takes it past this.
const PAGE_ENTRIES: usize = 1 << 16;
const PAGE_BYTES: usize = 1 << 20;

/// A column is given either plain values or runs, never both.
pub(super) struct Pages {
    column: ColumnDescPtr,
    data: TrackedWrite<SpooledTempFile>,
    entries_written: usize,
    uncompressed_bytes: usize,
    /// The values that runs have had, in the plain encoding.
    dictionary: IndexSet<Box<[u8]>, FxBuildHasher>,
    /// The page that is open. A run is a place in the dictionary and a count.
    levels: Levels,
    values: Vec<u8>,
    runs: Vec<(usize, usize)>,
}

pub(super) struct Finished {
    /// The page that goes first, if there is one.
    pub dictionary: Vec<u8>,
    pub data: SpooledTempFile,
    /// All but where they lie.
    pub metadata: ColumnChunkMetaData,
}

/// A value in Parquet's plain encoding.
pub(super) trait Plain: Sized {
    fn write_all(values: impl Iterator<Item = Self>, out: &mut Vec<u8>);
}

/// A number, as its little-endian bytes.
impl<const N: usize> Plain for [u8; N] {
    fn write_all(values: impl Iterator<Item = Self>, out: &mut Vec<u8>) {
        out.extend(values.flatten());
    }
}

impl Plain for String {
    fn write_all(values: impl Iterator<Item = Self>, out: &mut Vec<u8>) {
        values.for_each(|text| write_sized(text.as_bytes(), out));
    }
}

impl Pages {
    pub fn new(column: ColumnDescPtr, spool: SpooledTempFile) -> Self {
        Self {
            column,
            data: TrackedWrite::new(spool),
            entries_written: 0,
            uncompressed_bytes: 0,
            dictionary: IndexSet::default(),
            levels: Levels::default(),
            values: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Adds the cell of one row. Outside a list column it has just one item.
    pub fn push<T: Plain>(&mut self, cell: Option<impl ExactSizeIterator<Item = T>>) {
        self.levels.push(cell.as_ref().map(ExactSizeIterator::len), self.column.max_rep_level() > 0);
        cell.into_iter().for_each(|items| T::write_all(items, &mut self.values));
    }

    /// Adds a list of numbers, given as each one and how often it comes in a row.
    pub fn push_runs<const N: usize>(&mut self, runs: impl Iterator<Item = ([u8; N], usize)>) {
        let mut length = 0;
        for (value, count) in runs {
            let known = self.dictionary.get_index_of(value.as_slice());
            self.runs.push((known.unwrap_or_else(|| self.dictionary.insert_full(value.into()).0), count));
            length += count;
        }
        self.levels.push(Some(length), true);
    }

    pub fn close_page_if_full(&mut self, compressor: &mut Compressor) -> Result<()> {
        let is_full = self.levels.entries >= PAGE_ENTRIES || self.values.len() >= PAGE_BYTES;
        if is_full { self.close_page(compressor) } else { Ok(()) }
    }

    fn encoding(&self) -> Encoding {
        if self.dictionary.is_empty() { Encoding::PLAIN } else { Encoding::RLE_DICTIONARY }
    }

    fn close_page(&mut self, compressor: &mut Compressor) -> Result<()> {
        let (levels, mut plain) = (std::mem::take(&mut self.levels), Vec::new());
        levels.write(&mut plain);
        plain.append(&mut self.values);
        if let Some(highest) = self.dictionary.len().checked_ilog2() {
            plain.push(highest as u8 + 1);
            self.runs.drain(..).for_each(|(place, count)| write_run(place, count, highest + 1, &mut plain));
        }
        let page = Page::DataPage {
            buf: compressor.compress(&plain)?.into(),
            num_values: levels.entries.try_into()?,
            encoding: self.encoding(),
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.entries_written += levels.entries;
        self.uncompressed_bytes += write_page(page, &plain, &mut self.data)?;
        Ok(())
    }

    pub fn finish(mut self, compressor: &mut Compressor) -> Result<Finished> {
        if self.levels.entries > 0 {
            self.close_page(compressor)?;
        }
        let mut dictionary = TrackedWrite::new(Vec::new());
        if !self.dictionary.is_empty() {
            let plain = Vec::from_iter(self.dictionary.iter().flatten().copied());
            let page = Page::DictionaryPage {
                buf: compressor.compress(&plain)?.into(),
                num_values: self.dictionary.len().try_into()?,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            };
            self.uncompressed_bytes += write_page(page, &plain, &mut dictionary)?;
        }
        let metadata = ColumnChunkMetaData::builder(self.column.clone())
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, self.encoding()])
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_num_values(self.entries_written.try_into()?)
            .set_total_compressed_size((dictionary.bytes_written() + self.data.bytes_written()).try_into()?)
            .set_total_uncompressed_size(self.uncompressed_bytes.try_into()?)
            .build()?;
        Ok(Finished { dictionary: dictionary.into_inner()?, data: self.data.into_inner()?, metadata })
    }
}

/// Returns how long it is with its header, once uncompressed.
fn write_page(page: Page, plain: &[u8], sink: &mut TrackedWrite<impl Write + Send>) -> Result<usize> {
    Ok(SerializedPageWriter::new(sink).write_page(CompressedPage::new(page, plain.len()))?.uncompressed_size)
}

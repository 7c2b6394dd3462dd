//! The pages of one column in one row group.
//!
//! Parquet gives each item of a list two levels, which the library's column writer takes and encodes
//! one by one. For lists as long as ours that was most of its work, so they are written here as runs.

use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use tempfile::SpooledTempFile;
use zstd::bulk::Compressor;

/// About as quick as Snappy, for half the bytes. The runs, and the prefixes that rows share, compress
/// so well that a dictionary would only cost a hash a value.
pub(super) const ZSTD_LEVEL: i32 = -5;

/// A page is closed at the end of the row that takes its values past this.
const PAGE_BYTES: usize = 1 << 17;

/// Definition levels: how much of the way down to a value is there.
const NULL: u8 = 0;
const SINGLE_OR_EMPTY_LIST: u8 = 1;
const LIST_ITEM: u8 = 3;

pub(super) struct Pages {
    column: ColumnDescPtr,
    written: TrackedWrite<SpooledTempFile>,
    entries_written: usize,
    uncompressed_bytes: usize,
    /// The page that is open. Each item and each null is an entry.
    entries: usize,
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
    values: Vec<u8>,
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
            written: TrackedWrite::new(spool),
            entries_written: 0,
            uncompressed_bytes: 0,
            entries: 0,
            repetitions: Vec::new(),
            definitions: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Adds the cell of one row. Outside a list column it has just one item.
    pub fn push<T: Plain>(&mut self, cell: Option<impl ExactSizeIterator<Item = T>>) {
        let is_list = self.column.max_rep_level() > 0;
        let (definition, entries) = match cell.as_ref().map(ExactSizeIterator::len) {
            None => (NULL, 1),
            Some(length @ 1..) if is_list => (LIST_ITEM, length),
            Some(_) => (SINGLE_OR_EMPTY_LIST, 1),
        };
        self.entries += entries;
        write_run(definition, entries, &mut self.definitions);
        if is_list {
            // Repetition 0 starts a row, and 1 goes on with it.
            write_run(0, 1, &mut self.repetitions);
            write_run(1, entries - 1, &mut self.repetitions);
        }
        cell.into_iter().for_each(|items| T::write_all(items, &mut self.values));
    }

    pub fn is_page_full(&self) -> bool {
        self.values.len() >= PAGE_BYTES
    }

    pub fn close_page(&mut self, compressor: &mut Compressor) -> Result<()> {
        let mut plain =
            Vec::with_capacity(8 + self.repetitions.len() + self.definitions.len() + self.values.len());
        for levels in [&mut self.repetitions, &mut self.definitions].into_iter().filter(|it| !it.is_empty()) {
            write_sized(&std::mem::take(levels), &mut plain);
        }
        plain.append(&mut self.values);
        let page = Page::DataPage {
            buf: compressor.compress(&plain)?.into(),
            num_values: self.entries.try_into()?,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let sizes = SerializedPageWriter::new(&mut self.written)
            .write_page(CompressedPage::new(page, plain.len()))?;
        self.uncompressed_bytes += sizes.uncompressed_size;
        self.entries_written += std::mem::take(&mut self.entries);
        Ok(())
    }

    pub fn finish(mut self, compressor: &mut Compressor) -> Result<(SpooledTempFile, ColumnChunkMetaData)> {
        if self.entries > 0 {
            self.close_page(compressor)?;
        }
        let metadata = ColumnChunkMetaData::builder(self.column)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_num_values(self.entries_written.try_into()?)
            .set_total_compressed_size(self.written.bytes_written().try_into()?)
            .set_total_uncompressed_size(self.uncompressed_bytes.try_into()?);
        Ok((self.written.into_inner()?, metadata.build()?))
    }
}

fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend((bytes.len() as u32).to_le_bytes());
    out.extend(bytes);
}

/// Twice the count, seven bits at a time, and then the level.
fn write_run(level: u8, count: usize, out: &mut Vec<u8>) {
    let mut header = 2 * count;
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    if count > 0 {
        out.extend([header as u8, level]);
    }
}

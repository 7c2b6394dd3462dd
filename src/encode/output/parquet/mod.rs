//! Rows as Parquet.
//!
//! Workers encode whole row groups, and the footer is put together here instead of by the library's
//! file writer. That wants its schema first, while only the last row tells which columns apply.

mod levels;
mod pages;

use std::io::{self, Write};
use std::iter::once;
use std::sync::Arc;

use parquet::errors::Result;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor};
use tempfile::SpooledTempFile;
use zstd::bulk::Compressor;

use super::{OutputRow, unspool};
use pages::{Finished, Pages, Plain, ZSTD_LEVEL};

const MAGIC: &[u8] = b"PAR1";
const FORMAT_VERSION: &str = "1";

/// The columns that every file has. The others are there if any row has a value in them.
const ALWAYS: usize = 6;
const COLUMNS: [Column; 10] = [
    Column::Single("int64 row"),
    Column::List("input_ids", "int32 element"),
    Column::List("attention_mask", "int32 element"),
    Column::List("labels", "int32 element"),
    Column::List("loss_weights", "double element"),
    Column::List("position_ids", "int32 element"),
    Column::List("token_type_ids", "int32 element"),
    Column::List("mm_token_type_ids", "int32 element"),
    Column::List("features", "binary element (STRING)"),
    Column::Single("binary extra_info (JSON)"),
];

enum Column {
    Single(&'static str),
    List(&'static str, &'static str),
}

fn schema<'a>(columns: impl Iterator<Item = &'a Column>) -> Result<SchemaDescPtr> {
    let field = |column: &Column| match column {
        Column::Single(field) => format!("optional {field};"),
        Column::List(name, item) => {
            format!("optional group {name} (LIST) {{ repeated group list {{ optional {item}; }} }}")
        }
    };
    let message =
        parse_message_type(&format!("message rows {{ {} }}", String::from_iter(columns.map(field))))?;
    Ok(Arc::new(SchemaDescriptor::new(message.into())))
}

/// Some rows in all of [`COLUMNS`], encoded and compressed.
pub(in crate::encode) struct RowGroup {
    rows: i64,
    columns: Vec<Finished>,
    is_used: [bool; COLUMNS.len()],
}

impl RowGroup {
    pub fn new(
        mut rows: impl Iterator<Item = OutputRow>,
        spool: impl Fn() -> SpooledTempFile,
    ) -> Result<Self> {
        let schema = schema(COLUMNS.iter())?;
        let columns = schema.columns().iter().map(|column| Pages::new(column.clone(), spool())).collect();
        let compressor = Compressor::new(ZSTD_LEVEL)?;
        let mut cells = Cells { columns, compressor, next: 0, is_used: Default::default() };
        let count = rows.try_fold(0, |count, row| cells.row(row).map(|()| count + 1))?;
        let Cells { columns, mut compressor, is_used, .. } = cells;
        let columns = columns.into_iter().map(|pages| pages.finish(&mut compressor));
        Ok(Self { rows: count, columns: columns.collect::<Result<_>>()?, is_used })
    }
}

/// Writes each row's cells from left to right.
struct Cells {
    columns: Vec<Pages>,
    compressor: Compressor<'static>,
    next: usize,
    is_used: [bool; COLUMNS.len()],
}

impl Cells {
    fn row(&mut self, OutputRow { source, row, features }: OutputRow) -> Result<()> {
        let small = |values: Vec<u8>| values.into_iter().map(|value| i32::from(value).to_le_bytes());
        self.next = 0;
        self.cell(Some(once(source.to_le_bytes())))?;
        self.cell(Some(row.input_ids.iter().map(|id| id.to_le_bytes())))?;
        self.runs(once((1_i32.to_le_bytes(), row.input_ids.len())))?;
        self.cell(Some(row.labels().iter().map(|label| (*label as i32).to_le_bytes())))?;
        self.runs(row.weight_runs().map(|(weight, count)| (weight.to_le_bytes(), count)))?;
        self.cell(Some(row.position_ids().iter().map(|position| position.to_le_bytes())))?;
        self.cell(row.token_type_ids().map(small))?;
        self.cell(row.mm_token_type_ids().map(small))?;
        self.cell((!features.is_empty()).then(|| features.into_iter()))?;
        self.cell(row.extra_info.map(|info| once(info.to_string())))
    }

    fn cell(&mut self, items: Option<impl ExactSizeIterator<Item: Plain>>) -> Result<()> {
        self.is_used[self.next] |= items.is_some();
        self.columns[self.next].push(items);
        self.end_cell()
    }

    fn runs<const N: usize>(&mut self, runs: impl Iterator<Item = ([u8; N], usize)>) -> Result<()> {
        self.columns[self.next].push_runs(runs);
        self.end_cell()
    }

    fn end_cell(&mut self) -> Result<()> {
        self.next += 1;
        self.columns[self.next - 1].close_page_if_full(&mut self.compressor)
    }
}

/// Where each column of each row group lies in the file.
pub(super) struct Footer {
    position: i64,
    groups: Vec<(i64, Vec<ColumnChunkMetaData>)>,
    is_used: [bool; COLUMNS.len()],
}

impl Footer {
    pub fn begin(file: &mut impl Write) -> io::Result<Self> {
        file.write_all(MAGIC)?;
        let is_used = std::array::from_fn(|column| column < ALWAYS);
        Ok(Self { position: MAGIC.len() as i64, groups: Vec::new(), is_used })
    }

    pub fn append(&mut self, group: RowGroup, file: &mut impl Write) -> io::Result<()> {
        if group.rows == 0 {
            return Ok(());
        }
        let mut placed = Vec::new();
        for (column, Finished { dictionary, data, metadata }) in group.columns.into_iter().enumerate() {
            let metadata = metadata
                .into_builder()
                .set_dictionary_page_offset((!dictionary.is_empty()).then_some(self.position));
            file.write_all(&dictionary)?;
            self.position += dictionary.len() as i64;
            placed.push(metadata.set_data_page_offset(self.position).build()?);
            self.position += unspool(data, file)?.cast_signed();
            self.is_used[column] |= group.is_used[column];
        }
        self.groups.push((group.rows, placed));
        Ok(())
    }

    /// Leaves out the columns that are null throughout. Their few bytes stay in the file, unlisted.
    pub fn write(self, file: &mut impl Write) -> Result<()> {
        fn used<T>(items: impl IntoIterator<Item = T>, is_used: &[bool]) -> impl Iterator<Item = T> {
            items.into_iter().zip(is_used).filter_map(|(item, is_used)| is_used.then_some(item))
        }
        let schema = schema(used(&COLUMNS, &self.is_used))?;
        let rows = self.groups.iter().map(|(rows, _)| rows).sum();
        let describe = |(rows, columns)| {
            let columns: Vec<ColumnChunkMetaData> = used(columns, &self.is_used).collect();
            RowGroupMetaData::builder(schema.clone())
                .set_num_rows(rows)
                .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
                .set_column_metadata(columns)
                .build()
        };
        let groups = self.groups.into_iter().map(describe).collect::<Result<_>>()?;
        let version = vec![KeyValue::new("chatparity.rows.version".into(), FORMAT_VERSION.to_owned())];
        let writer = concat!("chatparity version ", env!("CARGO_PKG_VERSION")).into();
        let about = FileMetaData::new(1, rows, Some(writer), Some(version), schema, None);
        ParquetMetaDataWriter::new(file, &ParquetMetaData::new(about, groups)).finish()
    }
}

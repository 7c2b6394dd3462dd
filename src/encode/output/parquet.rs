//! Rows as Parquet.
//!
//! Workers encode whole row groups, and the footer is put together here instead of by the library's
//! file writer. That wants its schema first, while only the last row tells which columns apply.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::{ColumnWriter, get_column_writer, get_typed_column_writer_mut};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor};
use tempfile::SpooledTempFile;

use super::{OutputRow, unspool};

const MAGIC: &[u8] = b"PAR1";
const FORMAT_VERSION: &str = "1";

/// About as quick as Snappy, for half the bytes.
const ZSTD_LEVEL: i32 = -5;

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

/// Dictionaries and statistics cost a hash and two comparisons a value. The runs, and the prefixes
/// that rows share, compress as well without them.
static PROPERTIES: LazyLock<Arc<WriterProperties>> = LazyLock::new(|| {
    let properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_write_batch_size(1 << 14)
        .set_data_page_size_limit(1 << 18)
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).unwrap_or_default()));
    Arc::new(properties.build())
});

/// Some rows in all of [`COLUMNS`], encoded and compressed.
pub(in crate::encode) struct RowGroup {
    rows: i64,
    columns: Vec<(SpooledTempFile, ColumnChunkMetaData)>,
    is_used: [bool; COLUMNS.len()],
}

impl RowGroup {
    pub fn new(
        mut rows: impl Iterator<Item = OutputRow>,
        spool: impl Fn() -> SpooledTempFile,
    ) -> Result<Self> {
        let mut buffers = COLUMNS.map(|_| TrackedWrite::new(spool()));
        let schema = schema(COLUMNS.iter())?;
        let writers = buffers.iter_mut().zip(schema.columns()).map(|(buffer, column)| {
            get_column_writer(column.clone(), PROPERTIES.clone(), Box::new(SerializedPageWriter::new(buffer)))
        });
        let mut cells = Cells { writers: writers.collect(), ..Cells::default() };
        let count = rows.try_fold(0, |count, row| cells.row(row).map(|()| count + 1))?;
        let is_used = cells.is_used;
        let closed = cells.close()?;
        let columns = buffers.into_iter().zip(closed).map(|(bytes, about)| Ok((bytes.into_inner()?, about)));
        Ok(Self { rows: count, columns: columns.collect::<Result<_>>()?, is_used })
    }
}

/// Writes each row's cells from left to right.
#[derive(Default)]
struct Cells<'a> {
    writers: Vec<ColumnWriter<'a>>,
    column: usize,
    is_used: [bool; COLUMNS.len()],
    /// The levels of the longest list so far, whose start serves any shorter one.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl Cells<'_> {
    fn row(&mut self, OutputRow { source, row, features }: OutputRow) -> Result<()> {
        let ids = |ids: &[u32]| Some(ids.iter().map(|id| id.cast_signed()).collect());
        let small = |values: Vec<u8>| values.into_iter().map(i32::from).collect();
        let text = |text: String| ByteArray::from(text.into_bytes());
        self.column = 0;
        self.single::<Int64Type>(Some(source.cast_signed()))?;
        self.list::<Int32Type>(ids(&row.input_ids))?;
        self.list::<Int32Type>(Some(small(row.attention_mask())))?;
        self.list::<Int32Type>(Some(row.labels().iter().map(|label| *label as i32).collect()))?;
        self.list::<DoubleType>(Some(row.loss_weights()))?;
        self.list::<Int32Type>(ids(&row.position_ids()))?;
        self.list::<Int32Type>(row.token_type_ids().map(small))?;
        self.list::<Int32Type>(row.mm_token_type_ids().map(small))?;
        self.list::<ByteArrayType>((!features.is_empty()).then(|| features.into_iter().map(text).collect()))?;
        self.single::<ByteArrayType>(row.extra_info.map(|info| text(info.to_string())))
    }

    fn single<T: DataType>(&mut self, value: Option<T::T>) -> Result<()> {
        let column = self.next_column(value.is_some());
        let writer = get_typed_column_writer_mut::<T>(&mut self.writers[column]);
        writer.write_batch(value.as_slice(), Some(&[value.is_some().into()]), None).map(drop)
    }

    /// A definition level of 0 is no list, 1 an empty one, and 3 an item. Repetition 0 starts a row.
    fn list<T: DataType>(&mut self, values: Option<Vec<T::T>>) -> Result<()> {
        let column = self.next_column(values.is_some());
        let writer = get_typed_column_writer_mut::<T>(&mut self.writers[column]);
        match values.as_deref() {
            None | Some([]) => writer.write_batch(&[], Some(&[values.is_some().into()]), Some(&[0])),
            Some(items) => {
                let length = items.len();
                if self.definitions.len() < length {
                    self.definitions.resize(length, 3);
                    self.repetitions.resize(length, 1);
                    self.repetitions[0] = 0;
                }
                writer.write_batch(
                    items,
                    Some(&self.definitions[..length]),
                    Some(&self.repetitions[..length]),
                )
            }
        }
        .map(drop)
    }

    fn close(self) -> Result<Vec<ColumnChunkMetaData>> {
        self.writers.into_iter().map(|writer| Ok(writer.close()?.metadata)).collect()
    }

    fn next_column(&mut self, has_value: bool) -> usize {
        self.is_used[self.column] |= has_value;
        self.column += 1;
        self.column - 1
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
        for (column, (bytes, metadata)) in group.columns.into_iter().enumerate() {
            placed.push(metadata.into_builder().set_data_page_offset(self.position).build()?);
            self.position += unspool(bytes, file)?.cast_signed();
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

//! The rows of a Parquet file, as the JSON that they were made from.

use std::fs::File;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use parquet::basic::ConvertedType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{self, Field};
use parquet::schema::types::{Type, TypePtr};
use serde_json::{Map, Value};

use super::{Body, MAX_ROW_BYTES, Rows, STDIN, Unparsed, invalid};
use crate::chat::{SampleError, SampleFault};

/// Values read ahead in each column. Few, because one may be a whole image.
const READ_AHEAD: usize = 64;

/// Deeper schemas are refused, as deeper JSON is. A list takes two of these levels.
const MAX_DEPTH: usize = 127;

pub(super) struct Row {
    columns: record::Row,
    schema: TypePtr,
}

pub(super) fn rows(path: &Path, mut source: impl Read) -> io::Result<Rows> {
    // The index is at the end, so a stream must be kept whole before its first row can be read.
    let file = if path != STDIN && path.is_file() {
        File::open(path)?
    } else {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut source, &mut copy)?;
        copy
    };
    let length = file.metadata()?.len();
    let reader = guarded(|| SerializedFileReader::new(file))?;
    let stored_size = length / reader.metadata().file_metadata().num_rows().max(1).cast_unsigned();
    let schema = reader.metadata().file_metadata().schema_descr_ptr();
    if schema.columns().iter().any(|column| column.path().parts().len() > MAX_DEPTH) {
        return Err(invalid(format!("its schema is nested more than {MAX_DEPTH} levels deep")));
    }
    let mut rows = RowIter::from_file_into(Box::new(reader)).with_batch_size(READ_AHEAD);
    let mut next = move || {
        let Some(columns) = guarded(|| rows.next().transpose())? else { return Ok(None) };
        let size = size_of_row(&columns);
        if size > MAX_ROW_BYTES {
            return Err(invalid(format!("a row is over {} MiB", MAX_ROW_BYTES >> 20)));
        }
        let body = Body::Parquet(Row { columns, schema: schema.root_schema_ptr() });
        Ok(Some(Unparsed { body, line: None, size, stored_size }))
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}

/// The row reader panics on some damaged files, and on types that it lacks.
fn guarded<T>(read: impl FnOnce() -> parquet::errors::Result<T>) -> io::Result<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    outcome
        .map_err(|_| invalid("it is damaged, or has a column of an unknown type"))?
        .map_err(io::Error::other)
}

fn size_of_row(row: &record::Row) -> usize {
    row.get_column_iter().map(|(_, field)| size_of(field)).sum()
}

fn size_of(field: &Field) -> usize {
    match field {
        Field::Str(text) => text.len(),
        Field::Bytes(bytes) => bytes.len(),
        Field::Group(row) => size_of_row(row),
        Field::ListInternal(list) => list.elements().iter().map(size_of).sum(),
        Field::MapInternal(map) => {
            map.entries().iter().map(|(key, value)| size_of(key) + size_of(value)).sum()
        }
        _ => 8,
    }
}

impl Row {
    pub fn json(&self) -> Result<Value, SampleError> {
        group(&self.columns, &self.schema, false)
    }
}

/// A null member of a struct is a key that this row lacks. Those in lists, maps and JSON are meant.
fn group(row: &record::Row, schema: &Type, in_prompt: bool) -> Result<Value, SampleError> {
    let mut members = Map::new();
    for ((name, field), schema) in row.get_column_iter().zip(children(schema)) {
        if *field != Field::Null {
            let in_prompt = in_prompt || matches!(name.as_str(), "arguments" | "parameters" | "content");
            members.insert(name.clone(), value(field, schema, in_prompt)?);
        }
    }
    Ok(members.into())
}

fn value(field: &Field, schema: &Type, in_prompt: bool) -> Result<Value, SampleError> {
    let unreadable =
        |why: String| SampleFault::Unreadable.because(format!("column `{}` {why}", schema.name()));
    match field {
        Field::Group(row) => group(row, schema, in_prompt),
        Field::ListInternal(list) => {
            list.elements().iter().map(|item| value(item, element(schema), in_prompt)).collect()
        }
        Field::MapInternal(map) => {
            let values = children(schema).first().and_then(|entry| children(entry).get(1));
            let entry = |(key, item): &(Field, Field)| {
                let key = if let Field::Str(key) = key { key.clone() } else { key.to_string() };
                Ok((key, value(item, values.map_or(schema, AsRef::as_ref), in_prompt)?))
            };
            map.entries().iter().map(entry).collect::<Result<Map<_, _>, _>>().map(Value::from)
        }
        Field::Str(text) if schema.get_basic_info().converted_type() == ConvertedType::JSON => {
            serde_json::from_str(text).map_err(|error| unreadable(format!("is not JSON: {error}")))
        }
        // Some writers do not mark their text. `bytes` is a media file, which goes on as Base64.
        Field::Bytes(bytes) if schema.name() != "bytes" => match bytes.as_utf8() {
            Ok(text) => Ok(text.into()),
            Err(_) if in_prompt => Err(unreadable("is not UTF-8".into())),
            Err(_) => Ok(Map::from_iter([("bytes".into(), field.to_json_value())]).into()),
        },
        // Arrow's JSON reader turns a string that looks like a date into one, and its spelling is lost.
        Field::Date(_) | Field::TimestampMillis(_) | Field::TimestampMicros(_) if in_prompt => {
            Err(unreadable("holds a time, whose text in the prompt is unknown; store it as a string".into()))
        }
        _ => Ok(field.to_json_value()),
    }
}

fn children(schema: &Type) -> &[TypePtr] {
    if schema.is_group() { schema.get_fields() } else { &[] }
}

/// The type of a list's items: two levels down, or in older files one level down or the field itself.
fn element(list: &Type) -> &Type {
    match (list.get_basic_info().converted_type(), children(list)) {
        (ConvertedType::LIST, [repeated]) => match children(repeated) {
            [item] if repeated.name() != "array" && !repeated.name().ends_with("_tuple") => item,
            _ => repeated,
        },
        _ => list,
    }
}

#[cfg(test)]
mod tests {
    use parquet::column::writer::ColumnWriter;
    use parquet::file::writer::SerializedFileWriter;
    use parquet::schema::parser::parse_message_type;
    use serde_json::json;

    use super::*;

    /// Reads back, as from a pipe, one row in which each column has its text, or 0, or else is null.
    fn read(fields: &str, texts: &[Option<&str>]) -> Result<Value, SampleError> {
        let schema = parse_message_type(&format!("message row {{ {fields} }}")).unwrap();
        let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
        let columns = writer.schema_descr().columns().to_vec();
        let mut group = writer.next_row_group().unwrap();
        for (column, text) in columns.iter().zip(texts) {
            let definition = [column.max_def_level() - i16::from(text.is_none())];
            let levels = (Some(&definition[..]), Some(&[0][..]));
            let mut writer = group.next_column().unwrap().unwrap();
            match writer.untyped() {
                ColumnWriter::Int32ColumnWriter(numbers) => numbers.write_batch(&[0], levels.0, levels.1),
                ColumnWriter::ByteArrayColumnWriter(bytes) => {
                    bytes.write_batch(text.map(Into::into).as_slice(), levels.0, levels.1)
                }
                _ => unreachable!(),
            }
            .unwrap();
            writer.close().unwrap();
        }
        group.close().unwrap();
        let file = writer.into_inner().unwrap();
        match rows(Path::new(STDIN), &file[..]).unwrap().next().unwrap().unwrap().body {
            Body::Parquet(row) => row.json(),
            Body::Json(_) => unreachable!(),
        }
    }

    #[test]
    fn only_the_nulls_of_structs_are_padding() {
        let fields = "
            optional group struct { optional binary here (STRING); optional binary absent (STRING); }
            optional group list (LIST) { repeated group list { optional binary element (STRING); } }
            optional group json (LIST) { repeated group list { optional binary element (JSON); } }
            optional group map (MAP) {
                repeated group key_value { required binary key (STRING); optional binary value (STRING); }
            }";
        let row = read(fields, &[Some("a"), None, None, Some(r#"{"x": null}"#), Some("k"), None]).unwrap();
        assert_eq!(
            row,
            json!({"struct": {"here": "a"}, "list": [null], "json": [{"x": null}], "map": {"k": null}})
        );
    }

    #[test]
    fn embedded_files_become_base64_and_other_bytes_text() {
        let fields = "optional binary prompt; optional group image { optional binary bytes; }";
        let row = read(fields, &[Some("abc"), Some("abc")]).unwrap();
        assert_eq!(row, json!({"prompt": "abc", "image": {"bytes": "YWJj"}}));
    }

    #[test]
    fn a_date_is_refused_only_where_it_would_be_printed() {
        assert!(read("optional group about { optional int32 day (DATE); }", &[Some("")]).is_ok());
        let error = read("optional group arguments { optional int32 day (DATE); }", &[Some("")]).unwrap_err();
        assert!(error.message.starts_with("column `day` holds a time"), "{error}");
    }
}

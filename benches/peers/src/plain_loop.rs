//! Per-turn labels as one would first write them with MiniJinja and `tokenizers`: each turn's prompt
//! and full text are rendered and tokenized from the start. Nothing is escaped or checked for loss.

use std::fs::{File, read_to_string};
use std::io::{self, BufRead, BufReader};

use minijinja::{Environment, Value, context};
use parquet::basic::Compression;
use parquet::data_type::{DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use serde::{Deserialize, Serialize};
use tokenizers::EncodeOptions;

use crate::timing::Result;

const ROWS_IN_A_GROUP: usize = 1000;

#[derive(Deserialize)]
struct Conversation {
    messages: Vec<Value>,
    tools: Option<Value>,
}

struct Row {
    source: i64,
    ids: Vec<i32>,
    prompt_length: usize,
}

/// Prints the count of all tokens and of the trained ones. With no `output` the rows are dropped.
pub fn encode(model: &str, data: &str, output: Option<&str>) -> Result<()> {
    let tokenizer = tokenizers::from_file(format!("{model}/tokenizer.json")).map_err(io::Error::other)?;
    let source = read_to_string(format!("{model}/chat_template.jinja"))?;
    let environment = environment()?;
    let template = environment.template_from_str(&source)?;
    let mut writer = output.map(create).transpose()?;

    let (mut rows, mut tokens, mut trained) = (Vec::new(), 0, 0);
    for (source, line) in (0..).zip(BufReader::new(File::open(data)?).lines()) {
        let Conversation { messages, tools } = serde_json::from_str(&line?)?;
        for (turn, message) in messages.iter().enumerate() {
            if message.get_attr("role")?.as_str() != Some("assistant") {
                continue;
            }
            let enable_thinking = message.get_attr("reasoning_content")?.is_true();
            let ids = |count: usize, add_generation_prompt: bool| -> Result<Vec<i32>> {
                let (messages, tools) = (messages[..count].to_vec(), tools.clone());
                let text =
                    template.render(context! { messages, tools, add_generation_prompt, enable_thinking })?;
                let mut ids = Vec::with_capacity(text.len() / 3);
                tokenizer
                    .encode_into(&text, &EncodeOptions::no_specials(), &mut ids)
                    .map_err(io::Error::other)?;
                Ok(ids.into_iter().map(|id| u32::from(id).cast_signed()).collect())
            };
            let (prompt, ids) = (ids(turn, true)?, ids(turn + 1, false)?);
            if !ids.starts_with(&prompt) {
                return Err(format!("row {source}: the prompt is not a prefix").into());
            }
            tokens += ids.len();
            trained += ids.len() - prompt.len();
            rows.push(Row { source, ids, prompt_length: prompt.len() });
        }
        if rows.len() >= ROWS_IN_A_GROUP {
            writer.as_mut().map(|writer| write(writer, &rows)).transpose()?;
            rows.clear();
        }
    }
    if let Some(mut writer) = writer {
        write(&mut writer, &rows)?;
        writer.close()?;
    }
    println!("[{tokens}, {trained}]");
    Ok(())
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_syntax(
        minijinja::syntax::SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?,
    );
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_filter("tojson", |value: &Value| {
        let mut json = Vec::new();
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut json, AsPython)).ok()?;
        String::from_utf8(json).ok()
    });
    Ok(environment)
}

/// The spaces that `json.dumps` writes.
struct AsPython;

impl serde_json::ser::Formatter for AsPython {
    fn begin_array_value<W: io::Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: io::Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: io::Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}

fn create(path: &str) -> Result<SerializedFileWriter<File>> {
    let lists = [
        ("input_ids", "int32"),
        ("attention_mask", "int32"),
        ("labels", "int32"),
        ("loss_weights", "double"),
        ("position_ids", "int32"),
    ]
    .map(|(name, item)| {
        format!("required group {name} (LIST) {{ repeated group list {{ required {item} element; }} }}")
    });
    let schema = parse_message_type(&format!("message rows {{ required int64 row; {} }}", lists.concat()))?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    Ok(SerializedFileWriter::new(File::create(path)?, schema.into(), properties.into())?)
}

fn write(writer: &mut SerializedFileWriter<File>, rows: &[Row]) -> Result<()> {
    let mut group = writer.next_row_group()?;
    let mut column = group.next_column()?.ok_or("no column")?;
    column.typed::<Int64Type>().write_batch(
        &Vec::from_iter(rows.iter().map(|row| row.source)),
        None,
        None,
    )?;
    column.close()?;
    list::<Int32Type>(&mut group, rows, |row, at| row.ids[at])?;
    list::<Int32Type>(&mut group, rows, |_, _| 1)?;
    list::<Int32Type>(&mut group, rows, |row, at| if at < row.prompt_length { -100 } else { row.ids[at] })?;
    list::<DoubleType>(&mut group, rows, |row, at| f64::from(at >= row.prompt_length))?;
    list::<Int32Type>(&mut group, rows, |_, at| at as i32 + 1)?;
    group.close()?;
    Ok(())
}

fn list<T: DataType>(
    group: &mut SerializedRowGroupWriter<File>,
    rows: &[Row],
    value: impl Fn(&Row, usize) -> T::T,
) -> Result<()> {
    let (mut values, mut repetitions) = (Vec::new(), Vec::new());
    for row in rows {
        values.extend((0..row.ids.len()).map(|at| value(row, at)));
        repetitions.extend((0..row.ids.len()).map(|at| i16::from(at > 0)));
    }
    let mut column = group.next_column()?.ok_or("no column")?;
    column.typed::<T>().write_batch(&values, Some(&vec![1; values.len()]), Some(&repetitions))?;
    Ok(column.close()?)
}

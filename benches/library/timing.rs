//! The timing loop that our library and its Rust peers share. `python_peers.py` has its twin.

use std::error::Error;
use std::io::Write;
use std::path::Path;

use cpu_time::ProcessTime;
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each pair of a template and a data file is timed for at least this long.
const LEAST_SECONDS: f64 = 0.01;

pub fn read_lines(path: &str) -> Result<Vec<Value>> {
    std::fs::read_to_string(path)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// Times every subject (a template or a model) of a job on each of its data files, and prints for each
/// pair the CPU seconds of one pass and a checksum of the output, or null if it failed.
///
/// Only `work` is timed. `prepare` puts a request into the library's own types.
pub fn time_job<Subject, Input, Output>(
    job: &str,
    load: impl Fn(&Path) -> Result<Subject>,
    prepare: impl Fn(Value) -> Result<Input>,
    work: impl Fn(&Subject, &Input) -> Result<Output>,
    text_of: impl Fn(Output) -> String,
) -> Result<()> {
    let job: Value = serde_json::from_str(&std::fs::read_to_string(job)?)?;
    let paths = |key: &str| job[key].as_array().into_iter().flatten().filter_map(Value::as_str);
    let read = |path| read_lines(path)?.into_iter().map(&prepare).collect::<Result<Vec<_>>>();
    let files = paths("data").map(read).collect::<Result<Vec<_>>>()?;
    let time = |subject: &Subject, inputs: &[Input]| -> Result<Value> {
        // Whatever is loaded or compiled on first use is not timed.
        work(subject, &inputs[0])?;
        let (start, mut passes, mut outputs) = (ProcessTime::now(), 0.0, Vec::new());
        while passes == 0.0 || start.elapsed().as_secs_f64() < LEAST_SECONDS {
            outputs = inputs.iter().map(|input| work(subject, input)).collect::<Result<_>>()?;
            passes += 1.0;
        }
        let seconds = start.elapsed().as_secs_f64() / passes;
        let text: String = outputs.into_iter().map(&text_of).collect();
        Ok(json!({"seconds": seconds, "checksum": adler32(text.as_bytes())}))
    };
    let mut cells = Vec::new();
    for path in paths("subjects") {
        let subject = load(Path::new(path)).ok();
        cells.extend(files.iter().map(|inputs| time(subject.as_ref()?, inputs).ok()));
    }
    Ok(writeln!(std::io::stdout(), "{}", json!(cells))?)
}

/// As Python's `zlib.adler32`.
fn adler32(bytes: &[u8]) -> u32 {
    let step = |(low, high), byte: &u8| {
        let low = (low + u32::from(*byte)) % 65_521;
        (low, (high + low) % 65_521)
    };
    let (low, high) = bytes.iter().fold((1, 0), step);
    high << 16 | low
}

//! Our library's side of the benchmark. `benches/run.py` builds and runs it.

mod timing;

use std::io::{self, Write};
use std::path::Path;

use chatparity::{Renderer, Request, Sample};
use serde_json::json;
use timing::{Result, read_lines, time_job};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let load = |model: &Path| Ok(Renderer::load(&model.to_string_lossy())?);
    let prepare = |request| Ok(serde_json::from_value::<Request>(request)?);
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["text", job] => {
            time_job(job, load, prepare, |renderer, request| Ok(renderer.render(request)?), |it| it.text)
        }
        ["masks", job] => time_job(job, load, prepare, ids_and_mask, |(ids, mask)| {
            format!("{ids:?}{:?}", Vec::from_iter(mask.into_iter().map(u8::from)))
        }),
        ["convert", data] => convert(data),
        // `cargo bench` and `cargo test --all-targets` come here.
        _ => Ok(writeln!(io::stderr(), "The benchmark is `python3 benches/run.py`.")?),
    }
}

fn ids_and_mask(renderer: &Renderer, request: &Request) -> Result<(Vec<u32>, Vec<bool>)> {
    let encoded = renderer.encode(request)?;
    let mask = encoded.assistant_masks()?;
    Ok((encoded.input_ids, mask))
}

/// Prints rows of any shape as `messages` and `tools`, which is all that the peers read.
fn convert(data: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    for row in read_lines(data)? {
        let Request { messages, tools, .. } = Sample::from_json(row)?.request;
        writeln!(out, "{}", json!({"messages": messages, "tools": tools}))?;
    }
    Ok(())
}

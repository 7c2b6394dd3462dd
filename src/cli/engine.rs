//! `chatparity engine`

use std::io::{self, BufReader, Write};
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Globals, Result, Verdict};
use crate::engine::protocol::{self, Body, Line, Received};
use crate::engine::{Builtin, Failure, FailureKind, Query, Response, Stock};
use crate::files;
use crate::render::Renderer;

/// The most models that stay loaded, and the most of them with a tokenizer, which is far larger.
const KEPT_MODELS: usize = 256;
const KEPT_TOKENIZERS: usize = 16;

/// Requests that have come together are answered on all cores, this many at a time.
const BATCH: usize = 32;

/// Answer the engine protocol: a JSON request on each line of stdin, its response on stdout.
#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Answer with stock MiniJinja, wired as Rust servers wire it.
    #[arg(long)]
    minijinja: bool,
    /// Just print the folder from which a server or an adapter loads this model.
    #[arg(long, value_name = "MODEL", conflicts_with = "minijinja")]
    folder: Option<String>,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    if let Some(model) = &arguments.folder {
        writeln!(io::stdout(), "{}", globals.model(model, None)?.folder()?.display())?;
        return Ok(Verdict::Pass);
    }
    let mut input = BufReader::with_capacity(1 << 18, files::decoded(io::stdin().lock()));
    let mut output = io::stdout().lock();
    let mut models = Models { globals, stock: arguments.minijinja, loaded: IndexMap::new() };
    let respond = if arguments.minijinja { Stock::respond } else { Builtin::respond };
    loop {
        let lines = protocol::read_lines(&mut input, BATCH)?;
        if lines.is_empty() {
            return Ok(Verdict::Pass);
        }
        let requests: Vec<_> = lines.par_iter().map(parse).collect();
        let jobs = Vec::from_iter(requests.into_iter().map(|Received { id, body }| (id, models.job(body))));
        let responses = jobs.into_par_iter().map(|(id, job)| {
            let response = job.map_or_else(Response::Error, |(renderer, query)| respond(&renderer, &query));
            protocol::response_line(id, &response)
        });
        output.write_all(&responses.collect::<serde_json::Result<Vec<_>>>()?.concat())?;
        output.flush()?;
    }
}

fn parse(line: &Line) -> Received<'_> {
    match line {
        Ok(text) => protocol::parse_request(text),
        Err(cause) => Received::unreadable(cause.clone()),
    }
}

struct Models<'a> {
    globals: &'a Globals,
    stock: bool,
    /// The most recently used comes last.
    loaded: IndexMap<String, Arc<Renderer>>,
}

impl Models<'_> {
    fn job(&mut self, body: Body) -> std::result::Result<(Arc<Renderer>, Query), Failure> {
        let (model, query) = body.map_err(|message| Failure { kind: FailureKind::Request, message })?;
        let renderer = (self.loaded.shift_remove(&model).map_or_else(|| self.load(&model).map(Arc::new), Ok))
            .map_err(|error| Failure { kind: FailureKind::Model, message: error.to_string() })?;
        self.loaded.insert(model, renderer.clone());
        Ok((renderer, query))
    }

    fn load(&mut self, name: &str) -> Result<Renderer> {
        let model = self.globals.model(name, None)?;
        while self.loaded.len() >= KEPT_MODELS
            || self.loaded.values().filter(|kept| kept.model().has_tokenizer()).count() >= KEPT_TOKENIZERS
        {
            self.loaded.shift_remove_index(0);
        }
        Ok(if self.stock { Stock::renderer(model) } else { Renderer::new(model) })
    }
}

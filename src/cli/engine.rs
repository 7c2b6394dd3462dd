//! `chatparity engine`

use std::io::{self, BufReader, Write};

use indexmap::IndexMap;

use super::{Globals, Result, Verdict};
use crate::engine::protocol::{self, Received};
use crate::engine::{Builtin, FailureKind, Query, Response, Stock};
use crate::files;
use crate::render::Renderer;

/// The most models that stay loaded, and the most of them with a tokenizer, which is far larger.
const KEPT_MODELS: usize = 256;
const KEPT_TOKENIZERS: usize = 16;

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
    let mut input = BufReader::with_capacity(1 << 16, files::decoded(io::stdin().lock()));
    let mut output = io::stdout().lock();
    let mut session = Session { globals, stock: arguments.minijinja, loaded: IndexMap::new() };
    while let Some(line) = protocol::read_line(&mut input)? {
        let Received { id, body } = match &line {
            Ok(text) => protocol::parse_request(text),
            Err(cause) => Received::unreadable(cause.clone()),
        };
        let response = match body {
            Ok((model, query)) => session.respond(model, &query),
            Err(cause) => Response::failure(FailureKind::Request, cause),
        };
        output.write_all(&protocol::response_line(id, &response)?)?;
        output.flush()?;
    }
    Ok(Verdict::Pass)
}

struct Session<'a> {
    globals: &'a Globals,
    stock: bool,
    /// The most recently used comes last.
    loaded: IndexMap<String, Renderer>,
}

impl Session<'_> {
    fn respond(&mut self, model: String, query: &Query) -> Response {
        let renderer = match self.loaded.shift_remove(&model).map_or_else(|| self.load(&model), Ok) {
            Ok(renderer) => renderer,
            Err(error) => return Response::failure(FailureKind::Model, error.to_string()),
        };
        let respond = if self.stock { Stock::respond } else { Builtin::respond };
        let response = respond(&renderer, query);
        self.loaded.insert(model, renderer);
        response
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

//! `chatparity render`

use std::io::Write;
use std::path::PathBuf;

use super::{Globals, Result, Verdict};
use crate::render::Renderer;

/// Show one conversation as the model sees it.
#[derive(clap::Args)]
pub(super) struct Arguments {
    file: PathBuf,
    #[arg(short, long)]
    model: String,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let renderer = Renderer::new(globals.model(&arguments.model, None)?);
    let request = serde_json::from_str(&crate::files::read_text(&arguments.file)?)?;
    std::io::stdout().write_all(renderer.render(&request)?.text.as_bytes())?;
    Ok(Verdict::Pass)
}

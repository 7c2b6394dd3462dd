//! `chatparity scoreboard`

use super::{Globals, Result, Verdict};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(_globals: &Globals, _arguments: Arguments) -> Result<Verdict> {
    Err("`scoreboard` is not built yet".into())
}

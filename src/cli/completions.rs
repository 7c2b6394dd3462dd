//! `chatparity completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::output::print_exactly;
use super::{Result, Verdict};

/// Print a shell's completion script.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chatparity completions bash > ~/.local/share/bash-completion/completions/chatparity
  chatparity completions fish > ~/.config/fish/completions/chatparity.fish")]
pub(super) struct Arguments {
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments) -> Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "chatparity", &mut script);
    print_exactly(&String::from_utf8(script)?)?;
    Ok(Verdict::Pass)
}

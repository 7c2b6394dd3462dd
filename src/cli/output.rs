//! Where results and progress go, and in what format.

use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::Result;
use crate::files;
use crate::report::{Digest, github, html, junit};

/// The formats of a command whose result is not a list of verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum PlainFormat {
    #[default]
    Terminal,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Terminal,
    Json,
    Junit,
    Github,
    Html,
}

#[derive(clap::Args, Default)]
pub(super) struct ReportArguments {
    /// The report's format [default: terminal, or what the extension of --output says].
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to this file, and the terminal report to stdout.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ReportArguments {
    /// Builds only the forms that are asked for.
    pub fn emit<J: Serialize>(
        &self,
        terminal: impl Fn() -> String,
        json: impl FnOnce() -> J,
        digest: impl FnOnce() -> Digest,
    ) -> Result<()> {
        let extension = self.output.as_ref().and_then(|path| Some(path.extension()?.to_ascii_lowercase()));
        let implied = match extension.as_ref().and_then(|extension| extension.to_str()) {
            Some("json") => Format::Json,
            Some("xml") => Format::Junit,
            Some("html" | "htm") => Format::Html,
            _ => Format::Terminal,
        };
        let report = match (self.format.unwrap_or(implied), &self.output) {
            (Format::Terminal, None) => return print_styled(&terminal()),
            (Format::Terminal, Some(_)) => anstream::adapter::strip_str(&terminal()).to_string(),
            (Format::Json, _) => to_json(&json())?,
            (Format::Junit, _) => junit::xml(&digest())?,
            (Format::Github, _) => github::annotations(&digest()),
            (Format::Html, _) => html::page(&digest()),
        };
        let Some(path) = &self.output else { return print_exactly(&report) };
        files::write_atomically(path, report.as_bytes())?;
        print_styled(&terminal())
    }
}

impl PlainFormat {
    pub fn emit<J: Serialize>(
        self,
        terminal: impl FnOnce() -> String,
        json: impl FnOnce() -> J,
    ) -> Result<()> {
        match self {
            Self::Terminal => print_styled(&terminal()),
            Self::Json => print_exactly(&to_json(&json())?),
        }
    }
}

fn to_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Prints a terminal report, with its colours only where they are wanted.
pub(super) fn print_styled(text: &str) -> Result<()> {
    print_to(anstream::stdout().lock(), text)
}

pub(super) fn print_exactly(text: &str) -> Result<()> {
    print_to(io::stdout().lock(), text)
}

fn print_to(mut stdout: impl Write, text: &str) -> Result<()> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen enough, but `check | head` must still exit with the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(|error| format!("cannot write to stdout: {error}").into()),
    }
}

/// A bar on stderr, if that is a terminal. It is cleared when dropped.
pub(super) fn progress_bar(label: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {human_pos}/{human_len} {eta}");
    let bar = ProgressBar::new(length as u64).with_prefix(label).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

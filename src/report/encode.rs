//! The summary of an encoding run.

use std::fmt::Write;
use std::path::Path;

use indicatif::HumanCount;
use serde_json::{Value, json};

use super::{visible, words};
use crate::encode::{Rejection, Summary};
use crate::render::Cause;

const PREFIX_CAUSES: [Cause; 3] = [Cause::HistoryRewritten, Cause::PromptMismatch, Cause::BoundaryMerge];
const BAR_WIDTH: u64 = 40;

pub(crate) fn json(summary: &Summary) -> Value {
    let lengths = summary.lengths.iter().map(|(up_to, rows)| json!({"up_to": up_to, "rows": rows}));
    json!({
        "version": 1,
        "samples": summary.samples,
        "rows": summary.rows,
        "tokens": summary.tokens,
        "supervised_tokens": summary.supervised_tokens,
        "supervised_share": summary.supervised_share(),
        "longest": summary.longest,
        "lengths": Value::from_iter(lengths),
        "escapes": summary.escapes,
        "feature_files": summary.feature_files,
        "rejected": summary.rejected(),
        "rejects": summary.rejects,
        "ignored_keys": summary.ignored_keys,
        "stopped_by": summary.stopped_by.as_ref().map(Rejection::to_json),
    })
}

pub(crate) fn terminal(summary: &Summary, output: &Path, rejects: Option<&Path>) -> String {
    let shown = |path: &Path| visible::line(&path.to_string_lossy());
    let mut text = String::new();
    let mut line = |name: &str, value: String| {
        let _ = writeln!(text, "{name:<12}{value}");
    };
    let samples = words::count((summary.samples - summary.rejected()) as usize, "sample");
    line("rows", format!("{} in {}, from {samples}", HumanCount(summary.rows), shown(output)));
    let (supervised, percent) = (HumanCount(summary.supervised_tokens), 100.0 * summary.supervised_share());
    line(
        "tokens",
        format!("{}, of which {supervised} ({percent:.1}%) supervised", HumanCount(summary.tokens)),
    );
    line("escapes", HumanCount(summary.escapes).to_string());
    if summary.feature_files > 0 {
        let folder = shown(&output.with_extension("features"));
        line("features", format!("{} in {folder}", HumanCount(summary.feature_files)));
    }
    let kept_in = rejects.map(|path| format!(" in {}", shown(path))).unwrap_or_default();
    line("rejected", format!("{}{kept_in}", HumanCount(summary.rejected())));
    for (cause, rows) in &summary.rejects {
        line("", format!("{} {cause}", HumanCount(*rows)));
    }
    if !summary.ignored_keys.is_empty() {
        let keys: Vec<_> = summary.ignored_keys.keys().map(|key| visible::line(key)).collect();
        line("not read", keys.join(", "));
    }
    line("longest", format!("{} tokens", HumanCount(summary.longest as u64)));
    text + &histogram(summary)
}

fn histogram(summary: &Summary) -> String {
    let (Some(shortest), Some(tallest)) = (summary.lengths.keys().next(), summary.lengths.values().max())
    else {
        return String::new();
    };
    let mut text = format!("\n{:>12}  {:>11}\n", "tokens", "rows");
    for up_to in std::iter::successors(Some(*shortest), |up_to| (*up_to < summary.longest).then(|| up_to * 2))
    {
        let rows = summary.lengths.get(&up_to).copied().unwrap_or(0);
        let bar = "█".repeat((rows * BAR_WIDTH).div_ceil(*tallest) as usize);
        let limit = format!("≤ {}", HumanCount(up_to as u64));
        let line = format!("{limit:>12}  {:>11}  {bar}", HumanCount(rows).to_string());
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

/// Why nothing was written, and the ways on from there.
pub(crate) fn stop(Rejection { place, reason }: &Rejection, rejects: Option<&Path>) -> String {
    let allow = match reason.is_allowable {
        true => format!("`--allow {}` encodes such rows as they are", reason.cause),
        false if PREFIX_CAUSES.iter().any(|cause| cause.name() == reason.cause) => {
            "`chatparity audit MODEL` says which `--labels` are safe on this template".into()
        }
        false => "this cause cannot be allowed".into(),
    };
    let next = match rejects {
        Some(path) => {
            format!("Every row was rejected (see {}), so no output was written; {allow}.", path.display())
        }
        None => format!("Nothing was written. `--rejects FILE` sets bad rows aside and goes on; {allow}."),
    };
    format!("{place} is rejected [{}]: {}\n{next}", reason.cause, reason.message)
}

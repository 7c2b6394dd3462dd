//! The reports of `diff`.

use std::fmt::Write;
use std::path::Path;

use serde::Serialize;

use super::example::{self, block};
use super::style::{BAD, CAUTION, FAINT, GOOD, STRONG};
use super::words::count;
use super::{Digest, Entry, Outcome, sides, visible};
use crate::check::{Evidence, Side};
use crate::diff::{self, Diff, Difference, Requirement, Summary};
use crate::engine::DifferenceKind;
use crate::suite::Place;

/// The terminal shows this many causes of each kind in full, and the rest on a line each.
const IN_FULL: usize = 8;

pub(crate) struct DiffReport<'a> {
    /// A and B, as the user named them.
    pub names: [&'a str; 2],
    /// B's template, if it has a file that annotations can point into.
    pub file: Option<&'a Path>,
    pub required: Requirement,
    pub diff: &'a Diff,
}

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    a: &'a str,
    b: &'a str,
    #[serde(flatten)]
    diff: &'a Diff,
}

impl DiffReport<'_> {
    pub fn json(&self) -> impl Serialize {
        Json { version: 1, a: self.names[0], b: self.names[1], diff: self.diff }
    }

    pub fn terminal(&self) -> String {
        let mut out = String::new();
        for of_a_kind in self.diff.differences.chunk_by(|a, b| a.kind == b.kind) {
            for (index, difference) in of_a_kind.iter().enumerate() {
                let style = if self.required.forbids(difference.kind) { BAD } else { CAUTION };
                let (kind, message) = (difference.kind.name(), visible::line(&difference.message));
                let shown_by = count(difference.requests, "request");
                let _ = writeln!(
                    out,
                    "{style}{kind}{style:#} {STRONG}{message}{STRONG:#} {FAINT}({shown_by}){FAINT:#}"
                );
                if index < IN_FULL {
                    out.extend(lines(difference).map(|lines| block("from", &lines)));
                    out += &block("example", &example::lines(&difference.example));
                    out += &block("output", &sides::terminal(&evidence(difference), ["A", "B"]));
                }
                if index < IN_FULL || index + 1 == of_a_kind.len() {
                    out.push('\n');
                }
            }
        }
        for (label, fact) in self.facts() {
            let _ = writeln!(out, "{FAINT}{label:<10}{FAINT:#}{}", visible::line(&fact));
        }
        let style = if self.diff.meets(self.required) { GOOD } else { BAD };
        let verdict = match self.diff.differences.first().map(|difference| difference.kind) {
            None => "No difference",
            Some(DifferenceKind::Mask) => "The text is identical; only masks differ",
            Some(DifferenceKind::Tokens) => "The text is identical; ids differ",
            Some(_) => "The text differs",
        };
        out + &format!("{style}{verdict}{style:#}\n")
    }

    pub fn digest(&self) -> Digest {
        let entry = |kind: DifferenceKind| Entry {
            name: kind.name().into(),
            row: self.names[1].into(),
            column: kind.name().into(),
            kind: kind.name().into(),
            ..Entry::default()
        };
        let differing = self.diff.differences.iter().zip(1..).map(|(difference, number)| {
            let notes = [
                ("shown by", Some(count(difference.requests, "request"))),
                ("from", lines(difference)),
                ("example", Some(example::json(&difference.example))),
            ];
            Entry {
                name: format!("{}/{number}", difference.kind.name()),
                outcome: if self.required.forbids(difference.kind) {
                    Outcome::Error
                } else {
                    Outcome::Warning
                },
                message: difference.message.clone(),
                place: self.file.map(|file| Place::new(file, difference.b.line.unwrap_or(1))),
                evidence: Some(evidence(difference)),
                side_names: Some(["A", "B"].map(Into::into)),
                notes: notes.into_iter().filter_map(|(label, text)| Some((label.into(), text?))).collect(),
                ..entry(difference.kind)
            }
        });
        let kinds =
            [DifferenceKind::Error, DifferenceKind::Text, DifferenceKind::Tokens, DifferenceKind::Mask];
        let alike = kinds.into_iter().filter(|kind| self.diff.differences.iter().all(|it| it.kind != *kind));
        let alike = alike.map(|kind| match (kind, &self.diff.without_tokens) {
            (DifferenceKind::Tokens, Some(why)) => {
                Entry { outcome: Outcome::Skipped, message: why.clone(), ..entry(kind) }
            }
            _ => entry(kind),
        });
        Digest {
            title: "chatparity diff".into(),
            facts: self.facts().into_iter().map(|(label, fact)| (label.into(), fact)).collect(),
            entries: differing.chain(alike).collect(),
            ..Digest::default()
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Summary { requests, same, both_fail, unsupported, error, text, tokens, mask } = self.diff.summary;
        let counts = [
            (same, "the same"),
            (both_fail, "fail alike"),
            (error, "fail differently"),
            (text, "differ in text"),
            (tokens, "differ in ids"),
            (mask, "differ only in the mask"),
            (unsupported, "cannot be rendered exactly"),
        ];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        let mut facts = vec![("A", self.names[0].into()), ("B", self.names[1].into())];
        facts.push(("requests", format!("{requests} in all: {}", counts.join(", "))));
        facts.extend(self.diff.without_tokens.as_ref().map(|why| ("ids", format!("not compared: {why}"))));
        facts
    }
}

fn lines(Difference { a, b, .. }: &Difference) -> Option<String> {
    let known = [("A", a), ("B", b)]
        .into_iter()
        .filter_map(|(name, side)| Some(format!("line {} of {name}", side.line?)));
    known.reduce(|first, second| format!("{first}, {second}"))
}

fn evidence(Difference { a, b, .. }: &Difference) -> Evidence {
    let side = |outcome: &diff::Outcome| Side {
        text: outcome.text.clone(),
        error: outcome.error.clone(),
        detail: match (&outcome.trained, &outcome.input_ids) {
            (Some(spans), _) if spans.is_empty() => Some("trains nothing".into()),
            (Some(spans), _) => Some(format!("trains {spans:?}")),
            (_, ids) => ids.as_ref().map(|ids| format!("{ids:?}")),
        },
        ..Side::default()
    };
    Evidence { expected: side(a), actual: side(b) }
}

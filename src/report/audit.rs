//! The reports of `audit`.

use std::fmt::Write;
use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;

use super::example::{self, block};
use super::style::{BAD, CAUTION, FAINT, GOOD, NOTE, STRONG};
use super::text_diff::pictured;
use super::words::{count, grouped};
use super::{Digest, Entry, Listing, Outcome, sides, visible};
use crate::audit::{Audit, Finding, Handling, RULES, Rows, Severity, Support};
use crate::check::{Evidence, Side};
use crate::model::Model;
use crate::suite::Place;

/// How many of an output's last lines the terminal shows, where there is nothing to set it beside.
const OUTPUT_LINES: usize = 6;
const WIDTH: usize = 96;

pub(crate) struct AuditReport<'a> {
    /// The model, as the user named it.
    pub name: &'a str,
    pub model: &'a Model,
    /// The template's own file, if it has one that annotations can point into.
    pub file: Option<&'a Path>,
    pub audit: &'a Audit,
}

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    model: &'a str,
    summary: Summary,
    #[serde(flatten)]
    audit: &'a Audit,
}

#[derive(Serialize)]
struct Summary {
    errors: usize,
    warnings: usize,
    info: usize,
}

impl AuditReport<'_> {
    pub fn json(&self) -> impl Serialize {
        Json { version: 1, model: self.name, summary: self.summary(), audit: self.audit }
    }

    pub fn terminal(&self) -> String {
        let mut out = format!("{STRONG}Audit of {}{STRONG:#}\n", visible::line(self.name));
        for (label, fact) in self.facts() {
            let _ = writeln!(out, "  {FAINT}{label:<19}{FAINT:#}{}", visible::line(&fact));
        }
        let mut explained = Vec::new();
        for finding in &self.audit.findings {
            out += &self.finding(finding);
            // The advice is the same for all of a rule's findings.
            if !explained.contains(&finding.rule) {
                explained.push(finding.rule);
                out += &block("effect", &wrapped(finding.consequence));
                out += &block("fix", &wrapped(finding.fix));
            }
        }
        out.push('\n');
        for (reason, rules) in grouped(self.audit.skipped.iter().map(|skip| (&skip.reason, skip.rule))) {
            let _ = writeln!(out, "{NOTE}not run{NOTE:#} {}: {}", rules.join(", "), visible::line(reason));
        }
        let Summary { errors, warnings, info } = self.summary();
        let style = if errors > 0 { BAD } else { GOOD };
        let allowed =
            if self.audit.allowed > 0 { format!(", {} allowed", self.audit.allowed) } else { String::new() };
        let (errors, warnings) = (count(errors, "error"), count(warnings, "warning"));
        out + &format!("{style}{errors}{style:#}, {warnings}, {info} info{allowed}\n")
    }

    fn finding(&self, finding: &Finding) -> String {
        let (style, level) = match finding.severity {
            Severity::Error => (BAD, "error"),
            Severity::Warning => (CAUTION, "warning"),
            Severity::Info => (NOTE, "info"),
        };
        let message = visible::line(&finding.message);
        let mut out = format!("\n{style}{level}[{}]{style:#} {STRONG}{message}{STRONG:#}\n", finding.rule);
        if let Some(line) = finding.line {
            let source = self.source_of(finding).and_then(|source| source.lines().nth(line - 1));
            out += &block(&format!("line {line}"), &cut(&visible::line(source.unwrap_or_default().trim())));
        }
        if let Some(rows) = &finding.rows {
            out += &block("rows", &rows_text(rows));
        }
        out += &block("example", &example::lines(&finding.example));
        let output = match (evidence(finding), &finding.output) {
            (Some((evidence, label)), _) => sides::terminal(&evidence, [label, "the example"]),
            (None, Some(text)) => last_lines(text),
            (None, None) => return out,
        };
        out + &block("output", &output)
    }

    pub fn digest(&self) -> Digest {
        let entry = |rule: &str, outcome, message: &str| Entry {
            name: rule.into(),
            row: self.name.into(),
            column: rule.into(),
            kind: rule.into(),
            outcome,
            message: message.into(),
            ..Entry::default()
        };
        let mut entries = Vec::new();
        for finding in &self.audit.findings {
            let outcome = match finding.severity {
                Severity::Error => Outcome::Error,
                Severity::Warning => Outcome::Warning,
                Severity::Info => Outcome::Info,
            };
            let (evidence, label) = evidence(finding).unzip();
            let notes = [
                ("rows", finding.rows.as_ref().map(rows_text)),
                ("example", Some(example::json(&finding.example))),
                ("output", finding.output.clone().filter(|_| evidence.is_none())),
                ("effect", Some(finding.consequence.into())),
                ("fix", Some(finding.fix.into())),
            ];
            entries.push(Entry {
                name: format!("{}/{}", finding.rule, finding.cause),
                place: self.file.map(|file| Place::new(file, finding.line.unwrap_or(1))),
                evidence,
                side_names: label.map(|label| [label.into(), "the example".into()]),
                notes: notes.into_iter().filter_map(|(label, text)| Some((label.into(), text?))).collect(),
                ..entry(finding.rule, outcome, &finding.message)
            });
        }
        for rule in RULES.iter().filter(|rule| self.audit.findings.iter().all(|it| it.rule != rule.name)) {
            entries.push(match self.audit.skipped.iter().find(|skip| skip.rule == rule.name) {
                Some(skip) => entry(rule.name, Outcome::Skipped, &skip.reason),
                None => entry(rule.name, Outcome::Passed, ""),
            });
        }
        let listing = |(name, source): (&String, &String)| {
            let own = self.audit.findings.iter().filter(|finding| self.source_of(finding) == Some(source));
            let remarks = own.filter_map(|it| Some((it.line?, format!("{}: {}", it.rule, it.message))));
            Listing {
                title: format!("{} ({name})", self.name),
                source: source.clone(),
                remarks: remarks.collect(),
            }
        };
        Digest {
            title: format!("chatparity audit {}", self.name),
            facts: self.facts().into_iter().map(|(label, fact)| (label.into(), fact)).collect(),
            entries,
            listings: self.model.templates().iter().map(listing).collect(),
        }
    }

    fn summary(&self) -> Summary {
        let [errors, warnings, info] =
            [Severity::Error, Severity::Warning, Severity::Info].map(|it| self.audit.count(it));
        Summary { errors, warnings, info }
    }

    fn source_of(&self, finding: &Finding) -> Option<&String> {
        self.model.templates().get(finding.template.as_ref()?)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Audit { supports, labels, probes, unrendered, data, .. } = self.audit;
        let mut facts = supported(supports);
        let safe = labels.iter().filter(|verdict| verdict.safe).map(|verdict| name_of(&verdict.policy));
        facts.push(("safe labels", listed(safe, ", ")));
        let others = labels.iter().filter(|verdict| !verdict.safe);
        let others =
            others.map(|verdict| format!("{} ({})", name_of(&verdict.policy), verdict.because.join(", ")));
        facts.push(("unsafe labels", listed(others, "; ")));
        facts.push((
            "probes",
            match unrendered {
                Some(lost) => {
                    format!("{probes}; {} could not be rendered exactly: {}", lost.count, lost.reason)
                }
                None => probes.to_string(),
            },
        ));
        facts.extend(data.as_ref().map(|data| {
            (
                "data",
                format!("{}; the template refuses {}", count(data.rows, "row"), rows_text(&data.refused)),
            )
        }));
        facts
    }
}

fn supported(supports: &Support) -> Vec<(&'static str, String)> {
    let word = |handling| {
        String::from(match handling {
            Handling::Yes => "yes",
            Handling::Dropped => "no, dropped silently",
            Handling::Refused => "no, refused",
            Handling::Crashes => "no, it crashes",
        })
    };
    let arguments = if supports.needs_string_arguments { ", with arguments as a JSON string" } else { "" };
    let ids = if supports.needs_call_ids { ", only with ids" } else { "" };
    vec![
        ("system role", word(supports.system_role)),
        ("tools", word(supports.tools)),
        ("tool calls", word(supports.tool_calls) + arguments + ids),
        ("parallel calls", word(supports.parallel_calls)),
        ("reasoning", word(supports.reasoning)),
        ("content format", listed(supports.content_formats.iter().map(name_of), ", ")),
        ("kwargs", listed(supports.kwargs.read.iter().map(|kwarg| kwarg.name.clone()), ", ")),
        ("generation blocks", if supports.generation_blocks { "yes" } else { "no" }.into()),
    ]
}

/// The contrast and the output side by side, if they differ, and what the contrast is called.
fn evidence(finding: &Finding) -> Option<(Evidence, &'static str)> {
    let (contrast, output) = finding.contrast.as_ref().zip(finding.output.as_ref())?;
    let side = |text: &String| Side { text: Some(text.clone()), ..Side::default() };
    (contrast.output != *output)
        .then(|| (Evidence { expected: side(&contrast.output), actual: side(output) }, contrast.label))
}

fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn listed(items: impl Iterator<Item = String>, separator: &str) -> String {
    Some(items.collect::<Vec<_>>().join(separator)).filter(|list| !list.is_empty()).unwrap_or("none".into())
}

fn rows_text(Rows { count, first }: &Rows) -> String {
    let more = if *count > first.len() { ", …" } else { "" };
    let numbers = listed(first.iter().map(u64::to_string), ", ");
    if *count == 0 { numbers } else { format!("{count} (row {numbers}{more})") }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let hidden = lines.len().saturating_sub(OUTPUT_LINES);
    let shown = lines[hidden..].iter().map(|line| cut(&pictured(line, false)) + "\n");
    (hidden > 0).then(|| "…\n".to_owned()).into_iter().chain(shown).collect()
}

/// Keeps both ends of a long line.
fn cut(line: &str) -> String {
    super::text_diff::shortened(line, WIDTH)
}

fn wrapped(prose: &str) -> String {
    let mut lines = vec![String::new()];
    for word in prose.split_inclusive(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() <= WIDTH => *line += word,
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

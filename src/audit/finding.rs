//! What an audit returns.

use serde::Serialize;

use super::support::Support;
use crate::chat::{LabelPolicy, Request};

/// The verdict on one model.
#[derive(Debug, Serialize)]
pub(crate) struct Audit {
    pub supports: Support,
    pub labels: Vec<PolicyVerdict>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    /// Findings of allowed rules, which are left out above.
    pub allowed: usize,
    pub skipped: Vec<Skipped>,
    /// The requests that were tried, not counting the user's rows.
    pub probes: usize,
    /// Requests that the built-in renderer declined, so that no rule saw them.
    pub unrendered: Option<Unrendered>,
    pub data: Option<DataSummary>,
}

impl Audit {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// Wrong for every user of the template.
    Error,
    /// Harms some uses.
    Warning,
    /// Probably meant, and worth knowing.
    Info,
}

/// One fault of the template.
#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub rule: &'static str,
    /// Tells this finding from others of its rule.
    pub cause: &'static str,
    pub severity: Severity,
    pub message: String,
    /// The smallest request that shows it.
    pub example: Request,
    /// What the example renders as, unless it fails.
    pub output: Option<String>,
    /// The text at issue: what is lost, garbled, or wrongly trained.
    pub quote: Option<String>,
    pub contrast: Option<Contrast>,
    /// The name of the model's template that renders the example, and a line in it, from 1.
    pub template: Option<String>,
    pub line: Option<usize>,
    pub consequence: &'static str,
    pub fix: &'static str,
    /// The user's rows that show it.
    pub rows: Option<Rows>,
}

/// A second render, which the example's output should agree with and does not.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Contrast {
    /// What it is, such as "the prompt".
    pub label: &'static str,
    pub request: Request,
    pub output: String,
}

/// Some rows of the user's data.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Rows {
    pub count: usize,
    /// The first few, from 0.
    pub first: Vec<u64>,
}

impl Rows {
    pub(super) fn add(&mut self, row: u64) {
        self.count += 1;
        if self.first.len() < 5 {
            self.first.push(row);
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct DataSummary {
    pub rows: usize,
    /// Rows that the template turns down with `raise_exception`.
    pub refused: Rows,
}

/// A rule that could not run, in whole or in part.
#[derive(Debug, Serialize)]
pub(crate) struct Skipped {
    pub rule: &'static str,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Unrendered {
    pub count: usize,
    /// Why the first was declined.
    pub reason: String,
}

/// Whether a policy gives right labels on every conversation that was tried.
#[derive(Debug, Serialize)]
pub(crate) struct PolicyVerdict {
    pub policy: LabelPolicy,
    pub safe: bool,
    /// The rules whose findings make it unsafe.
    pub because: Vec<&'static str>,
}

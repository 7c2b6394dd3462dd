//! What `fuzz` found, for the terminal and as JSON.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::style::{BAD, FAINT, GOOD, NOTE, STRONG};
use super::words::{count, indented, thousands};
use super::{sides, visible};
use crate::chat::Request;
use crate::check::Evidence;
use crate::engine::DifferenceKind;
use crate::fuzz::{Fuzzer, Reasons, Tally};
use crate::jinja::Coverage;

/// How many reasons of each sort the terminal shows.
const MOST_REASONS: usize = 5;

/// A whole run.
pub(crate) struct Fuzzed {
    pub engine: String,
    pub reference: String,
    pub seed: u64,
    pub elapsed: Duration,
    pub models: Vec<FuzzedModel>,
    pub finds: Vec<Find>,
}

pub(crate) struct FuzzedModel {
    pub name: String,
    pub tally: Tally,
    pub coverage: Coverage,
}

/// A disagreement, shrunk.
pub(crate) struct Find {
    pub model: String,
    pub kind: DifferenceKind,
    pub request: Request,
    pub evidence: Evidence,
    /// The case file's text.
    pub case: String,
    /// Where it was saved.
    pub file: Option<PathBuf>,
    /// The commands that record and check the saved case.
    pub next_steps: Vec<String>,
}

impl Fuzzed {
    pub fn new(fuzzer: &Fuzzer) -> Self {
        let (engine, reference) = (fuzzer.engine.name().into(), fuzzer.reference.name().into());
        Self {
            engine,
            reference,
            seed: fuzzer.seed,
            elapsed: Duration::ZERO,
            models: Vec::new(),
            finds: Vec::new(),
        }
    }

    pub fn tally(&self) -> Tally {
        let mut total = Tally::default();
        self.models.iter().for_each(|model| total.add(&model.tally));
        total
    }

    pub fn terminal(&self) -> String {
        let tally = self.tally();
        let mut shown: String = self.finds.iter().map(|find| self.find(find)).collect();
        shown += &reasons("explained", &tally.explained);
        shown += &reasons("unsupported", &tally.unsupported);

        let verdict = match (self.finds.len(), tally.compared()) {
            (0, 0) => format!("{BAD}nothing compared{BAD:#}"),
            (0, _) => format!("{GOOD}ok{GOOD:#}"),
            _ => format!("{BAD}FAILED{BAD:#}"),
        };
        let counts = counts(&tally).into_iter().filter(|(_, number)| *number > 0);
        let counts: Vec<_> = counts.map(|(label, number)| format!("{} {label}", thousands(number))).collect();
        let branches = self.models.iter().flat_map(|model| &model.coverage.branches);
        let _ = writeln!(
            shown,
            "{verdict}: {} on {}, {} against {}: {}\n{FAINT}seed {}, {:.1} s, {} of {} branch outcomes taken{FAINT:#}",
            count(tally.requests(), "request"),
            count(self.models.len(), "model"),
            self.engine,
            self.reference,
            counts.join(", "),
            self.seed,
            self.elapsed.as_secs_f64(),
            thousands(branches.clone().filter(|branch| branch.taken).count()),
            thousands(branches.count()),
        );
        shown
    }

    fn find(&self, find: &Find) -> String {
        let case = find.case.split_once("cases:\n").map_or(find.case.as_str(), |(_, case)| case);
        let mut shown = format!(
            "{BAD}{}{BAD:#}{STRONG}: the engines disagree on {}{STRONG:#}\n{}\n{}",
            find.kind.name(),
            visible::line(&find.model),
            visible::block(case),
            indented(&sides::terminal(&find.evidence, [&self.reference, &self.engine]), 4),
        );
        if let Some(file) = &find.file {
            let _ = writeln!(shown, "  {FAINT}saved as{FAINT:#} {}", visible::line(&file.to_string_lossy()));
        }
        for step in &find.next_steps {
            let _ = writeln!(shown, "  {FAINT}run{FAINT:#} {}", visible::line(step));
        }
        shown + "\n"
    }

    pub fn json(&self) -> Value {
        let tally = self.tally();
        let finds = self.finds.iter().map(|find| {
            json!({
                "model": find.model,
                "kind": find.kind,
                "request": find.request,
                "expected": find.evidence.expected,
                "actual": find.evidence.actual,
                "case": find.case,
                "file": find.file.as_ref().map(|file| file.to_string_lossy()),
            })
        });
        let models = self.models.iter().map(|FuzzedModel { name, tally, coverage }| {
            let missed: Vec<_> = coverage.branches.iter().filter(|branch| !branch.taken).collect();
            json!({"model": name, "summary": summary(tally), "outcomes": coverage.branches.len(), "missed": missed})
        });
        let ranked = |reasons: &Reasons| -> Value {
            reasons
                .ranked()
                .iter()
                .map(|(reason, requests)| json!({"reason": reason, "requests": requests}))
                .collect()
        };
        json!({
            "version": 1,
            "engine": self.engine,
            "reference": self.reference,
            "seed": self.seed,
            "summary": summary(&tally),
            "disagreements": finds.collect::<Value>(),
            "explained": ranked(&tally.explained),
            "unsupported": ranked(&tally.unsupported),
            "models": models.collect::<Value>(),
        })
    }
}

fn counts(tally: &Tally) -> [(&'static str, usize); 5] {
    [
        ("agreed", tally.agreed),
        ("refused", tally.refused.total()),
        ("disagreed", tally.disagreed),
        ("explained", tally.explained.total()),
        ("unsupported", tally.unsupported.total()),
    ]
}

fn summary(tally: &Tally) -> Value {
    [("requests", tally.requests())].into_iter().chain(counts(tally)).collect()
}

fn reasons(label: &str, reasons: &Reasons) -> String {
    let lines = reasons.ranked().into_iter().take(MOST_REASONS).map(|(reason, requests)| {
        format!(
            "{NOTE}{label}{NOTE:#}: {} {FAINT}({}){FAINT:#}\n",
            visible::line(reason),
            count(requests, "request")
        )
    });
    lines.collect()
}

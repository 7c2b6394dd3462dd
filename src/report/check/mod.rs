//! The result of `check`, in each of its forms.

mod digest;
mod json;
mod terminal;

use super::words::{count, thousands};
use crate::check::{Kind, Report, Summary, TemplateCoverage, TrialResult};

/// A check, with all that its reports need.
pub(crate) struct Checked<'a> {
    pub report: &'a Report,
    pub coverage: Option<&'a [TemplateCoverage]>,
    /// The options that make another run meet the same project and engine.
    pub root: Option<String>,
    pub engine: Option<String>,
    /// Lists what is otherwise summed up.
    pub verbose: bool,
}

impl Checked<'_> {
    /// The command that reruns a failed trial, or that mends its bookkeeping.
    fn next_step(&self, trial: &TrialResult, kind: Kind) -> String {
        let file = format!("{}/{}/", trial.model(), trial.topic());
        let mut words = match kind {
            Kind::Stale | Kind::Missing | Kind::Orphan => return self.command(&["record", &file]),
            Kind::Mended => vec!["check", &trial.id, "--accept", "mended"],
            Kind::Unclaimed => vec!["check", "--accept", "REASON"],
            Kind::Differs(_) | Kind::TemplateRewrite => vec!["check", &trial.id],
        };
        words.extend(self.engine.iter().flat_map(|engine| ["--engine", engine]));
        self.command(&words)
    }

    fn command(&self, words: &[&str]) -> String {
        let root = self.root.iter().flat_map(|root| ["--root", root]);
        shlex::try_join(["chatparity"].into_iter().chain(words.iter().copied()).chain(root))
            .unwrap_or_default()
    }

    fn scope(&self) -> String {
        let models = &self.report.models;
        let stand_ins = models.iter().filter(|model| model.has_stand_in_tokenizer).count();
        let remark =
            if stand_ins == 0 { String::new() } else { format!(" ({stand_ins} with a stand-in tokenizer)") };
        format!(
            "{} on {}{remark}",
            count(self.report.summary().trials, "trial"),
            count(models.len(), "model")
        )
    }
}

fn tally(summary: Summary) -> String {
    let Summary { passed, failed, accepted, unsupported, .. } = summary;
    let parts =
        [(passed, "passed"), (failed, "failed"), (accepted, "accepted"), (unsupported, "unsupported")];
    parts.map(|(number, label)| format!("{} {label}", thousands(number))).join(", ")
}

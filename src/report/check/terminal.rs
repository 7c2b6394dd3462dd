//! A check in the terminal: failures by cause, then flags, then the counts.

use std::cmp::Reverse;
use std::fmt::Write;

use super::{Checked, tally};
use crate::check::{Failure, Kind, ModelResult, Status, TrialResult};
use crate::report::style::{BAD, CAUTION, FAINT, GOOD, NOTE, STRONG};
use crate::report::words::{count, grouped, indented, some_of};
use crate::report::{coverage, sides, visible};

/// How many causes, or flagged models, are shown without `--verbose`.
const MOST_SHOWN: usize = 10;

impl Checked<'_> {
    pub fn terminal(&self) -> String {
        let summary = self.report.summary();
        let verdict = if summary.failed > 0 {
            format!("{BAD}FAILED{BAD:#}")
        } else if summary.trials == summary.unsupported {
            format!("{BAD}nothing compared{BAD:#}")
        } else {
            format!("{GOOD}ok{GOOD:#}")
        };
        let coverage = self.coverage.map(coverage::terminal).unwrap_or_default();
        let sections = [coverage, self.flags(), self.set_aside(), self.failures()];
        let sections = sections.map(|section| if section.is_empty() { section } else { section + "\n" });
        format!(
            "{}{verdict}: {}, engine {}: {}\n",
            sections.concat(),
            self.scope(),
            self.report.engine,
            tally(summary)
        )
    }

    fn most_shown(&self) -> usize {
        if self.verbose { usize::MAX } else { MOST_SHOWN }
    }

    fn failures(&self) -> String {
        let failed = self.report.trials().filter_map(|trial| Some((trial, trial.failure()?)));
        let mut causes =
            grouped(failed.map(|(trial, failure)| ((failure.kind, &failure.cause), (trial, failure))));
        causes.sort_by_cached_key(|_, trials| Reverse(trials.len()));
        let mut shown: Vec<String> =
            causes.values().take(self.most_shown()).map(|trials| self.cause(trials)).collect();
        if causes.len() > shown.len() {
            let rest = count(causes.len() - shown.len(), "more cause");
            shown.push(format!("{FAINT}{rest}; `--verbose` shows them all{FAINT:#}\n"));
        }
        shown.join("\n")
    }

    /// The failures with one cause: the first in full, and the next step.
    pub fn cause(&self, trials: &[(&TrialResult, &Failure)]) -> String {
        let (trial, failure) = trials[0];
        let others = trials[1..].iter().map(|(trial, _)| visible::line(&trial.id));
        let mut shown = self.failure(trial, failure);
        if trials.len() > 1 {
            let listed = some_of(others, if self.verbose { usize::MAX } else { 2 });
            let _ = writeln!(shown, "  {FAINT}the same in{FAINT:#} {listed}");
        }
        let is_spread =
            trials.iter().any(|(other, _)| (other.model(), other.topic()) != (trial.model(), trial.topic()));
        let step = match failure.kind {
            Kind::Stale | Kind::Missing | Kind::Orphan if is_spread => {
                let models = grouped(trials.iter().map(|(trial, _)| (trial.model(), ())));
                let filters = models.keys().copied().filter(|_| models.len() <= 5);
                self.command(&["record"].into_iter().chain(filters).collect::<Vec<_>>())
            }
            kind => self.next_step(trial, kind),
        };
        let _ = writeln!(shown, "  {FAINT}run{FAINT:#} {}", visible::line(&step));
        shown
    }

    fn failure(&self, trial: &TrialResult, failure: &Failure) -> String {
        let sides = failure
            .evidence
            .as_ref()
            .map(|evidence| sides::terminal(evidence, ["golden", &self.report.engine]));
        format!(
            "{BAD}{}{BAD:#}{STRONG}: {}{STRONG:#}\n  {} {FAINT}{}{FAINT:#}\n{}",
            failure.kind.name(),
            visible::line(&failure.cause),
            visible::line(&trial.id),
            visible::line(&trial.place.to_string()),
            indented(&sides.unwrap_or_default(), 4),
        )
    }

    /// The trials that neither pass nor fail, by reason.
    fn set_aside(&self) -> String {
        let reasons = self.report.trials().filter_map(|trial| match &trial.status {
            Status::Unsupported(why) => Some((("unsupported", why.as_str()), trial)),
            Status::Explained(change) => Some((("explained", change.as_str()), trial)),
            Status::Accepted(_, reason) => Some((("accepted", &**reason), trial)),
            Status::Passed | Status::Failed(_) => None,
        });
        let mut reasons = grouped(reasons);
        reasons.sort_by_cached_key(|_, trials| Reverse(trials.len()));
        let mut shown = String::new();
        for ((label, reason), trials) in reasons.iter().take(self.most_shown()) {
            let ids = some_of(
                trials.iter().map(|trial| visible::line(&trial.id)),
                if self.verbose { usize::MAX } else { 1 },
            );
            let _ =
                writeln!(shown, "{NOTE}{label}{NOTE:#}: {} {FAINT}({ids}){FAINT:#}", visible::line(reason));
        }
        if reasons.len() > self.most_shown() {
            let _ = writeln!(
                shown,
                "{FAINT}{}; `--verbose` shows them all{FAINT:#}",
                count(reasons.len() - MOST_SHOWN, "more reason")
            );
        }
        for model in self.report.models.iter().filter(|model| model.uses_fallback_template) {
            let _ =
                writeln!(shown, "{NOTE}note{NOTE:#}: {} has no chat template, so ChatML is used", model.name);
        }
        shown
    }

    fn flags(&self) -> String {
        let is_flagged = |model: &&ModelResult| model.trials.iter().any(|trial| !trial.flags.is_empty());
        let flagged: Vec<_> = self.report.models.iter().filter(is_flagged).collect();
        if flagged.is_empty() {
            return String::new();
        }
        let mut shown = format!(
            "{CAUTION}flagged{CAUTION:#}: a prefix breaks in {}, in Transformers too; `chatparity audit MODEL` says more\n",
            count(flagged.len(), "template")
        );
        for model in flagged.iter().take(self.most_shown()) {
            let flags = model
                .trials
                .iter()
                .flat_map(|trial| trial.flags.iter().map(move |flag| (flag.kind, (trial, flag))));
            for (name, trials) in
                grouped(flags.map(|(kind, flagged)| (super::json::flag_name(kind), flagged)))
            {
                let example = &trials[0].0.id;
                let _ = writeln!(
                    shown,
                    "  {}: {name} in {} {FAINT}(such as {example}){FAINT:#}",
                    model.name,
                    count(trials.len(), "trial")
                );
                for (trial, flag) in trials.iter().filter(|_| self.verbose) {
                    let _ = writeln!(
                        shown,
                        "    {}: {}",
                        visible::line(&trial.id),
                        visible::line(&flag.to_string())
                    );
                }
            }
        }
        if flagged.len() > self.most_shown() {
            let _ = writeln!(
                shown,
                "  {FAINT}{}; `--verbose` shows them all{FAINT:#}",
                count(flagged.len() - MOST_SHOWN, "more model")
            );
        }
        shown
    }
}

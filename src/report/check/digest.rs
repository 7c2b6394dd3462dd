//! A check for JUnit, GitHub and HTML.

use super::json::flag_name;
use super::{Checked, tally};
use crate::check::{Status, TrialResult};
use crate::report::{Digest, Entry, Outcome, coverage};

impl Checked<'_> {
    pub fn digest(&self) -> Digest {
        let mut facts = vec![
            ("Engine".into(), self.report.engine.clone()),
            ("Scope".into(), self.scope()),
            ("Result".into(), tally(self.report.summary())),
        ];
        facts.extend(self.coverage.map(|templates| ("Coverage".into(), coverage::total(templates))));
        Digest {
            title: "chatparity check".into(),
            facts,
            entries: self.report.trials().map(|trial| self.entry(trial)).collect(),
            listings: self.coverage.into_iter().flatten().map(coverage::listing).collect(),
        }
    }

    fn entry(&self, trial: &TrialResult) -> Entry {
        let mut entry = Entry {
            name: trial.id.clone(),
            row: trial.model().into(),
            column: trial.topic().into(),
            place: Some(trial.place.clone()),
            notes: trial.flags.iter().map(|flag| (flag_name(flag.kind).into(), flag.to_string())).collect(),
            ..Entry::default()
        };
        let (outcome, kind, message) = match (&trial.status, trial.flags.first()) {
            (Status::Passed, None) => return entry,
            (Status::Passed, Some(flag)) => (
                Outcome::Info,
                flag_name(flag.kind),
                "the template breaks a prefix, as it does in Transformers",
            ),
            (Status::Failed(failure), _) => (Outcome::Error, failure.kind.name(), failure.cause.as_str()),
            (Status::Accepted(failure, _), _) => {
                (Outcome::Accepted, failure.kind.name(), failure.cause.as_str())
            }
            (Status::Explained(change), _) => (Outcome::Accepted, "explained", change.as_str()),
            (Status::Unsupported(why), _) => (Outcome::Skipped, "unsupported", why.as_str()),
        };
        (entry.outcome, entry.kind, entry.message) = (outcome, kind.into(), message.into());
        if let Status::Accepted(_, reason) = &trial.status {
            entry.notes.push(("accepted because".into(), reason.to_string()));
        }
        if let Status::Failed(failure) | Status::Accepted(failure, _) = &trial.status {
            entry.evidence = failure.evidence.clone();
            entry.side_names = Some(["golden".into(), self.report.engine.clone()]);
            entry.notes.push(("run".into(), self.next_step(trial, failure.kind)));
        }
        entry
    }
}

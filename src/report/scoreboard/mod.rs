//! Engines side by side by topic, with their faults grouped by cause.

mod table;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::words::grouped;
use super::{Digest, Entry, Outcome};
use crate::check::{Evidence, Report, Side, Status, TrialResult};

const VERSION: u32 = 1;

/// Boards add up, so that engines and models that cannot run at once can still be compared.
#[derive(Default)]
pub(crate) struct Scoreboard {
    scores: Vec<Score>,
}

/// One engine's trials, by cause. The commonest cause comes first.
#[derive(Deserialize)]
struct Score {
    name: String,
    causes: Vec<Cause>,
}

/// The trials that went the same way.
#[derive(Serialize, Deserialize)]
struct Cause {
    standing: Standing,
    /// For a fault, the layer that broke.
    kind: String,
    message: String,
    trials: Vec<String>,
    /// For a fault, the expected and the actual side of the first trial.
    example: Option<[Said; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Standing {
    Passed,
    Fault,
    /// By a change that the server makes to the request on purpose.
    Explained,
    Unsupported,
}

#[derive(Serialize, Deserialize)]
struct Said {
    text: Option<String>,
    error: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tally {
    pub passed: usize,
    pub faults: usize,
    pub explained: usize,
    pub unsupported: usize,
}

impl Scoreboard {
    /// Accepted differences count as faults, so `report` is from before they are applied.
    pub fn add_report(&mut self, report: &Report) -> Result<(), String> {
        self.add(Score { name: report.engine.clone(), causes: report.trials().map(Cause::of).collect() })
    }

    /// Adds a board that [`Self::json`] wrote.
    pub fn add_saved(&mut self, text: &str) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Saved {
            version: u32,
            engines: Vec<Score>,
        }
        let saved: Saved = serde_json::from_str(text)
            .map_err(|error| format!("it is not the output of `scoreboard --format json`: {error}"))?;
        if saved.version != VERSION {
            return Err(format!("it has version {}, and this program reads {VERSION}", saved.version));
        }
        saved.engines.into_iter().try_for_each(|score| self.add(score))
    }

    fn add(&mut self, mut more: Score) -> Result<(), String> {
        let place = self.scores.iter().position(|score| score.name == more.name);
        if let Some(earlier) = place.map(|place| self.scores.remove(place)) {
            let new: HashSet<_> = more.trials().map(|(id, _)| id).collect();
            if let Some((id, _)) = earlier.trials().find(|(id, _)| new.contains(id)) {
                return Err(format!(
                    "`{}` is scored twice on {id}; `--engine NAME=…` tells engines of one kind apart",
                    more.name
                ));
            }
            more.causes.splice(..0, earlier.causes);
        }
        let key = |cause: &Cause| (cause.standing, cause.kind.clone(), cause.message.clone());
        let groups = grouped(more.causes.drain(..).map(|cause| (key(&cause), cause)));
        more.causes.extend(groups.into_values().filter_map(|same| same.into_iter().reduce(Cause::joined)));
        more.causes.sort_by_key(|cause| std::cmp::Reverse(cause.trials.len()));
        self.scores.insert(place.unwrap_or(self.scores.len()), more);
        Ok(())
    }

    pub fn totals(&self) -> impl Iterator<Item = Tally> {
        self.scores.iter().map(Score::total)
    }

    pub fn json(&self) -> Value {
        let engine = |score: &Score| {
            json!({
                "name": score.name,
                "total": score.total(),
                "topics": score.tallies(topic_of),
                "models": score.tallies(model_of),
                "causes": score.causes,
            })
        };
        json!({"version": VERSION, "engines": self.scores.iter().map(engine).collect::<Vec<_>>()})
    }

    pub fn digest(&self) -> Digest {
        let mut digest = Digest { title: "chatparity scoreboard".into(), ..Digest::default() };
        for score in &self.scores {
            let Tally { passed, faults, explained, unsupported } = score.total();
            let totals =
                format!("{passed} passed, {faults} faults, {explained} explained, {unsupported} unsupported");
            digest.facts.push((score.name.clone(), totals));
            digest.entries.extend(score.causes.iter().flat_map(|cause| cause.entries(&score.name)));
        }
        // The grid takes its order from the entries.
        digest.entries.sort_by(|a, b| a.row.cmp(&b.row));
        digest
    }
}

impl Score {
    fn trials(&self) -> impl Iterator<Item = (&str, Standing)> {
        self.causes.iter().flat_map(|cause| cause.trials.iter().map(|id| (id.as_str(), cause.standing)))
    }

    fn tallies(&self, group_of: fn(&str) -> &str) -> BTreeMap<&str, Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for (id, standing) in self.trials() {
            let tally = tallies.entry(group_of(id)).or_default();
            *match standing {
                Standing::Passed => &mut tally.passed,
                Standing::Fault => &mut tally.faults,
                Standing::Explained => &mut tally.explained,
                Standing::Unsupported => &mut tally.unsupported,
            } += 1;
        }
        tallies
    }

    fn total(&self) -> Tally {
        self.tallies(|_| "").into_values().next().unwrap_or_default()
    }
}

impl Cause {
    fn of(trial: &TrialResult) -> Self {
        let (standing, message, failure) = match &trial.status {
            Status::Passed => (Standing::Passed, "", None),
            Status::Failed(failure) | Status::Accepted(failure, _) => {
                (Standing::Fault, failure.cause.as_str(), Some(failure))
            }
            Status::Explained(change) => (Standing::Explained, change.as_str(), None),
            Status::Unsupported(why) => (Standing::Unsupported, why.as_str(), None),
        };
        let said = |side: &Side| Said { text: side.text.clone(), error: side.error.clone() };
        let evidence = failure.and_then(|failure| failure.evidence.as_ref());
        Self {
            standing,
            kind: failure.map_or("", |failure| failure.kind.name()).into(),
            message: without_line(message).into(),
            trials: vec![trial.id.clone()],
            example: evidence.map(|evidence| [said(&evidence.expected), said(&evidence.actual)]),
        }
    }

    fn joined(mut self, other: Self) -> Self {
        self.trials.extend(other.trials);
        self
    }

    fn entries(&self, engine: &str) -> impl Iterator<Item = Entry> {
        let (outcome, kind) = match self.standing {
            Standing::Passed => (Outcome::Passed, ""),
            Standing::Fault => (Outcome::Error, self.kind.as_str()),
            Standing::Explained => (Outcome::Accepted, "explained"),
            Standing::Unsupported => (Outcome::Skipped, "unsupported"),
        };
        let side =
            |said: &Said| Side { text: said.text.clone(), error: said.error.clone(), ..Side::default() };
        let mut evidence = self
            .example
            .as_ref()
            .map(|[expected, actual]| Evidence { expected: side(expected), actual: side(actual) });
        self.trials.iter().map(move |id| Entry {
            name: format!("{engine}: {id}"),
            row: topic_of(id).into(),
            column: engine.into(),
            outcome,
            kind: kind.into(),
            message: format!("{engine}: {}", self.message),
            evidence: evidence.take(),
            ..Entry::default()
        })
    }
}

/// One fault stops each template at another line. The example keeps its own.
fn without_line(message: &str) -> &str {
    let rest = message.strip_suffix(')').map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit()));
    [" (template line ", " (in chat:"].iter().find_map(|lead| rest?.strip_suffix(lead)).unwrap_or(message)
}

fn model_of(id: &str) -> &str {
    id.split('/').next().unwrap_or_default()
}

/// The files in one folder of `cases/` share a row.
fn topic_of(id: &str) -> &str {
    id.split('/').nth(1).and_then(|topic| topic.split('.').next()).unwrap_or_default()
}

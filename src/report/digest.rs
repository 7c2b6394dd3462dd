//! A job's result in the one shape from which JUnit, GitHub and HTML reports are made.

use serde::Serialize;

use crate::check::Evidence;
use crate::suite::Place;

#[derive(Debug, Default)]
pub(crate) struct Digest {
    /// Such as `chatparity check`.
    pub title: String,
    /// Labelled lines that open the report.
    pub facts: Vec<(String, String)>,
    /// Every verdict, passes included.
    pub entries: Vec<Entry>,
    pub listings: Vec<Listing>,
}

/// One verdict: a trial, a finding or a difference.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub name: String,
    /// Its row in the grid, such as the model. JUnit makes a test suite of each.
    pub row: String,
    /// Its column in the grid, such as the topic.
    pub column: String,
    pub outcome: Outcome,
    /// A short label to filter by, such as the kind of failure or the rule.
    pub kind: String,
    /// One line. Entries with the same kind and message are shown as one.
    pub message: String,
    pub place: Option<Place>,
    /// Two sides to compare. Either may be empty.
    pub evidence: Option<Evidence>,
    /// What to call the sides, if not "expected" and "actual".
    pub side_names: Option<[String; 2]>,
    /// Labelled blocks of plain text, such as an example or the command that reruns it.
    pub notes: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    /// It fails the run.
    Error,
    Warning,
    Info,
    /// It differs as it is known to.
    Accepted,
    /// It could not be judged.
    Skipped,
    #[default]
    Passed,
}

/// A template's source, with remarks on some of its lines.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Listing {
    pub title: String,
    pub source: String,
    /// Lines count from 1.
    pub remarks: Vec<(usize, String)>,
}

impl Entry {
    pub(super) fn side_names(&self) -> [&str; 2] {
        self.side_names.as_ref().map_or(["expected", "actual"], |[left, right]| [left, right])
    }

    /// The evidence and the notes, with no styles and nothing invisible.
    pub(super) fn details(&self) -> String {
        let sides = self.evidence.iter().map(|evidence| super::sides::terminal(evidence, self.side_names()));
        let notes =
            self.notes.iter().map(|(label, text)| format!("{label}: {}\n", super::visible::block(text)));
        anstream::adapter::strip_str(&sides.chain(notes).collect::<String>()).to_string()
    }
}

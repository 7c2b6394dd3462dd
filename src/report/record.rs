//! What a recording changed.

use std::cmp::Reverse;
use std::fmt::Write;

use super::style::{BAD, CAUTION, FAINT, GOOD, STRONG};
use super::words::{count, grouped, indented, some_of, thousands};
use super::{sides, visible};
use crate::record::{ChangeKind, Recording};

const MOST_CAUSES: usize = 20;
const KINDS: [(ChangeKind, &str); 4] = [
    (ChangeKind::Changed, "changed"),
    (ChangeKind::Added, "added"),
    (ChangeKind::Removed, "removed"),
    (ChangeKind::Refreshed, "refreshed"),
];

pub(crate) fn terminal(recording: &Recording, dry_run: bool) -> String {
    let mut causes = grouped(recording.changes.iter().map(|change| ((change.kind, &change.cause), change)));
    causes.sort_by_cached_key(|(kind, _), changes| (*kind, Reverse(changes.len())));
    let mut shown = String::new();
    for ((kind, cause), changes) in causes.iter().take(MOST_CAUSES) {
        let ids = some_of(changes.iter().map(|change| visible::line(&change.trial)), 2);
        let label = KINDS[*kind as usize].1;
        let _ = writeln!(
            shown,
            "{CAUTION}{label}{CAUTION:#}{STRONG}: {}{STRONG:#}\n  {ids}",
            visible::line(cause)
        );
        if let Some(evidence) = &changes[0].evidence {
            shown += &indented(&sides::terminal(evidence, ["before", "now"]), 4);
        }
    }
    if causes.len() > MOST_CAUSES {
        let rest = count(causes.len() - MOST_CAUSES, "more cause");
        let _ = writeln!(shown, "{FAINT}{rest}; `--format json` lists every change{FAINT:#}");
    }
    let verdict = match (dry_run, recording.changes.is_empty()) {
        (_, true) => format!("{GOOD}up to date{GOOD:#}"),
        (true, false) => format!("{BAD}out of date{BAD:#}"),
        (false, false) => format!("{GOOD}recorded{GOOD:#}"),
    };
    let counts = KINDS.map(|(kind, label)| format!("{} {label}", thousands(number_of(recording, kind))));
    shown + &format!("{verdict}: {}: {}\n", count(recording.trials, "trial"), counts.join(", "))
}

pub(crate) fn json(recording: &Recording) -> serde_json::Value {
    let mut summary = serde_json::json!({"trials": recording.trials});
    for (kind, label) in KINDS {
        summary[label] = number_of(recording, kind).into();
    }
    serde_json::json!({"version": 1, "summary": summary, "changes": recording.changes})
}

fn number_of(recording: &Recording, kind: ChangeKind) -> usize {
    recording.changes.iter().filter(|change| change.kind == kind).count()
}

//! How a new recording differs from the stored one.

use serde::Serialize;

use crate::check::Evidence;
use crate::engine::{Comparison, compare};
use crate::model::Model;
use crate::suite::{Golden, GoldenFile};

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    /// A trial's id, or `model/topic/` for a whole file.
    pub trial: String,
    pub kind: ChangeKind,
    /// The same for changes with the same cause.
    pub cause: String,
    /// The old answer as `expected`, and the new as `actual`.
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ChangeKind {
    /// The reference's answer is another.
    Changed,
    Added,
    Removed,
    /// The answers stand, and what they were recorded from is brought up to date.
    Refreshed,
}

impl Change {
    fn new(trial: String, kind: ChangeKind, cause: &str) -> Self {
        Self { trial, kind, cause: cause.into(), evidence: None }
    }

    pub(super) fn removed(trial: String) -> Self {
        Self::new(trial, ChangeKind::Removed, "the trial is gone")
    }
}

/// The changes in one file, whose trials' ids start with `prefix`. There is always one at least.
pub(super) fn between(
    prefix: &str,
    old: Option<&GoldenFile>,
    new: &GoldenFile,
    model: &Model,
) -> Vec<Change> {
    let (old_goldens, new_goldens) = (old.map(GoldenFile::by_name).unwrap_or_default(), new.by_name());
    let id = |name: &str| format!("{prefix}{name}");
    let mut changes = Vec::new();
    for (name, (fingerprint, golden)) in new.entries() {
        changes.extend(match old_goldens.get(name) {
            None => Some(Change::new(id(name), ChangeKind::Added, "the trial is new")),
            Some((_, old)) if *old != golden => Some(changed(id(name), old, golden, model)),
            Some((old, _)) if *old != fingerprint => {
                Some(Change::new(id(name), ChangeKind::Refreshed, "the case was edited"))
            }
            Some(_) => None,
        });
    }
    let Some(old) = old else { return changes };
    changes.extend(
        old.entries()
            .filter(|(name, _)| !new_goldens.contains_key(name))
            .map(|(name, _)| Change::removed(id(name))),
    );
    let header = match old.model.changed_part(&new.model) {
        Some(part) => Some(format!("the model's {part} is another")),
        None if old.reference != new.reference => Some(format!("the reference is now {:?}", new.reference)),
        None => changes.is_empty().then(|| "the cases are in another order".into()),
    };
    changes.extend(header.map(|cause| Change::new(prefix.into(), ChangeKind::Refreshed, &cause)));
    changes
}

fn changed(trial: String, old: &Golden, new: &Golden, model: &Model) -> Change {
    let [old, new] =
        [old, new].map(|golden| golden.response(None, |text| model.tokenizer().ok()?.encode(text).ok()));
    let Comparison::Differs(kind) = compare(&old, &new) else {
        return Change::new(trial, ChangeKind::Changed, "an error's wording, or the fields that are kept");
    };
    let evidence = Evidence::new(kind, &old, &new, model);
    Change { trial, kind: ChangeKind::Changed, cause: evidence.cause(kind), evidence: Some(evidence) }
}

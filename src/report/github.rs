//! Workflow commands, which GitHub Actions shows as annotations on the lines at fault.

use super::words::{count, grouped};
use super::{Digest, Outcome, visible};

/// One annotation for each cause, as GitHub shows only the first few of a step.
pub(crate) fn annotations(digest: &Digest) -> String {
    let mut groups =
        grouped(digest.entries.iter().map(|entry| ((entry.outcome, &entry.kind, &entry.message), entry)));
    groups.sort_by_key(|(outcome, ..), _| *outcome);
    let mut commands = String::new();
    for ((outcome, kind, message), entries) in groups {
        let level = match outcome {
            Outcome::Error => "error",
            Outcome::Warning => "warning",
            Outcome::Info => "notice",
            Outcome::Accepted | Outcome::Skipped | Outcome::Passed => continue,
        };
        let first = entries[0];
        let place = first.place.as_ref().map(|place| {
            format!(
                "file={},line={},",
                property(&place.file.to_string_lossy().replace('\\', "/")),
                place.line
            )
        });
        let others = if entries.len() > 1 {
            format!(" and {}", count(entries.len() - 1, "other"))
        } else {
            String::new()
        };
        let title = property(&format!("{kind}: {}{others}", first.name));
        let body = data(format!("{}\n{}", visible::line(message), first.details()).trim_end());
        commands += &format!("::{level} {}title={title}::{body}\n", place.unwrap_or_default());
    }
    for (label, fact) in &digest.facts {
        // The runner also looks for `##[command]` anywhere in a line.
        commands += &format!("{label}: {}\n", visible::line(fact).replace("##[", "## ["));
    }
    commands
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&visible::line(text)).replace(':', "%3A").replace(',', "%2C")
}

//! Picks trials by their ids.

/// Selects an id that any of its patterns matches, or every id if it has none.
///
/// A pattern matches anywhere in an id, and `*` in it matches anything. One that starts with a
/// model's whole name matches only that model, so `qwen3` leaves out `qwen3_training`; and a
/// trial's whole id matches only that trial.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern {
    typed: String,
    glob: String,
}

impl Filter {
    pub fn new(patterns: &[String], suite: &super::Suite) -> Self {
        let read = |typed: &String| {
            let (first, rest) = typed.split_once('/').unwrap_or((typed, ""));
            let is_model = suite.models.iter().any(|model| model.name == first);
            let is_trial = rest.split_once('/').is_some_and(|(topic, variant)| {
                let topics = suite.topics.iter().filter(|known| known.name == topic);
                topics.flat_map(|known| &known.variants).any(|known| known.name == variant)
            });
            let glob = match (is_model, is_trial) {
                (true, true) => typed.clone(),
                (true, false) => format!("{first}/{rest}*"),
                (false, _) => format!("*{typed}*"),
            };
            Pattern { typed: typed.clone(), glob }
        };
        Self { patterns: patterns.iter().map(read).collect() }
    }

    pub fn selects(&self, id: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| matches(&pattern.glob, id))
    }

    /// The first pattern that matches none of these ids.
    pub fn idle_pattern<'a>(&self, ids: impl Iterator<Item = &'a str> + Clone) -> Option<&str> {
        let idle = self.patterns.iter().find(|pattern| !ids.clone().any(|id| matches(&pattern.glob, id)));
        idle.map(|pattern| pattern.typed.as_str())
    }
}

/// Only `*` is special, because ids are full of the brackets that other globs reserve.
pub(crate) fn matches(glob: &str, text: &str) -> bool {
    let Some((start, rest)) = glob.split_once('*') else { return glob == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    text.strip_suffix(end)
        .and_then(|inner| middle.split('*').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn stars_match_any_run_and_brackets_are_literal() {
        assert!(matches("qwen3*", "qwen3"));
        assert!(matches("*/tools/*[prompt]", "a/tools/b[prompt]"));
        assert!(!matches("*[prompt]", "a/tools/p"));
        assert!(!matches("ab*ba", "aba"));
        assert!(!matches("*b*a*", "ab"));
    }
}

//! Small pieces of prose that reports share.

use std::hash::Hash;

use indexmap::IndexMap;

/// "1 trial", "1,204 trials".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

pub(crate) fn thousands(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

/// "a, b, c and 4 more".
pub(crate) fn some_of<T: AsRef<str>>(names: impl ExactSizeIterator<Item = T>, most: usize) -> String {
    let rest = names.len().saturating_sub(most);
    let shown = names.take(most).map(|name| name.as_ref().to_owned()).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {} more", thousands(rest)) }
}

/// Gathers the items that share a key, in the order in which the keys first come.
pub(crate) fn grouped<K: Hash + Eq, T>(keyed: impl IntoIterator<Item = (K, T)>) -> IndexMap<K, Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    for (key, item) in keyed {
        groups.entry(key).or_default().push(item);
    }
    groups
}

pub(crate) fn indented(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect()
}

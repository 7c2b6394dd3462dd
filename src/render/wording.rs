//! The words that a template holds itself, as opposed to those that it takes from the data.

use std::collections::BTreeSet;

/// A template's string literals, attribute names and fixed text.
#[derive(Debug)]
pub(super) struct Wording {
    literals: BTreeSet<String>,
    /// All of them, with a NUL after each so that no search matches across two.
    pub joined: String,
    /// Those that look like markup, such as `</think>`, which the template may look for in the data.
    /// The longest come first.
    tags: Vec<String>,
    opens_tag: [bool; 256],
}

impl Wording {
    pub fn new(literals: Vec<String>) -> Self {
        let literals = BTreeSet::from_iter(literals);
        let joined = literals.iter().flat_map(|literal| [literal, "\0"]).collect();
        let is_tag = |text: &&str| text.len() > 2 && !text.starts_with(char::is_alphanumeric);
        let mut tags: Vec<_> =
            literals.iter().map(|text| text.trim()).filter(is_tag).map(String::from).collect();
        tags.sort_by_key(|tag| usize::MAX - tag.len());
        let mut opens_tag = [false; 256];
        for tag in &tags {
            opens_tag[usize::from(tag.as_bytes()[0])] = true;
        }
        Self { literals, joined, tags, opens_tag }
    }

    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.literals.iter().map(String::as_str)
    }

    /// Whether the template may compare a value with this text, or look it up as a key.
    pub fn names(&self, text: &str) -> bool {
        self.literals.contains(text)
    }

    /// The longest tag that `text` starts with.
    pub fn tag_at(&self, text: &str) -> Option<&str> {
        text.bytes().next().filter(|first| self.opens_tag[usize::from(*first)])?;
        self.tags.iter().map(String::as_str).find(|tag| text.starts_with(tag))
    }
}

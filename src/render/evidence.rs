//! The quick proof that a field reached the text: it is there, and nothing else could have put it there.

use std::fmt::Write;
use std::ops::Range;

use memchr::memmem;
use serde_json::Value as Json;

use super::conversation::{Conversation, Part};
use super::fields::Field;

/// Shorter text could come from anywhere, such as a date or a count.
const SHORTEST_SAMPLE: usize = 8;
/// Enough to search by, and quick to prepare a search for.
const LONGEST_SAMPLE: usize = 32;
/// Repetitive text is left to the probe, which takes linear time.
const MOST_TRIES: usize = 4;

/// All the words of a conversation and its template.
pub(super) struct Evidence<'c> {
    wording: &'c str,
    /// The tools, documents and kwargs, and then the messages.
    data: String,
    /// Where each message starts in `data`, and where the last one ends.
    starts: Vec<usize>,
}

impl<'c> Evidence<'c> {
    pub fn new(conversation: &'c Conversation<'c>) -> Self {
        let (mut data, mut starts) = (String::with_capacity(4096), Vec::new());
        for (part, json) in conversation.parts() {
            if let Part::Message(_) = part {
                starts.push(data.len());
            }
            flatten(json, &mut data);
        }
        starts.push(data.len());
        Self { wording: &conversation.compiled.wording().joined, data, starts }
    }

    /// Whether `text`, which renders these messages, surely holds the field. Text that starts at the
    /// first message also holds the tools, documents and kwargs.
    pub fn proves(&self, field: &Field<'_>, text: &str, messages: Range<usize>) -> bool {
        let start = if messages.start == 0 { 0 } else { self.starts[messages.start] };
        let data = &self.data.as_bytes()[start..self.starts[messages.end]];
        let is_unique = |sample: &[u8]| {
            let finder = memmem::Finder::new(sample);
            finder.find_iter(data).nth(1).is_none() && finder.find(self.wording.as_bytes()).is_none()
        };
        // A sample has no quotes, as text with quotes could be some other field printed as JSON.
        let samples = between_quotes(field.strings[0].trim().as_bytes()).map(head);
        let is_telling =
            |sample: &&[u8]| sample.len() >= SHORTEST_SAMPLE && sample.iter().any(|byte| *byte >= b'A');
        field
            .strings
            .iter()
            .try_fold(text.as_bytes(), |rest, string| after(rest, string.trim().as_bytes()))
            .is_some()
            && samples.filter(is_telling).take(MOST_TRIES).any(is_unique)
    }
}

fn between_quotes(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr2_iter(b'"', b'\'', text).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

fn head(text: &[u8]) -> &[u8] {
    &text[..text.len().min(LONGEST_SAMPLE)]
}

/// What follows `needle` in `text`.
fn after<'t>(text: &'t [u8], needle: &[u8]) -> Option<&'t [u8]> {
    memmem::find_iter(text, head(needle)).take(MOST_TRIES).find_map(|at| text[at..].strip_prefix(needle))
}

fn flatten(json: &Json, data: &mut String) {
    match json {
        Json::String(text) => data.push_str(text),
        Json::Array(items) => items.iter().for_each(|item| flatten(item, data)),
        Json::Object(fields) => {
            for (key, value) in fields {
                data.push_str(key);
                flatten(value, data);
            }
        }
        // Writing to a string cannot fail.
        scalar => drop(write!(data, "{scalar}")),
    }
}

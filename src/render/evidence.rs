//! The quick proof that a field reached the text: it is there, and nothing else could have put it there.

use std::fmt::Write;
use std::ops::Range;

use memchr::memmem::Finder;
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
        let is_own = |sample: &Finder| {
            sample.needle().iter().any(|byte| *byte >= b'A')
                && sample.find_iter(data).nth(1).is_none()
                && sample.find(self.wording.as_bytes()).is_none()
        };
        let is_vouched_for = || {
            let others = field.strings[1..].iter().copied().chain(field.description).flat_map(samples);
            others.take(MOST_TRIES).any(|sample| is_own(&sample) && sample.find(text.as_bytes()).is_some())
        };

        let first = field.strings[0].trim().as_bytes();
        let opening = Finder::new(head(first));
        let mut others = field.strings[1..].iter().map(|string| string.trim().as_bytes());
        let rest = after(text.as_bytes(), first, &opening).and_then(|rest| {
            others.try_fold(rest, |rest, string| after(rest, string, &Finder::new(head(string))))
        });
        // A short name proves little by itself, but enough beside its own arguments or description.
        let opens_tellingly = || {
            memchr::memchr2(b'"', b'\'', opening.needle()).is_none()
                && is_own(&opening)
                && (first.len() >= SHORTEST_SAMPLE || is_vouched_for())
        };
        rest.is_some()
            && (opens_tellingly() || samples(field.strings[0]).take(MOST_TRIES).any(|sample| is_own(&sample)))
    }
}

/// A sample has no quotes, as text with quotes could be some other field printed as JSON.
fn samples(text: &str) -> impl Iterator<Item = Finder<'_>> {
    let pieces = between_quotes(text.trim().as_bytes()).filter(|piece| piece.len() >= SHORTEST_SAMPLE);
    pieces.map(|piece| Finder::new(head(piece)))
}

fn between_quotes(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr2_iter(b'"', b'\'', text).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

fn head(text: &[u8]) -> &[u8] {
    &text[..text.len().min(LONGEST_SAMPLE)]
}

/// What follows `needle` in `text`, given a finder of its head.
fn after<'t>(text: &'t [u8], needle: &[u8], head: &Finder) -> Option<&'t [u8]> {
    head.find_iter(text).take(MOST_TRIES).find_map(|at| text[at..].strip_prefix(needle))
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

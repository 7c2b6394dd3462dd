//! Marks show where the data goes: they are put into its strings, and looked for in what the template
//! makes of them. A marked render is only ever read, and none of it reaches a result.
//!
//! A mark is all digits, which come through `tojson`, `repr`, trimming and changes of case unchanged.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use memchr::memmem;
use serde_json::Value as Json;

const NUMBER_WIDTH: usize = 8;

/// Random, so that no data can imitate it. Its one `9` keeps it from overlapping itself.
static SIGN: LazyLock<String> = LazyLock::new(|| format!("9{:020o}", RandomState::new().hash_one(()) >> 4));

/// A mark that came through a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    /// Where it was, in the text without marks.
    pub at: usize,
    pub number: usize,
}

pub(super) fn mark(number: usize) -> String {
    format!("{}{number:0NUMBER_WIDTH$}", *SIGN)
}

/// `text` with each string put in at its place. The places are in order.
pub(super) fn insert(text: &str, insertions: impl IntoIterator<Item = (usize, String)>) -> String {
    let (mut marked, mut copied) = (String::new(), 0);
    for (at, insertion) in insertions {
        marked.extend([&text[copied..at], &insertion]);
        copied = at;
    }
    marked + &text[copied..]
}

/// The text without its marks, and the marks.
pub(super) fn remove(marked: &str) -> (String, Vec<Mark>) {
    let (mut text, mut marks, mut copied) = (String::with_capacity(marked.len()), Vec::new(), 0);
    for start in memmem::find_iter(marked.as_bytes(), SIGN.as_bytes()) {
        let end = start + SIGN.len() + NUMBER_WIDTH;
        let number = marked.get(start + SIGN.len()..end).and_then(|digits| digits.parse().ok());
        if let (Some(number), Some(before)) = (number, marked.get(copied..start)) {
            text.push_str(before);
            marks.push(Mark { at: text.len(), number });
            copied = end;
        }
    }
    (text + &marked[copied..], marks)
}

/// Where a string stands in a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place<'j> {
    Key,
    /// The value of this key.
    Under(&'j str),
    Elsewhere,
}

/// Visits every key and string, in order.
pub(super) fn each_string<'j>(json: &'j Json, visit: &mut impl FnMut(&'j str)) {
    match json {
        Json::String(text) => visit(text),
        Json::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Json::Object(fields) => {
            for (key, value) in fields {
                visit(key);
                each_string(value, visit);
            }
        }
        _ => {}
    }
}

/// A copy with the keys and strings that `edit` replaces, or `None` if it replaces none.
pub(super) fn edit_strings(
    json: &Json,
    place: Place<'_>,
    edit: &mut impl FnMut(&str, Place<'_>) -> Option<String>,
) -> Option<Json> {
    match json {
        Json::String(text) => edit(text, place).map(Json::String),
        Json::Array(items) => {
            let mut copy = None;
            for (index, item) in items.iter().enumerate() {
                if let Some(edited) = edit_strings(item, Place::Elsewhere, edit) {
                    copy.get_or_insert_with(|| items.clone())[index] = edited;
                }
            }
            copy.map(Json::Array)
        }
        Json::Object(fields) => {
            let mut copy: Option<Vec<_>> = None;
            for (index, (key, value)) in fields.iter().enumerate() {
                let (new_key, new_value) =
                    (edit(key, Place::Key), edit_strings(value, Place::Under(key), edit));
                if new_key.is_some() || new_value.is_some() {
                    let entry = &mut copy.get_or_insert_with(|| fields.clone().into_iter().collect())[index];
                    *entry =
                        (new_key.unwrap_or_else(|| key.clone()), new_value.unwrap_or_else(|| value.clone()));
                }
            }
            copy.map(Json::from_iter)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_come_out_as_they_went_in_even_among_digits() {
        let marks = [(0, 9), (2, 99_999_999), (2, 0), (6, 7)].map(|(at, number)| Mark { at, number });
        assert_eq!(
            remove(&insert("99é90", marks.map(|it| (it.at, mark(it.number))))),
            ("99é90".to_owned(), marks.to_vec())
        );
    }
}

//! `continue_final_message`: the text stops where the last message does.
//!
//! As in Transformers, a tag is added to the message, and the text is cut where the tag comes out.

use serde_json::{Map, Value as Json};

use super::Error;
use super::context::{REASONING_FIELDS, clean_message};
use crate::jinja::is_python_space;

/// Its last space tells whether the template trims the message.
const TAG: &str = "CONTINUE_FINAL_MESSAGE_TAG ";

/// The text that is left open.
#[derive(Debug)]
pub(super) struct OpenText(String);

impl OpenText {
    /// Tags `field` of the last message, which is the one at `index`.
    pub fn tag(index: usize, message: &mut Json, field: &str, template: &str) -> Result<Self, Error> {
        let mut fields: Map<_, _> =
            clean_message(index, message)?.map(|(key, value)| (key.to_owned(), value.clone())).collect();
        let Some(value) = fields.get(field) else {
            return Err(refusal(format_args!("the last message has no `{field}`")));
        };
        let copies = if REASONING_FIELDS.contains(&field) {
            REASONING_FIELDS.into_iter().filter(|name| fields.get(*name) == Some(value)).collect()
        } else {
            vec![field]
        };
        if !copies.iter().any(|name| template.contains(name)) {
            return Err(refusal(format_args!("the template never reads `{field}`")));
        }
        let mut open = String::new();
        for name in copies {
            let Some(text) = fields.get_mut(name).and_then(last_text) else {
                return Err(refusal(format_args!("the last message's `{field}` has no text to continue")));
            };
            open.clone_from(text);
            text.push_str(TAG);
        }
        *message = fields.into();
        Ok(Self(open))
    }

    /// Fails if the template has dropped or changed the text.
    pub fn check(&self, rendered: &str) -> Result<(), Error> {
        if rendered.contains(self.0.trim_matches(is_python_space)) && rendered.contains(TAG.trim_end()) {
            return Ok(());
        }
        Err(refusal("the template drops or changes the text of the last message"))
    }
}

/// Removes the tag and all that follows it.
pub(super) fn cut(rendered: &mut String) {
    let Some(start) = rendered.rfind(TAG.trim_end()) else { return };
    let trims = !rendered[start..].starts_with(TAG);
    rendered.truncate(if trims { rendered[..start].trim_end_matches(is_python_space).len() } else { start });
}

fn last_text(value: &mut Json) -> Option<&mut String> {
    let text = match value {
        Json::Array(parts) => parts.iter_mut().rfind(|part| ends_search(part))?.get_mut("text")?,
        other => other,
    };
    match text {
        Json::String(text) => Some(text),
        _ => None,
    }
}

/// Whether Python's `"text" in part` is true, or raises.
fn ends_search(part: &Json) -> bool {
    match part {
        Json::Object(fields) => fields.contains_key("text"),
        Json::Array(items) => items.iter().any(|item| item == "text"),
        Json::String(text) => text.contains("text"),
        _ => true,
    }
}

pub(super) fn refusal(why: impl std::fmt::Display) -> Error {
    Error::Request(format!("continue_final_message is set, but {why}"))
}

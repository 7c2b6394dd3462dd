//! What a template makes of a tool call's arguments.

use serde_json::{Map, Value};

use super::conversation::{calls_mut, function, is_reply, parsed_arguments, set_arguments, tool_calls};
use super::markup::differing;
use super::step::Step;

/// The arguments of one call in the latest reply that makes any.
pub(super) struct Written {
    pub given: Map<String, Value>,
    pub given_as_string: bool,
    /// The text that they add to the render, and its offset.
    pub text: String,
    pub start: usize,
}

/// Finds each call's arguments by rendering again without them.
pub(super) fn written(step: &Step) -> Vec<Written> {
    let messages = &step.request.messages;
    let latest = messages.iter().rposition(|message| is_reply(message) && !tool_calls(message).is_empty());
    let Some((reply, text)) = latest.zip(step.text()) else { return Vec::new() };
    let of_call = |(index, call): (usize, &Value)| {
        let arguments = &function(call)["arguments"];
        let given = parsed_arguments(arguments).filter(|given| !given.is_empty())?;
        let mut emptied = step.request.clone();
        set_arguments(calls_mut(&mut emptied.messages[reply]).nth(index)?.get_mut("arguments")?, Map::new());
        let mut bytes = differing(text, &step.bench.subject.text(&emptied)?);
        // Arguments in tags start like the tag that follows them.
        if text[..bytes.start].ends_with('<') && text[bytes.clone()].ends_with('<') {
            bytes = bytes.start - 1..bytes.end - 1;
        }
        Some(Written {
            given,
            given_as_string: arguments.is_string(),
            start: bytes.start,
            text: text[bytes].into(),
        })
    };
    // Each costs a render, and a template treats its tenth call like its third.
    tool_calls(&messages[reply]).iter().enumerate().take(8).filter_map(of_call).collect()
}

impl Written {
    /// Whether some key or string among the arguments has this text, so that it is the data's own.
    pub fn was_given(&self, text: &str) -> bool {
        fn holds(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => string.contains(text),
                Value::Array(items) => items.iter().any(|item| holds(item, text)),
                Value::Object(fields) => in_fields(fields, text),
                _ => false,
            }
        }
        fn in_fields(fields: &Map<String, Value>, text: &str) -> bool {
            fields.iter().any(|(key, value)| key.contains(text) || holds(value, text))
        }
        in_fields(&self.given, text)
    }
}

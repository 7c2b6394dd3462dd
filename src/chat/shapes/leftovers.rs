//! The keys that a row's shape does not use. Most are metadata, but some hold what was to be trained.

use serde_json::{Map, Value};

use super::error::{Result, quoted};
use super::{Conversion, SampleFault, is_empty, layout};
use crate::chat::Sample;

/// Keys that change what a model sees or learns, besides those of the conversation itself.
const CONSEQUENTIAL: [&str; 15] = [
    "audio",
    "audios",
    "chat_template",
    "chat_template_kwargs",
    "documents",
    "functions",
    "image",
    "images",
    "reasoning",
    "reasoning_content",
    "thinking",
    "tool_calls",
    "tools",
    "video",
    "videos",
];

/// Unpaired preference data marks an answer that must not be learnt with `false` here.
const DESIRABLE: [&str; 2] = ["label", "kto_tag"];

impl Conversion {
    pub(super) fn check_leftovers(&self, row: &Map<String, Value>, sample: &Sample) -> Result<()> {
        for (key, value) in row {
            let name = key.trim().to_ascii_lowercase();
            if DESIRABLE.contains(&name.as_str()) && *value == false {
                let message = format!("`{key}` is false, yet the answer would be trained as a good one");
                self.tolerate(SampleFault::UnusedKey, message)?;
            } else if (layout::is_conversation_key(&name) || CONSEQUENTIAL.contains(&name.as_str()))
                && !repeats(value, &sample.request.messages)
            {
                let message =
                    format!("{} would be left out: the other keys make the conversation", quoted(key));
                self.tolerate(SampleFault::UnusedKey, message)?;
            }
        }
        Ok(())
    }
}

/// Many data sets give the prompt, or all the messages, a second time.
fn repeats(value: &Value, messages: &[Value]) -> bool {
    match value {
        _ if is_empty(value) => true,
        Value::String(text) => messages.iter().any(|message| mentions(message, text.trim())),
        Value::Array(copies) => {
            // A copy has its messages in the same order, so one pass finds them all.
            let mut messages = messages.iter();
            copies.iter().all(|copy| {
                let text = copy["content"].as_str().or_else(|| copy["value"].as_str());
                messages.any(|message| message == copy || text.is_some_and(|text| mentions(message, text)))
            })
        }
        // A flag or a score, such as `reasoning: true`.
        Value::Bool(_) | Value::Number(_) => true,
        _ => false,
    }
}

fn mentions(value: &Value, text: &str) -> bool {
    match value {
        Value::String(whole) => whole.contains(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(members) => {
            members.iter().any(|(key, member)| key != "role" && key != "type" && mentions(member, text))
        }
        _ => false,
    }
}

//! Arrow gives every row the keys of every other row, as nulls. They must not reach a prompt.
//!
//! In most places a null and an absent key mean the same, and nulls are simply dropped. In tool
//! arguments, schemas and results a null can be meant, so there it depends on the row's origin.

use serde_json::{Map, Value};

/// What a null means in tool arguments, schemas and results. Those inside JSON strings always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Nulls {
    /// An absent key if the row shows that Arrow padded it, and otherwise a value.
    #[default]
    Auto,
    /// A value.
    Keep,
    /// An absent key.
    Drop,
}

impl Nulls {
    pub(super) fn are_padding(self, row: &Map<String, Value>) -> bool {
        match self {
            Self::Auto => {
                row.values().filter_map(Value::as_array).any(|list| has_padded_messages(list))
                    || row.get("tools").and_then(Value::as_array).is_some_and(|list| has_padded_tools(list))
            }
            Self::Keep => false,
            Self::Drop => true,
        }
    }
}

/// All messages have the same keys, so that even a user's has `tool_calls`.
fn has_padded_messages(messages: &[Value]) -> bool {
    let Some(Value::Object(first)) = messages.first() else { return false };
    first.get("tool_calls").is_some_and(Value::is_null)
        && messages.iter().all(|message| message.as_object().is_some_and(|it| it.keys().eq(first.keys())))
}

/// A parameter whose whole schema is null belongs to some other tool.
fn has_padded_tools(tools: &[Value]) -> bool {
    tools.iter().any(|tool| {
        let properties = &tool.get("function").unwrap_or(tool)["parameters"]["properties"];
        properties.as_object().is_some_and(|properties| properties.values().any(Value::is_null))
    })
}

/// Drops the object's own null members, and keeps the order of the rest.
pub(super) fn drop_members(object: &mut Map<String, Value>) {
    if object.values().any(Value::is_null) {
        object.retain(|_, value| !value.is_null());
    }
}

/// Drops null members at every depth. A null in a list is never padding.
pub(super) fn drop_everywhere(value: &mut Value) {
    match value {
        Value::Object(object) => {
            drop_members(object);
            object.values_mut().for_each(drop_everywhere);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_everywhere),
        _ => {}
    }
}

//! Finding a member of a message, a tool or a call.
//!
//! These have only a few, and comparing their keys is several times quicker than the map's hashing.

use serde_json::{Map, Value};

/// What `json[key]` gives: null if there is no such member.
pub(crate) fn member<'j>(json: &'j Value, key: &str) -> &'j Value {
    let found = json.as_object().and_then(|object| object.iter().find(|(name, _)| *name == key));
    found.map_or(&Value::Null, |(_, value)| value)
}

pub(super) fn has(object: &Map<String, Value>, key: &str) -> bool {
    object.keys().any(|name| name == key)
}

/// Takes a member out, and keeps the order of the rest.
pub(super) fn remove(object: &mut Map<String, Value>, key: &str) -> Option<Value> {
    has(object, key).then(|| object.shift_remove(key))?
}

//! Tool schemas and calls, in the form that Transformers documents.

use serde_json::{Map, Value};

use super::error::{Result, malformed, wrong_type};
use super::{Conversion, SampleFault, nulls, object};

/// Reads a list of objects, or a single one. The whole, or each item, may be a string of JSON.
pub(super) fn objects(what: &str, value: Value) -> Result<Vec<Map<String, Value>>> {
    let items = match unpacked(what, value)? {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        single => vec![single],
    };
    let each = |item| match unpacked(what, item)? {
        Value::Object(item) => Ok(item),
        other => Err(wrong_type(&format!("each item of {what}"), "an object", &other)),
    };
    items.into_iter().map(each).collect()
}

/// Parses a string as the JSON that it holds. A blank one holds null.
pub(super) fn unpacked(what: &str, value: Value) -> Result<Value> {
    match value {
        Value::String(text) if text.trim().is_empty() => Ok(Value::Null),
        Value::String(text) => serde_json::from_str(&text)
            .map_err(|error| malformed(format!("{what} is a string, but not of JSON: {error}"))),
        other => Ok(other),
    }
}

/// Wraps a bare function, as a schema or as a call.
pub(super) fn of_type_function(function: Map<String, Value>) -> Map<String, Value> {
    object([("type", "function".into()), ("function", function.into())])
}

impl Conversion {
    pub(super) fn calls(&self, what: &str, value: Value) -> Result<Vec<Value>> {
        objects(what, value)?.into_iter().map(|call| self.call(call)).collect()
    }

    fn call(&self, mut call: Map<String, Value>) -> Result<Value> {
        nulls::drop_members(&mut call);
        if !call.contains_key("function") {
            let id = call.shift_remove("id");
            call.shift_remove("type");
            call = of_type_function(call);
            call.extend(id.map(|id| ("id".to_owned(), id)));
        }
        match &mut call["function"] {
            Value::Object(function) => self.function(function)?,
            other => return Err(wrong_type("a tool call's `function`", "an object", other)),
        }
        Ok(call.into())
    }

    fn function(&self, function: &mut Map<String, Value>) -> Result<()> {
        nulls::drop_members(function);
        if !function.get("name").is_some_and(Value::is_string) {
            return Err(malformed("a tool call has no `name`"));
        }
        let has_other_keys = function.len() > 1;
        match function.get_mut("arguments") {
            Some(arguments) => self.arguments(arguments),
            None if has_other_keys => Err(malformed("a tool call has other keys in place of `arguments`")),
            None => {
                function.insert("arguments".into(), Map::new().into());
                Ok(())
            }
        }
    }

    /// Templates take an object. Given OpenAI's string, many encode it a second time.
    fn arguments(&self, arguments: &mut Value) -> Result<()> {
        let parsed = match &*arguments {
            Value::Object(_) => return Ok(()),
            Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
            Value::String(text) => serde_json::from_str(text),
            other => serde_json::from_value(other.clone()),
        };
        match parsed {
            Ok(_) if self.keep_argument_strings && arguments.is_string() => {}
            Ok(parsed) => *arguments = parsed.into(),
            Err(error) => self.tolerate(
                SampleFault::BadArguments,
                format!("a tool call's `arguments` are not a JSON object: {error}"),
            )?,
        }
        Ok(())
    }
}

//! What Transformers does to a request before the template sees it.

use serde_json::{Map, Value as Json};

use super::Error;
use crate::chat::Request;
use crate::jinja::{Context, Value};

/// The names that reasoning goes by, in the order in which Transformers looks for them.
pub(super) const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

/// Drops null fields, and copies the reasoning to the names that templates read.
pub(super) fn clean_message(index: usize, message: &Json) -> Result<Vec<(&str, &Json)>, Error> {
    let Json::Object(message) = message else {
        return Err(Error::Request(format!("message {index} is not an object")));
    };
    let mut fields: Vec<_> = message
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.as_str(), value))
        .collect();
    let reasoning =
        REASONING_FIELDS.iter().find_map(|name| message.get(*name).filter(|value| !value.is_null()));
    if let Some(reasoning) = reasoning {
        // Templates can print a whole message, so the order of its keys matters.
        fields.insert(0, ("thinking", reasoning));
        fields.push(("reasoning_content", reasoning));
    }
    Ok(fields)
}

pub(super) fn message_value(index: usize, message: &Json) -> Result<Value, Error> {
    let fields =
        clean_message(index, message)?.into_iter().map(|(key, value)| Ok((key, Value::from_json(value)?)));
    Ok(Value::dict(fields.collect::<Result<Vec<_>, Error>>()?))
}

pub(super) fn context(
    request: &Request,
    messages: Vec<Value>,
    special_tokens: &Map<String, Json>,
) -> Result<Context, Error> {
    let mut variables = Vec::new();
    for (name, value) in special_tokens.iter().chain(&request.chat_template_kwargs) {
        variables.push((name.as_str(), Value::from_json(value)?));
    }
    variables.extend([
        ("messages", Value::list(messages)),
        ("tools", objects("tools", request.tools.as_deref())?),
        ("documents", objects("documents", request.documents.as_deref())?),
        ("add_generation_prompt", request.add_generation_prompt.into()),
    ]);
    Ok(Context { variables: Value::dict(variables), now: request.now })
}

fn objects(name: &str, items: Option<&[Json]>) -> Result<Value, Error> {
    let Some(items) = items else { return Ok(Value::none()) };
    if let Some(index) = items.iter().position(|item| !item.is_object()) {
        return Err(Error::Request(format!("{name}[{index}] is not an object")));
    }
    Ok(Value::list(items.iter().map(Value::from_json).collect::<Result<Vec<_>, _>>()?))
}

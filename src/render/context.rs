//! What Transformers does to a request before the template sees it.

use serde_json::{Map, Value as Json};

use super::Error;
use crate::chat::member;
use crate::jinja::Value;

/// The names that reasoning goes by, in the order in which Transformers looks for them.
pub(crate) const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

pub(crate) fn reasoning(message: &Json) -> Option<&Json> {
    REASONING_FIELDS.iter().map(|name| member(message, name)).find(|value| !value.is_null())
}

/// Drops null fields, and copies the reasoning to the names that templates read. A key may come
/// twice: it then keeps its first place and takes its last value.
pub(super) fn clean_message(
    index: usize,
    message: &Json,
) -> Result<impl Iterator<Item = (&str, &Json)>, Error> {
    let Json::Object(fields) = message else {
        return Err(Error::Request(format!("messages[{index}] is not an object")));
    };
    let reasoning = reasoning(message);
    let present =
        fields.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.as_str(), value));
    // Templates can print a whole message, so the order of its keys matters.
    let first = reasoning.map(|reasoning| ("thinking", reasoning));
    Ok(first.into_iter().chain(present).chain(reasoning.map(|reasoning| ("reasoning_content", reasoning))))
}

pub(super) fn message_value(index: usize, message: &Json) -> Result<Value, Error> {
    let fields = clean_message(index, message)?.map(|(key, value)| Ok((key, Value::from_json(value)?)));
    Ok(Value::dict(fields.collect::<Result<Vec<_>, Error>>()?))
}

/// The tools or the documents.
pub(super) fn objects_value(name: &str, items: Option<&[Json]>) -> Result<Value, Error> {
    let Some(items) = items else { return Ok(Value::none()) };
    if let Some(index) = items.iter().position(|item| !item.is_object()) {
        return Err(Error::Request(format!("{name}[{index}] is not an object")));
    }
    Ok(Value::list(items.iter().map(Value::from_json).collect::<Result<Vec<_>, _>>()?))
}

/// In Python the kwargs share one namespace with the arguments of `apply_chat_template`, so those of
/// the same name never reach the template.
pub(super) fn check_kwargs(kwargs: &Map<String, Json>) -> Result<(), Error> {
    for name in kwargs.keys() {
        match name.as_str() {
            "self"
            | "conversation"
            | "conversations"
            | "messages"
            | "tools"
            | "documents"
            | "chat_template"
            | "add_generation_prompt"
            | "continue_final_message"
            | "tokenize" => {
                return Err(Error::Request(format!(
                    "`{name}` cannot be in chat_template_kwargs: apply_chat_template already has that argument"
                )));
            }
            "padding"
            | "truncation"
            | "max_length"
            | "return_tensors"
            | "return_dict"
            | "tokenizer_kwargs"
            | "return_assistant_tokens_mask"
            | "sanitize_control_tokens" => {
                return Err(Error::Unsupported(format!(
                    "`{name}` in chat_template_kwargs is an option of Transformers' tokenizer, \
                     not a variable for the template"
                )));
            }
            _ => {}
        }
    }
    Ok(())
}

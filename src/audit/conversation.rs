//! Reading and building messages.

use serde_json::{Map, Value, json};

use crate::chat::Request;

pub(crate) fn role(message: &Value) -> &str {
    message["role"].as_str().unwrap_or_default()
}

pub(super) fn is_reply(message: &Value) -> bool {
    role(message) == "assistant"
}

pub(super) fn tool_calls(message: &Value) -> &[Value] {
    message["tool_calls"].as_array().map_or(&[], Vec::as_slice)
}

/// Tools and calls come with or without the `function` wrapper.
pub(super) fn function(item: &Value) -> &Value {
    item.get("function").unwrap_or(item)
}

pub(super) fn function_mut(item: &mut Value) -> Option<&mut Map<String, Value>> {
    if item.get("function").is_some() { item["function"].as_object_mut() } else { item.as_object_mut() }
}

pub(super) fn calls_mut(message: &mut Value) -> impl Iterator<Item = &mut Map<String, Value>> {
    message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten().filter_map(function_mut)
}

/// A call's arguments, whether they came as an object or as a JSON string.
pub(super) fn parsed_arguments(arguments: &Value) -> Option<Map<String, Value>> {
    match arguments {
        Value::String(text) => serde_json::from_str(text).ok(),
        other => other.as_object().cloned(),
    }
}

/// Replaces a call's arguments, keeping the form that they came in.
pub(super) fn set_arguments(arguments: &mut Value, to: Map<String, Value>) {
    *arguments = if arguments.is_string() { Value::Object(to).to_string().into() } else { to.into() };
}

/// The reasoning and the answer of a reply that writes both in its content.
pub(super) fn split_inline_reasoning(content: &str) -> Option<(&str, &str)> {
    let (reasoning, answer) = content.trim_start().strip_prefix("<think>")?.split_once("</think>")?;
    Some((reasoning.trim(), answer.trim()))
}

/// The same request, cut to its first messages.
pub(super) fn prefix(request: &Request, length: usize, add_generation_prompt: bool) -> Request {
    Request {
        messages: request.messages[..length].to_vec(),
        tools: request.tools.clone(),
        documents: request.documents.clone(),
        add_generation_prompt,
        chat_template_kwargs: request.chat_template_kwargs.clone(),
        chat_template: request.chat_template.clone(),
        now: request.now,
        ..Request::default()
    }
}

pub(super) fn with_kwarg(request: &Request, name: &str, value: impl Into<Value>) -> Request {
    let mut request = request.clone();
    request.chat_template_kwargs.insert(name.into(), value.into());
    request
}

/// The same message with other fields, given as an object.
pub(super) fn with(mut message: Value, fields: Value) -> Value {
    if let (Some(message), Value::Object(fields)) = (message.as_object_mut(), fields) {
        message.extend(fields);
    }
    message
}

pub(super) fn without(mut message: Value, field: &str) -> Value {
    message.as_object_mut().map(|fields| fields.shift_remove(field));
    message
}

/// Turns string content into text parts, and leaves other content alone.
pub(super) fn into_parts(message: &mut Value, copies: usize) {
    if let Some(text) = message["content"].as_str() {
        let copies = if text.is_empty() { 1 } else { copies };
        message["content"] = vec![json!({"type": "text", "text": text}); copies].into();
    }
}

/// A message whose words [`reword`](super::fields::reword) is yet to choose.
pub(super) fn says(role: &str) -> Value {
    json!({"role": role, "content": "?"})
}

pub(super) fn user() -> Value {
    says("user")
}

pub(super) fn reply() -> Value {
    says("assistant")
}

pub(super) fn reasoned(reply: Value) -> Value {
    with(reply, json!({"reasoning_content": "?"}))
}

/// A reply that writes its reasoning in its content.
pub(super) fn inline_thought() -> Value {
    with(reply(), json!({"content": "<think>?</think>?"}))
}

const TOOL_NAMES: [&str; 2] = ["get_tide", "get_wind"];

/// Mistral's templates insist on nine letters and digits.
fn call_id(number: usize) -> String {
    format!("call{number:05}")
}

/// A reply with no text, and one call for each number.
pub(super) fn calls(numbers: &[usize]) -> Value {
    let call = |&number: &usize| {
        let function = json!({"name": TOOL_NAMES[number % 2], "arguments": {"port": "?"}});
        json!({"id": call_id(number), "type": "function", "function": function})
    };
    json!({"role": "assistant", "content": "", "tool_calls": numbers.iter().map(call).collect::<Vec<_>>()})
}

/// A reply with one call that has exactly these arguments.
pub(super) fn call_with(arguments: Value) -> Value {
    let mut message = calls(&[0]);
    message["tool_calls"][0]["function"]["arguments"] = arguments;
    message
}

/// The result of the call with this number.
pub(super) fn result(number: usize) -> Value {
    json!({"role": "tool", "tool_call_id": call_id(number), "name": TOOL_NAMES[number % 2], "content": "?"})
}

/// A question, a call and its result, which no id ties together.
pub(super) fn round_without_ids() -> [Value; 3] {
    let mut call = calls(&[0]);
    call["tool_calls"][0] = without(call["tool_calls"][0].take(), "id");
    [user(), call, without(result(0), "tool_call_id")]
}

/// The schemas of the tools that [`calls`] calls.
pub(super) fn tools() -> Vec<Value> {
    let schema = |(name, description)| {
        let port = json!({"type": "string", "description": "Where to look."});
        let parameters = json!({"type": "object", "properties": {"port": port}, "required": ["port"]});
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
    };
    TOOL_NAMES.into_iter().zip(["Looks up the tide.", "Looks up the wind."]).map(schema).collect()
}

/// The first of those tools alone, or both among others that are never called.
pub(super) fn tool_list(count: usize) -> Vec<Value> {
    let spare = ["moon", "swell", "fog", "depth"].map(|topic| {
        let mut tool = tools().remove(0);
        tool["function"]["name"] = format!("get_{topic}").into();
        tool["function"]["description"] = format!("Looks up the {topic}.").into();
        tool
    });
    tools().into_iter().chain(spare).take(count).collect()
}

/// A request that declares the tools if any message calls one.
pub(super) fn chat(messages: impl IntoIterator<Item = Value>) -> Request {
    let mut request = Request::new(messages);
    request.tools = request.messages.iter().any(|message| !tool_calls(message).is_empty()).then(tools);
    request
}

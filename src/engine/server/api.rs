//! How each server is asked to render a request.

use serde_json::{Value, json};

use crate::chat::Request;
use crate::engine::{FailureKind, Response, excerpt};
use crate::render::{REASONING_FIELDS, reasoning};

/// How the servers word a refusal that comes from their API's schema, before any template runs.
const SCHEMA_ERRORS: [&str; 10] = [
    "Failed to deserialize the JSON body",
    "validation error",
    "Failed to parse messages",
    "Failed to parse tools",
    "Failed to parse tool call arguments",
    "Expected 'content' to be",
    "must contain 'content'",
    "must contain either 'content' or 'tool_calls'",
    "function.arguments must be",
    "has invalid 'parameters' schema",
];

/// vLLM's words when the template ran and wrote nothing.
pub(super) const EMPTY_PROMPT: &str = "must contain at least one prompt token ID";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    Vllm,
    Sglang,
    LlamaCpp,
}

impl Api {
    /// The endpoints that render a chat, best first.
    pub(super) fn endpoints(self) -> &'static [&'static str] {
        match self {
            Self::Vllm => &["/v1/chat/completions/render", "/tokenize"],
            Self::Sglang => &["/tokenize"],
            Self::LlamaCpp => &["/apply-template"],
        }
    }

    /// The request as a chat-completions body, or why it cannot be one.
    /// `request.chat_template` must be source, not a name.
    pub(super) fn body(self, model: Option<&str>, request: &Request) -> Result<Value, &'static str> {
        let continues = match request.continue_final_message.field() {
            None => false,
            Some("content") if request.messages.last().is_some_and(|last| last["role"] == "assistant") => {
                true
            }
            Some(_) => return Err("the API can continue only the content of an assistant turn"),
        };
        let messages: Result<Vec<_>, _> = request.messages.iter().map(|given| self.message(given)).collect();
        let mut body = json!({"messages": messages?, "add_generation_prompt": request.add_generation_prompt});
        if let Some(model) = model {
            body["model"] = model.into();
        }
        if let Some(tools) = &request.tools {
            body["tools"] = tools.as_slice().into();
        }
        if continues {
            body["continue_final_message"] = true.into();
        }
        if continues && self == Self::Sglang {
            // SGLang opens the turn with the generation prompt, and insists on being asked to.
            if request.add_generation_prompt {
                return Err("SGLang gives `add_generation_prompt` another meaning in a continued message");
            }
            body["add_generation_prompt"] = true.into();
        }

        let mut kwargs = request.chat_template_kwargs.clone();
        let documents = request.documents.as_deref().map(Value::from);
        let template = request.chat_template.as_deref().map(Value::from);
        for (name, value) in [("documents", documents), ("chat_template", template)] {
            // Only vLLM has fields for these. The others hand their kwargs on.
            match (value, self) {
                (Some(value), Self::Vllm) => body[name] = value,
                (Some(value), _) => drop(kwargs.insert(name.into(), value)),
                (None, _) => {}
            }
        }
        if !kwargs.is_empty() {
            body["chat_template_kwargs"] = kwargs.into();
        }
        Ok(body)
    }

    /// The same message in the API's spelling.
    fn message(self, given: &Value) -> Result<Value, &'static str> {
        if !given.is_object() {
            return Err("the API takes only objects as messages");
        }
        // A server would also fetch whatever a media part names.
        if given["content"].as_array().is_some_and(|parts| parts.iter().any(|part| part["type"] != "text")) {
            return Err("only text parts are sent to a server");
        }
        let mut message = given.clone();
        move_reasoning(&mut message, if self == Self::Vllm { "reasoning" } else { "reasoning_content" });
        for arguments in tool_arguments(&mut message).filter(|arguments| !arguments.is_string()) {
            if !arguments.is_object() {
                return Err("the API takes only an object as a call's arguments");
            }
            *arguments = arguments.to_string().into();
        }
        Ok(message)
    }
}

/// A server's refusal as a response. It is worded alike on every run, as it may be accepted.
pub(super) fn refusal(message: &str) -> Response {
    if SCHEMA_ERRORS.iter().any(|words| message.contains(words)) {
        // What follows these quotes the request, or points into it.
        let gist =
            [" at line ", ": {"].iter().fold(message, |text, cut| text.split(cut).next().unwrap_or(text));
        let gist = gist.trim_start_matches("Failed to deserialize the JSON body into the target type: ");
        return Response::Unsupported(format!("the server's API does not take this: {}", excerpt(gist)));
    }
    // llama.cpp puts a trace before the cause, and vLLM quotes a random id.
    let cause = message.split_once("^\nError: ").map_or(message, |(_, cause)| cause);
    let message = match cause.split_once("`chatcmpl-") {
        Some((before, id)) => format!("{before}`…{}", id.trim_start_matches(char::is_alphanumeric)),
        None => cause.into(),
    };
    Response::failure(FailureKind::Render, message)
}

/// Puts a message's reasoning in this field, and in no other.
fn move_reasoning(message: &mut Value, field: &str) {
    if let (Some(reasoning), Value::Object(fields)) = (reasoning(message).cloned(), message) {
        fields.retain(|name, _| !REASONING_FIELDS.contains(&name.as_str()));
        fields.insert(field.into(), reasoning);
    }
}

/// The `arguments` of each of a message's tool calls.
pub(super) fn tool_arguments(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
    calls.into_iter().flatten().filter_map(|call| call.pointer_mut("/function/arguments"))
}

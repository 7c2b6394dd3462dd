//! One message, from OpenAI, Transformers, ShareGPT or LLaMA-Factory, as templates take it.

use serde_json::{Map, Value};

use super::attachments::Attachments;
use super::error::{Result, malformed, wrong_type};
use super::{Conversion, SampleFault, is_empty, nulls, object, take};
use crate::chat::members;

/// ShareGPT's role for an assistant turn whose text is one tool call, or a list of them.
const CALLER: &str = "function_call";

/// A message with none of these says nothing, which is a misspelt key more often than not.
const SAYING: [&str; 5] = ["content", "tool_calls", "reasoning_content", "thinking", "reasoning"];

/// Keys under which some tools keep content, and where templates do not look.
const UNREAD: [&str; 10] =
    ["value", "text", "refusal", "tool_call", "image", "images", "video", "videos", "audio", "audios"];

/// The role that templates know a speaker by.
fn known_role(written: &str) -> Option<&'static str> {
    Some(match written.trim().to_ascii_lowercase().as_str() {
        "system" => "system",
        "developer" => "developer",
        "user" | "human" => "user",
        "assistant" | "gpt" | CALLER => "assistant",
        "tool" | "observation" | "function" => "tool",
        "ipython" => "ipython",
        _ => return None,
    })
}

/// The role of a message that is not yet converted.
pub(super) fn role_of(message: &Value) -> Option<&'static str> {
    known_role(message["role"].as_str().or_else(|| message["from"].as_str())?)
}

impl Conversion {
    /// The message and its loss weight.
    pub(super) fn message(&self, message: Value, attachments: &mut Attachments) -> Result<(Value, f64)> {
        let Value::Object(mut message) = message else {
            return Err(wrong_type("a message", "an object", &message));
        };
        nulls::drop_members(&mut message);
        if !members::has(&message, "role") {
            message = from_sharegpt(message)?;
        }
        let weight = take_weight(&mut message)?;
        let role = normalise_role(&mut message)?;

        let mut calls = Vec::new();
        if let Some(given) = message.get_mut("tool_calls") {
            calls = self.calls("`tool_calls`", given.take())?;
        }
        if let Some(call) = members::remove(&mut message, "function_call") {
            calls.extend(self.calls("`function_call`", call)?);
        }
        if let Some(content) = message.get_mut("content")
            && !(role == Some("tool") && is_data(content))
        {
            let sorted = self.content(content.take(), attachments)?;
            *content = sorted.content;
            calls.extend(sorted.calls);
            add_reasoning(&mut message, sorted.reasoning)?;
        }
        // Templates ask whether the key is there, and then take its first call.
        match calls.is_empty() {
            true => members::remove(&mut message, "tool_calls"),
            false => message.insert("tool_calls".into(), calls.into()),
        };

        for (key, value) in &message {
            if UNREAD.contains(&key.as_str()) && !is_empty(value) {
                self.tolerate(SampleFault::UnusedKey, format!("templates do not read its `{key}`"))?;
            }
        }
        if !SAYING.iter().any(|key| members::has(&message, key)) {
            return Err(malformed("it has no `content`"));
        }
        Ok((message.into(), weight))
    }
}

/// An unknown role stays as it is, for labelling to refuse.
fn normalise_role(message: &mut Map<String, Value>) -> Result<Option<&'static str>> {
    let Value::String(written) = &message["role"] else {
        return Err(wrong_type("the role", "a string", &message["role"]));
    };
    let Some(role) = known_role(written) else { return Ok(None) };
    if written != role {
        if written.trim().eq_ignore_ascii_case(CALLER) {
            let calls = message.insert("content".into(), "".into());
            message.extend(calls.map(|calls| (CALLER.to_owned(), calls)));
        }
        message["role"] = role.into();
    }
    Ok(Some(role))
}

fn from_sharegpt(mut message: Map<String, Value>) -> Result<Map<String, Value>> {
    let role = message.shift_remove("from").ok_or_else(|| malformed("it has no `role` or `from`"))?;
    let mut renamed = object([("role", role)]);
    renamed.extend(take(&mut message, &["content", "value"]).map(|(_, text)| ("content".to_owned(), text)));
    renamed.extend(message);
    Ok(renamed)
}

fn take_weight(message: &mut Map<String, Value>) -> Result<f64> {
    let Some((key, weight)) = take(message, &["loss_weight", "weight", "train"]) else { return Ok(1.0) };
    (weight.as_bool().map(f64::from))
        .or_else(|| weight.as_f64().filter(|weight| *weight >= 0.0))
        .ok_or_else(|| malformed(format!("`{key}` must be true, false or a number that is not negative")))
}

/// Some templates take a tool's result as any JSON, which is then not a list of blocks.
fn is_data(content: &Value) -> bool {
    match content {
        Value::String(_) => false,
        Value::Array(items) => items.is_empty() || items.iter().any(|item| !item["type"].is_string()),
        _ => true,
    }
}

fn add_reasoning(message: &mut Map<String, Value>, reasoning: String) -> Result<()> {
    if reasoning.is_empty() {
        return Ok(());
    }
    match message.insert("reasoning_content".into(), reasoning.into()) {
        Some(earlier) if !is_empty(&earlier) => {
            Err(malformed("it has both `reasoning_content` and reasoning blocks"))
        }
        _ => Ok(()),
    }
}

//! The things in a request that must reach the tokens.

use serde_json::Value as Json;

use super::conversation::Part;
use super::{Cause, context, marks, vetting};
use crate::chat::member;

/// Something that a template either prints or drops.
#[derive(Debug)]
pub(super) struct Field<'j> {
    pub part: Part,
    /// What it is called to lose it.
    pub cause: Cause,
    /// Its text; for a call, the name and then the keys and strings of the arguments. None is blank.
    pub strings: Vec<&'j str>,
    /// A tool's, which a template need not print.
    pub description: Option<&'j str>,
}

/// Adds the fields of one part of a request.
pub(super) fn collect<'j>(part: Part, json: &'j Json, fields: &mut Vec<Field<'j>>) {
    let mut add = |cause, mut strings: Vec<&'j str>| {
        strings.retain(|text| !text.trim().is_empty());
        if !strings.is_empty() {
            let tool = matches!(part, Part::Tool(_)).then(|| function(json));
            let description = tool.and_then(|tool| member(tool, "description").as_str());
            fields.push(Field { part, cause, strings, description });
        }
    };
    match part {
        Part::Kwarg => {}
        Part::Tool(_) => add(Cause::ToolsDropped, Vec::from_iter(function(json)["name"].as_str())),
        Part::Document(_) => {
            let text =
                json["text"].as_str().or_else(|| values(json).into_iter().max_by_key(|text| text.len()));
            add(Cause::DocumentsDropped, Vec::from_iter(text));
        }
        Part::Message(_) => {
            let cause = match vetting::role(json) {
                "assistant" => Cause::TextDropped,
                role if vetting::is_tool_role(role) => Cause::ToolResultDropped,
                _ => Cause::PromptDropped,
            };
            for text in texts(member(json, "content"), cause == Cause::ToolResultDropped) {
                add(cause, vec![text]);
            }
            if cause == Cause::TextDropped {
                for text in
                    context::reasoning(json).map(|reasoning| texts(reasoning, false)).unwrap_or_default()
                {
                    add(Cause::ReasoningDropped, vec![text]);
                }
                for call in member(json, "tool_calls").as_array().into_iter().flatten().map(function) {
                    let mut strings = Vec::from_iter(call["name"].as_str());
                    marks::each_string(&call["arguments"], &mut |text| strings.push(text));
                    add(Cause::ToolCallDropped, strings);
                }
            }
        }
    }
}

/// A tool or a call, with or without OpenAI's wrapper.
fn function(json: &Json) -> &Json {
    json.get("function").unwrap_or(json)
}

fn texts<'j>(content: &'j Json, may_be_data: bool) -> Vec<&'j str> {
    match content {
        Json::String(text) => vec![text],
        Json::Array(parts) => {
            let of_part = |part: &'j Json| match part["type"].as_str() {
                Some(kind) if vetting::is_known_block(kind) => Vec::from_iter(part["text"].as_str()),
                _ if may_be_data => data(part),
                _ => Vec::from_iter(part.as_str().or(part["text"].as_str())),
            };
            parts.iter().flat_map(of_part).collect()
        }
        _ => data(content),
    }
}

/// The strings of a structured result. A template may read it by key, so keys stand for it only if
/// it has no strings.
fn data(json: &Json) -> Vec<&str> {
    let mut strings = values(json);
    if strings.is_empty() {
        marks::each_string(json, &mut |key| strings.push(key));
    }
    strings
}

fn values(json: &Json) -> Vec<&str> {
    match json {
        Json::String(text) => vec![text],
        Json::Array(items) => items.iter().flat_map(values).collect(),
        Json::Object(fields) => fields.values().flat_map(values).collect(),
        _ => Vec::new(),
    }
}

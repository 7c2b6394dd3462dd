//! The pieces of text in a conversation, and where they land in its render.
//!
//! Real words repeat and resemble markup, so they cannot be found again. Rules that need
//! positions therefore work on a reworded copy, in which every piece is unique.

use std::ops::Range;

use serde_json::Value;

use super::conversation::{
    calls_mut, function, is_reply, parsed_arguments, role, set_arguments, split_inline_reasoning, tool_calls,
};
use crate::chat::Request;
use crate::render::REASONING_FIELDS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// String content, or a text part.
    Text,
    Reasoning,
    /// A string argument of a call.
    Argument,
}

/// One piece of a message's text.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub message: usize,
    pub kind: Kind,
    pub words: String,
    /// Its bytes in the render, unless it never arrives.
    pub place: Option<Range<usize>>,
}

/// Every piece that has words, looked up in `text`.
pub(super) fn locate(request: &Request, text: &str) -> Vec<Field> {
    let mut fields = Vec::new();
    for (message, value) in request.messages.iter().enumerate() {
        for (kind, words) in pieces(value) {
            let place = text.find(&words).map(|start| start..start + words.len());
            fields.push(Field { message, kind, words, place });
        }
    }
    fields
}

pub(super) fn has_reasoning(message: &Value) -> bool {
    pieces(message).iter().any(|(kind, _)| *kind == Kind::Reasoning)
}

fn pieces(message: &Value) -> Vec<(Kind, String)> {
    let mut pieces = Vec::new();
    let mut add = |kind, words: Option<&str>| {
        pieces
            .extend(words.map(str::trim).filter(|words| !words.is_empty()).map(|words| (kind, words.into())));
    };
    add(Kind::Reasoning, REASONING_FIELDS.iter().find_map(|name| message[*name].as_str()));
    let parts = message["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
    for text in message["content"].as_str().into_iter().chain(parts) {
        let inline = split_inline_reasoning(text).filter(|_| is_reply(message));
        add(Kind::Reasoning, inline.map(|(reasoning, _)| reasoning));
        add(Kind::Text, Some(inline.map_or(text, |(_, answer)| answer)));
    }
    for call in tool_calls(message) {
        for value in parsed_arguments(&function(call)["arguments"]).unwrap_or_default().values() {
            add(Kind::Argument, value.as_str());
        }
    }
    pieces
}

/// The same conversation in short, unique words. Each message's words depend only on its place,
/// so a prefix of the copy is the copy of the prefix.
pub(super) fn reword(request: &Request) -> Request {
    let mut request = request.clone();
    for (index, message) in request.messages.iter_mut().enumerate() {
        reword_message(message, index + 1);
    }
    request
}

fn reword_message(message: &mut Value, number: usize) {
    let replies = is_reply(message);
    let noun = match role(message) {
        "user" => "Question",
        "assistant" => "Answer",
        "tool" => "Result",
        _ => "Instruction",
    };
    let mut used = Vec::new();
    let mut words = |noun: &'static str| {
        let earlier = used.iter().filter(|other| **other == noun).count();
        used.push(noun);
        if earlier == 0 { format!("{noun} {number}.") } else { format!("{noun} {number}-{}.", earlier + 1) }
    };
    let mut replace = |slot: Option<&mut Value>, noun| {
        let Some(Value::String(text)) = slot else { return };
        let mut unless_blank = |old: &str, noun| if old.trim().is_empty() { old.into() } else { words(noun) };
        *text = match split_inline_reasoning(text).filter(|_| replies) {
            Some((reasoning, answer)) => {
                format!(
                    "<think>\n{}\n</think>\n\n{}",
                    unless_blank(reasoning, "Thought"),
                    unless_blank(answer, noun)
                )
            }
            None => unless_blank(text, noun),
        };
    };
    for name in REASONING_FIELDS {
        replace(message.get_mut(name), "Thought");
    }
    match message.get_mut("content") {
        Some(Value::Array(parts)) => parts.iter_mut().for_each(|part| replace(part.get_mut("text"), noun)),
        content => replace(content, noun),
    }
    for slot in calls_mut(message).filter_map(|call| call.get_mut("arguments")) {
        if let Some(mut arguments) = parsed_arguments(slot) {
            arguments.values_mut().for_each(|value| replace(Some(value), "Place"));
            set_arguments(slot, arguments);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn rewording_keeps_the_shape_and_makes_every_piece_unique() {
        let text = json!({"type": "text", "text": "a"});
        let call = json!({"function": {"name": "f", "arguments": "{\"x\": \"a\", \"n\": 1}"}});
        let request = reword(&Request::new([
            json!({"role": "user", "content": [text, {"type": "image"}, text]}),
            json!({"role": "assistant", "content": "", "tool_calls": [call, call]}),
            json!({"role": "assistant", "content": "<think>a</think>a"}),
        ]));
        let words: Vec<_> = locate(&request, "").into_iter().map(|field| field.words).collect();
        assert_eq!(
            words,
            ["Question 1.", "Question 1-2.", "Place 2.", "Place 2-2.", "Thought 3.", "Answer 3."]
        );
        assert_eq!(request.messages[1]["content"], "");
        assert_eq!(
            request.messages[1]["tool_calls"][0]["function"]["arguments"],
            r#"{"x":"Place 2.","n":1}"#
        );
        assert_eq!(reword(&request), request);
    }
}

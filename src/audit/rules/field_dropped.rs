//! `field-dropped`

use serde_json::{Map, Value};

use crate::audit::conversation::{function, role, tool_calls};
use crate::audit::fields::{Field, Kind};
use crate::audit::finding::Severity::{Error, Info, Warning};
use crate::audit::markup::{quoted, words};
use crate::audit::rule::{Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::audit::support::Handling;
use crate::render::{Cause, Loss, Part};

pub(super) const RULE: Rule = Rule {
    name: "field-dropped",
    finds: "Text, a content part, a system message, the last reply's reasoning, a tool, a call, an argument \
            or a result vanishes with no error.",
    matters: "The model never sees it. A turn that loses its call or its text trains the model to say nothing.",
    example: "{% if message.content %}{{ message.content }}{% else %}{{ message.tool_calls | tojson }}{% endif %}",
    fix: "Render it, or refuse the request with `raise_exception`. Until then, keep such rows out of the data.",
    reads: Reads::Words,
    obstacle: no_obstacle,
    check,
};

fn check(step: &Step) -> Vec<Fault> {
    if step.text().is_none() {
        return Vec::new();
    }
    let losses = step.bench.subject.renderer.dropped_fields(&step.request).unwrap_or_default();
    let mut faults: Vec<_> = losses.iter().filter_map(|loss| describe(step, loss)).collect();
    if !losses.iter().any(|loss| loss.cause == Cause::ToolsDropped) {
        faults.extend(dropped_from_schema(step));
    }
    if !losses.iter().any(|loss| loss.cause == Cause::ToolCallDropped) {
        faults.extend(dropped_value(step));
    }
    faults.extend(dropped_medium(step));
    faults
}

fn describe(step: &Step, loss: &Loss) -> Option<Fault> {
    let (request, support) = (&step.request, &step.bench.support);
    let index = if let Part::Message(index) = loss.part { index } else { 0 };
    let message = request.messages.get(index)?;
    let parts = message["content"].as_array().map_or(0, Vec::len);
    let in_parts = parts > 1 || (parts == 1 && !support.needs_parts());
    let is_kept_call =
        |field: &Field| field.message == index && field.kind == Kind::Argument && field.place.is_some();
    let for_everyone = if step.is_plain() { Error } else { Warning };
    let (cause, severity, what) = match (loss.cause, role(message)) {
        (Cause::ToolsDropped, _) => ("tools", Warning, "A tool's definition"),
        (Cause::DocumentsDropped, _) => ("documents", Warning, "A document"),
        (Cause::ReasoningDropped, _) if !must_keep_reasoning(step, index) => return None,
        (Cause::ReasoningDropped, _) if support.reasoning == Handling::Yes => {
            ("reasoning", Warning, "Reasoning")
        }
        (Cause::ReasoningDropped, _) => ("reasoning", Info, "Reasoning"),
        (Cause::ToolCallDropped, _)
            if tool_calls(message).len() > 1 && step.fields().iter().any(is_kept_call) =>
        {
            ("parallel-call", Warning, "One of several tool calls")
        }
        (Cause::ToolCallDropped, _) => ("tool-call", Warning, "A tool call, or part of one,"),
        (Cause::ToolResultDropped, _) => ("tool-result", Warning, "A tool's result"),
        (_, "system") if support.system_role != Handling::Yes => ("system", Warning, "A system message"),
        (_, "system" | "developer") if index > 0 => {
            ("later-system", Warning, "A system message after the first message")
        }
        (_, "assistant") if !tool_calls(message).is_empty() => {
            ("text-beside-call", Warning, "The text beside a tool call")
        }
        (_, "assistant") if message["tool_calls"].is_array() => {
            ("text-beside-no-calls", Warning, "The text beside an empty list of tool calls")
        }
        _ if in_parts => ("part", Warning, "A text part"),
        (_, "system" | "developer") => ("system", Warning, "A system message"),
        (_, "assistant") => ("reply", for_everyone, "The assistant's text"),
        _ => ("question", for_everyone, "The user's text"),
    };
    let fault = |words: &str| {
        Fault::new(cause, severity, format!("{what} vanishes: {}", quoted(words))).quoting(words)
    };
    Some(match missing_words(step, loss) {
        Some(words) => fault(words),
        None => Fault::new(cause, severity, format!("{what} vanishes")),
    })
}

/// Earlier reasoning is `history-rewrite`'s concern, and a kwarg may well ask for none at all.
fn must_keep_reasoning(step: &Step, message: usize) -> bool {
    let kwargs = &step.bench.support.kwargs;
    let is_asked_for = match &kwargs.thinking_switch {
        Some(switch) => kwargs.thinks(&step.request) && step.options().all(|name| name == switch),
        None => step.options().next().is_none(),
    };
    is_asked_for && message + 1 == step.request.messages.len()
}

/// Some of the lost text, which a search of the output confirms to be missing.
fn missing_words<'s>(step: &'s Step, loss: &Loss) -> Option<&'s str> {
    let (request, text) = (&step.request, step.text()?);
    let missing = |value: &'s Value| value.as_str().filter(|words| !text.contains(words));
    let index = match loss.part {
        Part::Tool(index) => return missing(&function(request.tools.as_ref()?.get(index)?)["name"]),
        Part::Document(index) => return missing(&request.documents.as_ref()?.get(index)?["text"]),
        Part::Message(index) => index,
        Part::Kwarg => return None,
    };
    let is_lost = |field: &&Field| {
        let is_of_its_kind = match field.kind {
            Kind::Reasoning => loss.cause == Cause::ReasoningDropped,
            Kind::Argument => loss.cause == Cause::ToolCallDropped,
            Kind::Text => !matches!(loss.cause, Cause::ReasoningDropped | Cause::ToolCallDropped),
        };
        field.message == index && field.place.is_none() && is_of_its_kind
    };
    let mut calls =
        tool_calls(&request.messages[index]).iter().filter(|_| loss.cause == Cause::ToolCallDropped);
    let in_call = |call: &'s Value| {
        let mut names =
            function(call)["arguments"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        missing(&function(call)["name"]).or_else(|| names.find(|name| !text.contains(name)))
    };
    step.fields().iter().find(is_lost).map(|field| field.words.as_str()).or_else(|| calls.find_map(in_call))
}

/// A tool whose name arrives can still lose its description or its parameters.
fn dropped_from_schema(step: &Step) -> Option<Fault> {
    let text = step.text().filter(|_| step.request.messages.len() <= 2)?;
    let phrases = step.request.tools.iter().flatten().map(function).flat_map(|tool| {
        let parameters = tool["parameters"]["properties"].as_object().into_iter().flatten();
        let of_parameters =
            parameters.flat_map(|(name, schema)| [Some(name.as_str()), schema["description"].as_str()]);
        [tool["description"].as_str()].into_iter().chain(of_parameters).flatten()
    });
    // A whole phrase may be escaped or wrapped, but a word of ASCII stays as it is.
    let mut lost = phrases.filter(|phrase| words(phrase).any(|word| word.is_ascii() && !text.contains(word)));
    let phrase = lost.next()?;
    Some(
        Fault::new(
            "tool-schema",
            Warning,
            format!("Part of a tool's definition vanishes: {}", quoted(phrase)),
        )
        .quoting(phrase),
    )
}

/// Numbers and booleans cannot be marked as strings are, so they are looked for where the call is written.
fn dropped_value(step: &Step) -> Option<Fault> {
    step.arguments().iter().filter(|arguments| !arguments.text.is_empty()).find_map(|arguments| {
        let written = arguments.text.to_lowercase();
        let (name, value) = arguments.given.iter().find(|(_, value)| {
            // Longer numbers have several spellings.
            let spelt = value.to_string();
            let is_short_number = value.is_number() && spelt.len() <= 6 && !spelt.contains('e');
            (value.is_boolean() || is_short_number) && !written.contains(&spelt)
        })?;
        let message = format!("The value of the argument {} vanishes: {value}", quoted(name));
        let fault = Fault::new("argument-value", Warning, message);
        Some(fault.at(Place::Output(arguments.start)).quoting(&value.to_string()))
    })
}

/// A part with no text is lost if the render is the same without it.
fn dropped_medium(step: &Step) -> Option<Fault> {
    let last = step.request.messages.len() - 1;
    let parts = step.request.messages[last]["content"].as_array()?;
    parts.iter().enumerate().take(8).find_map(|(index, part)| {
        let medium = part["type"].as_str().filter(|kind| matches!(*kind, "image" | "video" | "audio"))?;
        let mut without = step.request.clone();
        without.messages[last]["content"].as_array_mut()?.remove(index);
        (step.bench.subject.text(&without)? == step.text()?)
            .then(|| Fault::new("media", Warning, format!("A part of type {medium} vanishes")))
    })
}

//! `crash-on-valid-input`

use serde_json::Value;

use crate::audit::conversation::{function, tool_calls};
use crate::audit::finding::Severity;
use crate::audit::rule::{Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::jinja::TemplateErrorKind;
use crate::render::Error;

pub(super) const RULE: Rule = Rule {
    name: "crash-on-valid-input",
    finds: "The template fails by accident on an ordinary request. Its own `raise_exception` does not count, \
            nor does content in a format that it takes for no role.",
    matters: "A server answers with an internal error, and a training run stops at the first such row.",
    example: "{% for name, value in call.function.arguments | items %}",
    fix: "Test for the shape before using it, or refuse it with `raise_exception` and a message.",
    reads: Reads::Words,
    obstacle: no_obstacle,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let Err(Error::Template(error)) = &step.outcome else { return None };
    if error.kind != TemplateErrorKind::Runtime {
        return None;
    }
    let (cause, what) = trigger(step);
    let severity = if step.is_plain() { Severity::Error } else { Severity::Warning };
    let fault = Fault::new(cause, severity, format!("It crashes on {what}: {}", error.message));
    Some(Fault { is_told_by_line: true, ..fault.at(error.line.map_or(Place::Unknown, Place::Line)) })
}

/// The least usual thing in the request, which in a shrunk one is what the template trips on.
fn trigger(step: &Step) -> (&'static str, &'static str) {
    let any = |test: fn(&Value) -> bool| step.request.messages.iter().any(test);
    let needs_strings = step.bench.support.needs_string_arguments;
    let mut calls = step.request.messages.iter().flat_map(tool_calls);
    if any(|message| message["content"].is_null()) {
        ("no-content", "a message with no content")
    } else if needs_strings && calls.clone().any(|call| function(call)["arguments"].is_object()) {
        ("object-arguments", "tool arguments given as an object")
    } else if !needs_strings && calls.clone().any(|call| function(call)["arguments"].is_string()) {
        ("string-arguments", "tool arguments given as a JSON string")
    } else if any(|message| message["content"].is_array()) && !step.bench.support.needs_parts() {
        ("content-parts", "content given as parts")
    } else if calls.next().is_some() {
        ("tool-call", "a tool call")
    } else if any(|message| message["tool_calls"].is_array()) {
        ("no-calls", "an empty list of tool calls")
    } else if step.request.tools.is_some() {
        ("tools", "this list of tools")
    } else {
        ("conversation", "this conversation")
    }
}

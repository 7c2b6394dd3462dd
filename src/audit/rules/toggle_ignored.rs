//! `toggle-ignored`

use crate::audit::bench::Bench;
use crate::audit::conversation::with_kwarg;
use crate::audit::finding::Severity::{Info, Warning};
use crate::audit::kwargs::{ENABLE_THINKING, Kwarg, is_named_like_a_flag};
use crate::audit::markup::mentions_thinking;
use crate::audit::rule::{Fault, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::audit::support::Handling;

pub(super) const RULE: Rule = Rule {
    name: "toggle-ignored",
    finds: "A template with reasoning gives the same prompt with thinking on and off, or it reads a switch \
            that changes nothing.",
    matters: "Callers set the switch, get no error, and the model does as it would have done anyway.",
    example: "{% set thinking = enable_thinking | default(true, true) %}",
    fix: "Test the switch where the prompt is written, as in `{% if enable_thinking is false %}`. Allow \
          this rule if the model has only one mode.",
    reads: Reads::Shape,
    obstacle: no_obstacle,
    check,
};

fn check(step: &Step) -> Vec<Fault> {
    // Other kwargs may rightly override a switch.
    let switch = step.bench.support.kwargs.thinking_switch.as_deref().unwrap_or(ENABLE_THINKING);
    if step.reply().is_some() || step.options().any(|name| name != switch) {
        return Vec::new();
    }
    [thinking_ignored(step, switch), other_name(step, switch), dead_switch(step)]
        .into_iter()
        .flatten()
        .collect()
}

/// Servers and per-turn labels set the usual name, whatever the template calls its switch.
fn other_name(step: &Step, switch: &str) -> Option<Fault> {
    if switch == ENABLE_THINKING || step.options().next().is_some() {
        return None;
    }
    let message = format!("The template's switch is called {switch}, so {ENABLE_THINKING} changes nothing");
    same_either_way(step, ENABLE_THINKING, Fault::new("other-name", Info, message))
}

fn thinking_ignored(step: &Step, switch: &str) -> Option<Fault> {
    let Bench { subject, support, .. } = step.bench;
    let is_read = subject.variables.contains(switch) || subject.names(switch) || subject.sets(switch);
    let reasons = support.reasoning == Handling::Yes || subject.mentions("<think>");
    let (cause, severity, message) = if support.kwargs.thinking_switch.is_some() {
        ("here", Warning, format!("{switch} true and false give the same prompt for this conversation"))
    } else if is_read {
        ("read", Warning, format!("The template uses {switch}, but true and false give the same prompt"))
    } else if reasons && !support.kwargs.read.iter().any(is_another_switch) {
        ("unread", Info, format!("The template writes reasoning, but never reads {switch}"))
    } else {
        return None;
    };
    same_either_way(step, switch, Fault::new(cause, severity, message))
}

/// A working kwarg such as `reasoning_effort`, but not a misspelling of the usual one.
fn is_another_switch(kwarg: &Kwarg) -> bool {
    kwarg.changes_prompt
        && mentions_thinking(&kwarg.name)
        && strsim::levenshtein(&kwarg.name.to_lowercase(), ENABLE_THINKING) > 3
}

fn dead_switch(step: &Step) -> Option<Fault> {
    let is_switch = |name: &str| mentions_thinking(name) || is_named_like_a_flag(name);
    let is_dead =
        |kwarg: &&Kwarg| !kwarg.has_effect && kwarg.name != ENABLE_THINKING && is_switch(&kwarg.name);
    let name = &step.bench.support.kwargs.read.iter().find(is_dead)?.name;
    let message = format!("The template reads {name}, but no value of it changed any text");
    same_either_way(step, name, Fault::new("dead", Warning, message))
}

fn same_either_way(step: &Step, switch: &str, fault: Fault) -> Option<Fault> {
    let off = with_kwarg(&step.request, switch, false);
    let text = step.bench.subject.text(&off)?;
    let on = step.contrast("with the switch on", with_kwarg(&step.request, switch, true))?;
    (on.output == text).then(|| Fault { example: Some(off), ..fault.quoting(switch).beside(on) })
}

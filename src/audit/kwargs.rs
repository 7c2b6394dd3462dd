//! The kwargs that a template reads, and the values that make a difference.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};

use super::conversation::{
    calls, chat, inline_thought, reasoned, reply, result, says, user, with, with_kwarg,
};
use super::markup::{mentions_thinking, words};
use super::subject::Subject;
use super::support::Support;
use crate::chat::Request;
use crate::jinja::TemplateErrorKind;
use crate::render::Error;

/// The name by which servers and trainers switch reasoning on and off.
pub(super) const ENABLE_THINKING: &str = "enable_thinking";

/// That name, and others that templates give the same switch.
const THINKING_SWITCHES: [&str; 6] =
    [ENABLE_THINKING, "thinking", "think", "reasoning", "enable_reasoning", "use_thinking"];

/// The words that a kwarg such as `reasoning_effort` usually takes.
const LEVELS: [&str; 7] = ["low", "high", "medium", "none", "minimal", "xhigh", "max"];

/// Each setting of a kwarg costs a few dozen probes.
const MOST_SETTINGS: usize = 4;

/// Variables that Transformers provides.
const PROVIDED: [&str; 10] = [
    "messages",
    "tools",
    "documents",
    "add_generation_prompt",
    "raise_exception",
    "strftime_now",
    "namespace",
    "range",
    "dict",
    "loop",
];

#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Kwargs {
    pub read: Vec<Kwarg>,
    /// The boolean kwarg that turns reasoning on and off, if one works.
    #[serde(skip)]
    pub(super) thinking_switch: Option<String>,
    #[serde(skip)]
    pub(super) is_off_by_default: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Kwarg {
    pub name: String,
    /// Whether any value that was tried changed any outcome.
    pub has_effect: bool,
    /// Whether some value changes the prompt for a first question.
    #[serde(skip)]
    pub(super) changes_prompt: bool,
    /// Values that the template acts on, as opposed to printing them or failing.
    #[serde(skip)]
    pub(super) settings: Vec<Value>,
}

impl Kwargs {
    pub(super) fn learn(subject: &Subject, support: &Support) -> Self {
        let samples = Samples::new(subject, support);
        let read: Vec<_> = (subject.variables.iter())
            .filter(|name| !PROVIDED.contains(&name.as_str()) && !name.ends_with("_token"))
            .filter(|name| !is_local(subject, name))
            .map(|name| samples.try_kwarg(name))
            .collect();
        let is_switch = |name: &&str| {
            read.iter().any(|kwarg| kwarg.name == *name && kwarg.settings.iter().any(Value::is_boolean))
        };
        let thinking_switch = THINKING_SWITCHES.into_iter().find(is_switch);
        let is_off_by_default = thinking_switch.is_some_and(|switch| {
            let (question, default) = &samples.defaults[0];
            let is_default = |on: bool| samples.outcome(&with_kwarg(question, switch, on)) == *default;
            is_default(false) && !is_default(true)
        });
        Self { thinking_switch: thinking_switch.map(Into::into), is_off_by_default, read }
    }

    pub(super) fn follows_enable_thinking(&self) -> bool {
        self.thinking_switch.as_deref() == Some(ENABLE_THINKING)
    }

    /// Whether the request turns reasoning on or off, if it says and the template listens.
    pub(super) fn thinking(&self, request: &Request) -> Option<bool> {
        request.chat_template_kwargs.get(self.thinking_switch.as_ref()?)?.as_bool()
    }

    /// Whether reasoning is on for this request, by its own word or by default.
    pub(super) fn thinks(&self, request: &Request) -> bool {
        self.thinking(request).unwrap_or(!self.is_off_by_default)
    }
}

/// Whether the name says that the kwarg is true or false, as `keep_history` does.
pub(super) fn is_named_like_a_flag(name: &str) -> bool {
    let verbs =
        ["add", "enable", "disable", "use", "keep", "preserve", "clear", "drop", "strip", "include", "show"];
    THINKING_SWITCHES.contains(&name) || name.split('_').any(|word| verbs.contains(&word))
}

/// Whether the template sets this variable for its own use. One that it sets only as a default
/// is first asked about with `if`, `is defined` or `default`, and is a kwarg.
fn is_local(subject: &Subject, name: &str) -> bool {
    let sources = subject.model().templates().values();
    let tokens: Vec<_> = sources.flat_map(|source| words(source)).collect();
    let first = |is_at: &dyn Fn(&[&str]) -> bool| (0..tokens.len()).find(|start| is_at(&tokens[*start..]));
    let set = first(&|rest| rest.starts_with(&["set", name]) || rest.starts_with(&["macro", name]));
    let asked = first(&|rest| {
        rest[0] == name
            && matches!(
                rest[1..],
                ["default" | "d", ..] | ["is", "defined" | "undefined", ..] | ["is", "not", "defined", ..]
            )
            || rest.starts_with(&["not", name])
            || rest.starts_with(&["if", name])
    });
    // In `set name = name | default(…)` the question comes a few words after the `set`.
    set.is_some_and(|set| asked.is_none_or(|asked| asked > set + 6)) && name != ENABLE_THINKING
}

/// What a request comes to, as far as a kwarg can change it.
#[derive(PartialEq)]
enum Outcome {
    /// The text, and its generation spans if Transformers places them rightly.
    Text(String, Option<Vec<Range<usize>>>),
    Refused,
    Crashed,
}

/// A few conversations that between them reach most of a template, with their default outcomes.
struct Samples<'s> {
    subject: &'s Subject,
    defaults: Vec<(Request, Outcome)>,
}

impl<'s> Samples<'s> {
    fn new(subject: &'s Subject, support: &Support) -> Self {
        let thought = || reasoned(reply());
        let picture = with(user(), json!({"content": [{"type": "image"}, {"type": "text", "text": "?"}]}));
        let mut samples = Self { subject, defaults: Vec::new() };
        for request in [
            chat([user()]),
            chat([says("system"), user(), thought(), user()]),
            chat([user(), reasoned(calls(&[0])), result(0), thought(), user(), thought()]),
            chat([picture]),
            chat([user(), inline_thought(), user(), inline_thought()]),
            with_kwarg(&chat([user(), thought(), user(), thought()]), ENABLE_THINKING, false),
        ] {
            let add_generation_prompt = request.messages.last().is_some_and(|last| last["role"] == "user");
            let request = Request { add_generation_prompt, ..support.probe(&request) };
            let outcome = samples.outcome(&request);
            samples.defaults.push((request, outcome));
        }
        samples
    }

    fn outcome(&self, request: &Request) -> Outcome {
        match self.subject.render(request) {
            Ok(rendered) => {
                let spans = rendered.generation_spans().ok().map(Vec::from);
                Outcome::Text(rendered.text, spans)
            }
            Err(Error::Template(error)) if error.kind == TemplateErrorKind::Runtime => Outcome::Crashed,
            Err(_) => Outcome::Refused,
        }
    }

    fn try_kwarg(&self, name: &str) -> Kwarg {
        let mut kwarg =
            Kwarg { name: name.into(), has_effect: false, changes_prompt: false, settings: Vec::new() };
        for value in [true, false] {
            self.try_value(&mut kwarg, value.into(), is_named_like_a_flag(name));
        }
        let takes_words = mentions_thinking(name) || !kwarg.has_effect;
        if name == ENABLE_THINKING || !takes_words {
            return kwarg;
        }
        // If any word makes the template crash, the kwarg is of another type and the crash is ours.
        let takes_any_word = self.defaults.iter().all(|(request, default)| {
            *default == Outcome::Crashed
                || self.outcome(&with_kwarg(request, name, "other")) != Outcome::Crashed
        });
        let is_flag = !kwarg.settings.is_empty() && is_named_like_a_flag(name);
        for level in LEVELS.into_iter().filter(|level| !is_flag && self.subject.names(level)) {
            if kwarg.settings.len() < MOST_SETTINGS {
                self.try_value(&mut kwarg, level.into(), takes_any_word);
            }
        }
        // Other kwargs are compared with words of the template's own.
        let is_word = |text: &&str| {
            (1..=12).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
        };
        let mut candidates = indexmap::IndexSet::from(["high"]);
        candidates.extend(self.subject.literals.iter().map(String::as_str).filter(is_word));
        for word in candidates.into_iter().take(100) {
            if kwarg.settings.is_empty() {
                self.try_value(&mut kwarg, word.into(), takes_any_word);
            }
        }
        kwarg
    }

    /// A crash counts as acting on the value only if the value `is_of_its_type`.
    fn try_value(&self, kwarg: &mut Kwarg, value: Value, is_of_its_type: bool) {
        let printed = if value == true { "True" } else { "False" };
        let mut acts = false;
        for (index, (request, default)) in self.defaults.iter().enumerate() {
            let outcome = self.outcome(&with_kwarg(request, &kwarg.name, value.clone()));
            if outcome == *default {
                continue;
            }
            kwarg.has_effect = true;
            match outcome {
                Outcome::Text(text, _) if !text.contains(printed) => kwarg.changes_prompt |= index == 0,
                Outcome::Crashed if is_of_its_type => {}
                _ => return,
            }
            acts = true;
        }
        kwarg.settings.extend(acts.then_some(value));
    }
}

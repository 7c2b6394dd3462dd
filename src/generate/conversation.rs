//! Requests of the shapes that real clients send.

use jiff::civil::{DateTime, datetime};
use serde_json::{Map, Value, json};

use super::Generator;
use crate::chat::{Continuation, Request};
use crate::suite::PINNED_CLOCK;

/// An ordinary day, and those on which a template's date arithmetic carries.
const CLOCKS: [DateTime; 4] = [
    PINNED_CLOCK,
    datetime(2027, 1, 1, 0, 0, 0, 0),
    datetime(2028, 3, 1, 12, 0, 0, 0),
    datetime(2026, 12, 1, 23, 59, 59, 0),
];

/// What holds for a whole conversation, as it does for one client.
struct Habits {
    tools: Vec<Value>,
    calls_tools: bool,
    reasons: bool,
    sends_parts: bool,
}

impl Generator {
    /// An optional system message, then user and assistant in turn, with every tool call answered.
    /// It may end after any message.
    pub fn well_formed(&mut self) -> Request {
        let offers_tools = self.dice.percent(40);
        let habits = Habits {
            tools: if offers_tools { self.list(1, 2, Self::tool) } else { Vec::new() },
            calls_tools: self.dice.percent(if offers_tools { 75 } else { 15 }),
            reasons: self.dice.percent(40),
            sends_parts: self.dice.percent(20),
        };
        let mut request = Request::new(self.messages(&habits));
        request.tools = (offers_tools || self.dice.percent(4)).then_some(habits.tools);
        request.documents = self.dice.percent(6).then(|| self.list(0, 2, Self::document));
        request.chat_template_kwargs = self.kwargs();
        request.now = Some(self.dice.one_of(CLOCKS));

        let answered = request.messages.last().is_some_and(|last| last["role"] == "assistant");
        if answered && self.dice.percent(12) {
            request.continue_final_message = Continuation::Content(true);
        } else {
            request.add_generation_prompt = self.dice.percent(if answered { 15 } else { 80 });
        }
        request
    }

    fn messages(&mut self, habits: &Habits) -> Vec<Value> {
        let mut messages = Vec::new();
        if self.dice.percent(40) {
            let role = if self.dice.percent(90) { "system" } else { "developer" };
            messages.push(self.message(role, habits));
        }
        let mut last_question = 0;
        for _ in 0..self.dice.one_of([1, 1, 2, 2, 3]) {
            last_question = messages.len();
            messages.push(self.message("user", habits));
            while habits.calls_tools && self.dice.percent(50) {
                self.push_tool_round(&mut messages, habits);
            }
            messages.push(self.assistant_message(habits));
        }
        if self.dice.percent(55) {
            messages.truncate(self.dice.between(last_question + 1, messages.len() - 1));
        }
        messages
    }

    fn push_tool_round(&mut self, messages: &mut Vec<Value>, habits: &Habits) {
        let numbers = messages.len()..messages.len() + self.dice.one_of([1, 1, 1, 2, 3]);
        let calls: Vec<_> = numbers.map(|number| self.tool_call(&habits.tools, number)).collect();
        let mut caller = self.assistant_message(habits);
        self.maybe(60, &mut caller, "content", |this| this.dice.one_of([Some(""), Some(""), None]));
        caller["tool_calls"] = calls.clone().into();
        messages.push(caller);
        for call in calls {
            let mut result = self.message("tool", habits);
            result["tool_call_id"] = call["id"].clone();
            self.maybe(50, &mut result, "name", |_| call["function"]["name"].clone());
            messages.push(result);
        }
    }

    fn assistant_message(&mut self, habits: &Habits) -> Value {
        let mut message = self.message("assistant", habits);
        if habits.reasons && self.dice.percent(80) {
            let reasoning = self.text();
            match self.dice.between(0, 9) {
                0..=5 => message["reasoning_content"] = reasoning.into(),
                6 => message[self.dice.one_of(["thinking", "reasoning"])] = reasoning.into(),
                _ => message["content"] = format!("<think>\n{reasoning}\n</think>\n\n{}", self.text()).into(),
            }
        }
        message
    }

    fn message(&mut self, role: &str, habits: &Habits) -> Value {
        let content: Value = if habits.sends_parts && self.dice.percent(80) {
            self.list(1, 3, |this| this.part(role == "user")).into()
        } else {
            self.text().into()
        };
        json!({"role": role, "content": content})
    }

    pub(super) fn part(&mut self, may_be_media: bool) -> Value {
        if may_be_media && self.dice.percent(30) {
            json!({"type": self.dice.one_of(["image", "image", "video", "audio"])})
        } else {
            json!({"type": "text", "text": self.text()})
        }
    }

    fn document(&mut self) -> Value {
        json!({"title": self.text(), "text": self.text()})
    }

    /// About one of the template's variables, as a switch or with a value that its source mentions.
    fn kwargs(&mut self) -> Map<String, Value> {
        let mut kwargs = Map::new();
        let count = self.vocabulary.variables.len();
        for (name, neighbours) in self.vocabulary.variables.iter().zip(&self.vocabulary.neighbours) {
            // The special tokens are variables too, but clients leave them alone.
            if name.ends_with("_token") || self.dice.between(0, count) > 0 {
                continue;
            }
            let value = match self.dice.pick(neighbours) {
                Some(word) if self.dice.percent(50) => word.as_str().into(),
                _ => self.dice.percent(50).into(),
            };
            kwargs.insert(name.clone(), value);
        }
        kwargs
    }
}

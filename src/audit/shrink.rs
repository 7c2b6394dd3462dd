//! Cuts an example down while it stays a request that a client would send.
//!
//! The fuzzer's shrinker goes further, to orphaned tool results and calls with no name. A template
//! may fail on those for good reason, so they prove no fault.

use serde_json::Value;

use super::conversation::{calls_mut, function, is_reply, parsed_arguments, role, set_arguments, tool_calls};
use crate::chat::Request;
use crate::render::REASONING_FIELDS;

pub(crate) fn shrink(mut request: Request, shows_fault: impl Fn(&Request) -> bool) -> Request {
    // Enough for any example that is worth reading, and a bound for a row of thousands of turns.
    let mut tries = 0..400;
    loop {
        let found = simpler(&request).zip(&mut tries).find(|(candidate, _)| shows_fault(candidate));
        match found {
            Some((smaller, _)) => request = smaller,
            None => return request,
        }
    }
}

/// One way to make a request smaller.
enum Cut {
    Messages(std::ops::Range<usize>),
    Kwarg(String),
    Tools,
    /// Gives this message's content as a string: its only text part, or nothing.
    Content(usize),
    Tool(usize),
    Field {
        message: usize,
        name: &'static str,
    },
    Part {
        message: usize,
        index: usize,
    },
    Argument {
        message: usize,
        call: usize,
        name: String,
    },
}

fn simpler(request: &Request) -> impl Iterator<Item = Request> {
    cuts(request).into_iter().filter_map(|cut| apply(request.clone(), cut))
}

/// The boldest first.
fn cuts(request: &Request) -> Vec<Cut> {
    let messages = &request.messages;
    let starts =
        |test: fn(&Value) -> bool| Vec::from_iter((0..messages.len()).filter(|at| test(&messages[*at])));
    let (questions, replies) = (starts(|message| role(message) == "user"), starts(is_reply));
    let mut cuts = Vec::new();
    let halves = std::iter::successors(questions.len().checked_sub(1), |count| Some(count / 2));
    cuts.extend(
        halves.take_while(|count| *count > 1).map(|count| Cut::Messages(questions[0]..questions[count])),
    );
    cuts.extend(questions.windows(2).map(|pair| Cut::Messages(pair[0]..pair[1])));
    let rounds =
        replies.windows(2).filter(|pair| (pair[0] + 1..pair[1]).all(|at| role(&messages[at]) == "tool"));
    cuts.extend(rounds.map(|pair| Cut::Messages(pair[0]..pair[1])));
    let instructions = starts(|message| matches!(role(message), "system" | "developer"));
    cuts.extend(
        instructions.into_iter().filter(|at| at + 1 < messages.len()).map(|at| Cut::Messages(at..at + 1)),
    );
    cuts.extend(
        request.chat_template_kwargs.keys().filter(|name| !name.ends_with("_token")).cloned().map(Cut::Kwarg),
    );

    if let Some(tools) = &request.tools {
        let is_called = |tool: &Value| {
            messages.iter().flat_map(tool_calls).any(|call| function(call)["name"] == function(tool)["name"])
        };
        cuts.push(Cut::Tools);
        cuts.extend(
            (0..tools.len()).rev().filter(|at| tools.len() > 1 && !is_called(&tools[*at])).map(Cut::Tool),
        );
    }
    for (message, value) in messages.iter().enumerate() {
        let fields = REASONING_FIELDS.into_iter().filter(|name| value.get(name).is_some());
        cuts.extend(fields.map(|name| Cut::Field { message, name }));
        let parts = value["content"].as_array().map_or(0, Vec::len);
        let is_one_text = parts == 1 && value["content"][0]["text"].is_string();
        cuts.extend((is_one_text || value["content"].is_null()).then_some(Cut::Content(message)));
        cuts.extend((0..parts).rev().filter(|_| parts > 1).map(|index| Cut::Part { message, index }));
        for (call, value) in tool_calls(value).iter().enumerate() {
            let arguments =
                parsed_arguments(&function(value)["arguments"]).filter(|arguments| arguments.len() > 1);
            cuts.extend(arguments.into_iter().flatten().map(|(name, _)| Cut::Argument {
                message,
                call,
                name,
            }));
        }
    }
    cuts
}

fn apply(mut request: Request, cut: Cut) -> Option<Request> {
    match cut {
        Cut::Messages(range) => drop(request.messages.drain(range)),
        Cut::Kwarg(name) => drop(request.chat_template_kwargs.shift_remove(&name)),
        Cut::Content(message) => {
            let content = &mut request.messages[message]["content"];
            *content = content[0]["text"].as_str().unwrap_or_default().into();
        }
        Cut::Tools => request.tools = None,
        Cut::Tool(index) => drop(request.tools.as_mut()?.remove(index)),
        Cut::Field { message, name } => drop(request.messages[message].as_object_mut()?.shift_remove(name)),
        Cut::Part { message, index } => {
            drop(request.messages[message]["content"].as_array_mut()?.remove(index))
        }
        Cut::Argument { message, call, name } => {
            let slot = calls_mut(&mut request.messages[message]).nth(call)?.get_mut("arguments")?;
            let mut arguments = parsed_arguments(slot)?;
            arguments.shift_remove(&name);
            set_arguments(slot, arguments);
        }
    }
    Some(request)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::conversation::{calls, chat, reasoned, reply, result, says, user};

    #[test]
    fn a_result_keeps_its_call_and_the_question_before_it() {
        let long = chat([says("system"), user(), reply(), user(), reasoned(calls(&[0])), result(0)]);
        let shrunk = shrink(long, |request| request.messages.iter().any(|message| role(message) == "tool"));
        assert_eq!(shrunk, Request::new([user(), calls(&[0]), result(0)]));
    }

    #[test]
    fn a_thousand_turns_shrink_within_the_bound() {
        let long = chat((0..500).flat_map(|_| [user(), reply()]));
        assert_eq!(shrink(long, |request| request.messages.len() >= 6).messages.len(), 6);
    }
}

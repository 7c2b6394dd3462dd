//! The conversations that every template is tried on, the simplest first.
//!
//! All are requests that clients and data sets really send. Each is tried at every turn.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::conversation::{
    call_with, calls, calls_mut, chat, inline_thought, into_parts, reasoned, reply, result, role,
    round_without_ids, says, tool_list, tools, user, with, with_kwarg, without,
};
use super::fields::reword;
use super::kwargs::ENABLE_THINKING;
use super::step::steps;
use super::subject::Subject;
use super::support::Support;
use crate::chat::{ContentFormat, Request};

/// Every step of the conversations, for a caller that has not asked what the template supports.
pub(crate) fn probe_requests(subject: &Subject) -> Vec<Request> {
    requests(subject, &Support::learn(subject))
}

/// Every step of the conversations, once.
pub(super) fn requests(subject: &Subject, support: &Support) -> Vec<Request> {
    let mut seen = HashSet::new();
    let conversations = conversations(subject, support);
    conversations
        .iter()
        .flat_map(steps)
        .filter(|request| seen.insert(serde_json::to_vec(request).ok()))
        .collect()
}

fn conversations(subject: &Subject, support: &Support) -> Vec<Request> {
    let probe =
        |requests: Vec<Request>| requests.iter().map(|request| support.probe(request)).collect::<Vec<_>>();
    let mut everyday = probe(core().into_iter().flat_map(in_each_context).collect());
    everyday.extend(Vec::from_iter(everyday.iter().filter_map(with_other_arguments)));
    everyday.extend(other_forms(subject, support).iter().map(reword));
    let shapes = probe([orders(subject), tool_shapes(), tool_schemas()].concat());
    let mut probes = [everyday.clone(), shapes.clone()].concat();
    probes.extend(shapes.iter().filter_map(with_other_arguments));
    if subject.variables.contains(ENABLE_THINKING) {
        for on in [true, false] {
            probes.extend(everyday.iter().map(|request| with_kwarg(request, ENABLE_THINKING, on)));
        }
    }
    let mut basics = probe(core());
    basics.extend(basics.iter().rev().find_map(with_other_arguments));
    for kwarg in support.kwargs.read.iter().filter(|kwarg| kwarg.name != ENABLE_THINKING) {
        for value in &kwarg.settings {
            probes.extend(basics.iter().map(|request| with_kwarg(request, &kwarg.name, value.clone())));
        }
    }
    probes.extend(wordings().into_iter().map(|request| support.adapt(request)));
    probes
}

fn text_and(calls: Value) -> Value {
    with(calls, json!({"content": "?"}))
}

/// The same calls with their arguments as JSON strings, or as objects if they were strings.
fn with_other_arguments(request: &Request) -> Option<Request> {
    let mut flipped = request.clone();
    let calls = flipped.messages.iter_mut().flat_map(calls_mut);
    for arguments in calls.filter_map(|call| call.get_mut("arguments")) {
        *arguments = match arguments.as_str() {
            Some(text) => serde_json::from_str(text).ok()?,
            None => arguments.to_string().into(),
        };
    }
    (flipped != *request).then_some(flipped)
}

/// Plain chat, reasoning and tool loops.
fn core() -> Vec<Request> {
    let thought = || reasoned(reply());
    vec![
        chat([user(), reply(), user(), reply()]),
        chat([user(), thought(), user(), thought()]),
        chat([user(), calls(&[0]), result(0), reply(), user(), reply()]),
        chat([user(), reasoned(calls(&[0])), result(0), thought(), user()]),
        chat([user(), text_and(calls(&[0])), result(0), reply()]),
        chat([user(), calls(&[0, 1]), result(0), result(1), reply()]),
    ]
}

/// With and without a system message, and with and without the tools declared.
fn in_each_context(request: Request) -> Vec<Request> {
    let mut instructed = request.clone();
    instructed.messages.insert(0, says("system"));
    let mut all = vec![request, instructed];
    if all[0].tools.is_none() {
        all.extend(all.clone().into_iter().map(|request| Request { tools: Some(tools()), ..request }));
    }
    all
}

/// Roles in other orders and numbers.
fn orders(subject: &Subject) -> Vec<Request> {
    let system = || says("system");
    let empty = |message| with(message, json!({"content": ""}));
    let named = |message, name: &str| with(message, json!({"name": name}));
    let exchanges = |count, reply: Value| (0..count).flat_map(move |_| [user(), reply.clone()]);
    let mut all = vec![
        chat([user(), reply(), system(), user(), reply()]),
        chat([system(), system(), user(), reply()]),
        chat([system(), user(), reply(), system(), user()]),
        chat([user(), reply(), user(), system(), reply()]),
        chat([user(), user(), reply(), user()]),
        chat([user(), reply(), reply(), user()]),
        chat([named(user(), "Ann"), named(reasoned(reply()), "Pilot"), named(user(), "Ben"), reply()]),
        chat([system(), reply(), user(), reply()]),
        chat([reply(), user(), reply()]),
        chat([empty(system()), user(), reply()]),
        chat([empty(user()), reply()]),
        chat([user(), empty(reply()), user()]),
        chat([user(), reasoned(reply()), user(), reply(), user(), reasoned(reply())]),
        chat([user(), with(reply(), json!({"reasoning_content": ""})), user()]),
        chat(exchanges(6, reasoned(reply()))),
        chat(exchanges(13, reply())),
    ];
    // The rest are asked only of a template that shows that it knows of them.
    if subject.names("developer") {
        all.push(chat([says("developer"), user(), reply()]));
    }
    if subject.mentions("</think>") {
        all.push(chat([user(), inline_thought(), user(), inline_thought()]));
    }
    if subject.variables.contains("documents") {
        let document =
            |number| json!({"doc_id": number, "title": "Tides", "text": format!("Document {number}.")});
        let documents = Some((1..=4).map(document).collect());
        all.push(Request { documents, ..chat([user(), reasoned(reply()), user()]) });
    }
    all
}

/// Calls and results in the shapes that clients send.
fn tool_shapes() -> Vec<Request> {
    let round = |call| chat([user(), call, result(0), reply()]);
    let typed = json!({
        "port": "?", "days": 3, "offset": 0, "metres": 2.5, "metric": true, "alerts": false, "note": null,
        "window": {"from": "dawn", "exact": true}, "kinds": ["high", "low"],
    });
    let mut second_typed = calls(&[0, 1]);
    second_typed["tool_calls"][1]["function"]["arguments"] = typed.clone();
    vec![
        round(call_with(typed)),
        chat([user(), reply(), user(), reasoned(text_and(second_typed))]),
        chat(round_without_ids().into_iter().chain([reply()])),
        round(call_with(json!({}))),
        round(without(calls(&[0]), "content")),
        round(with(calls(&[0]), json!({"content": null}))),
        round(reasoned(text_and(calls(&[0])))),
        Request { tools: None, ..round(calls(&[0])) },
        Request { tools: Some(tool_list(1)), ..round(reasoned(calls(&[0]))) },
        Request { tools: Some(tool_list(6)), ..round(reasoned(calls(&[0]))) },
        chat([user(), calls(&[0]), without(result(0), "name"), reply(), user()]),
        chat([user(), calls(&[0]), with(result(0), json!({"content": ""})), reply()]),
        chat([user(), calls(&[0]), result(0), calls(&[1]), result(1), reply()]),
        chat([user(), reasoned(calls(&[0])), result(0), reasoned(calls(&[1])), result(1)]),
        chat([user(), reply(), user(), calls(&[0]), result(0), reply()]),
        chat([user(), calls(&[0, 1]), result(0), result(1), user(), reply(), user()]),
        chat([user(), reasoned(text_and(calls(&[0, 1, 2, 3, 4])))].into_iter().chain((0..5).map(result))),
        chat([user(), calls(&[0]), result(0), reply(), user(), calls(&[1]), result(1), reply(), user()]),
        chat([user(), with(reply(), json!({"tool_calls": []})), user()]),
    ]
}

/// JSON Schema leaves most keys optional.
fn tool_schemas() -> Vec<Request> {
    let taking = |properties: Value| {
        let parameters = json!({"type": "object", "properties": properties});
        json!({"name": "get_time", "description": "Reads a clock.", "parameters": parameters})
    };
    let functions = [
        taking(json!({})),
        taking(json!({"zone": {"type": "string"}})),
        taking(json!({"zone": {"type": ["string", "null"], "description": "Which one."}})),
        taking(json!({
            "unit": {"type": "string", "enum": ["hour", "minute"], "description": "How fine."},
            "zones": {"type": "array", "items": {"type": "string"}, "description": "Which ones."},
            "format": {"type": "object", "properties": {"padded": {"type": "boolean"}}, "description": "How."},
        })),
        json!({"name": "get_time", "parameters": {"type": "object", "properties": {}}}),
        json!({"name": "get_time", "description": "Reads a clock."}),
    ];
    let lists = functions.into_iter().map(|function| vec![json!({"type": "function", "function": function})]);
    lists.chain([Vec::new()]).map(|tools| Request { tools: Some(tools), ..chat([user()]) }).collect()
}

/// Both forms of arguments in one reply, content as parts, and several parts at once.
fn other_forms(subject: &Subject, support: &Support) -> Vec<Request> {
    let arguments = json!({"port": "?"});
    let arguments = if support.needs_string_arguments { arguments } else { arguments.to_string().into() };
    let mut second_flipped = support.adapt(chat([user(), text_and(calls(&[0, 1]))]));
    second_flipped.messages[1]["tool_calls"][1]["function"]["arguments"] = arguments;
    let mut all = vec![second_flipped];

    let split = |request: &Request, only: Option<&str>, copies| {
        let mut request = request.clone();
        let chosen =
            request.messages.iter_mut().filter(|message| only.is_none_or(|only| role(message) == only));
        chosen.for_each(|message| into_parts(message, copies));
        support.adapt(request)
    };
    if !support.takes(ContentFormat::Openai) {
        // Failing on parts is a way to say that only strings are taken. Losing them is not.
        all.extend(Some(split(&chat([user()]), None, 1)).filter(|request| subject.render(request).is_ok()));
        return all;
    }
    let every_role =
        chat([says("system"), user(), reply(), user(), text_and(calls(&[0])), result(0), reply()]);
    for copies in [1, 5] {
        all.push(split(&chat([user(), reply(), user(), reply()]), None, copies));
        all.push(split(&chat([user(), reasoned(reply()), user()]), None, copies));
        all.push(split(&chat([user(), calls(&[0]), result(0), reply(), user()]), Some("tool"), copies));
        all.extend(["system", "assistant"].map(|only| split(&every_role, Some(only), copies)));
    }
    for medium in ["image", "video", "audio"].into_iter().filter(|medium| subject.names(medium)) {
        let (item, text) = (json!({"type": medium}), json!({"type": "text", "text": "?"}));
        let shows = || with(user(), json!({"content": [item, text, item, text]}));
        all.push(support.adapt(chat([shows(), reply(), shows()])));
    }
    all
}

/// Conversations whose exact words matter.
fn wordings() -> Vec<Request> {
    let question = |text: &str| json!({"role": "user", "content": text});
    let answer = |text: &str| json!({"role": "assistant", "content": text});
    let exchange = |asked: &str, answered: &str| [question(asked), answer(answered)];
    let long =
        |noun: &str| format!("{noun} opens.\n\n{}\n{noun} ends.", "The tide turns twice a day. ".repeat(160));
    let instructed = [json!({"role": "system", "content": long("Instruction")})];
    let looked_up = [question("Tide?"), call_with(json!({"port": "Brest"}))];
    vec![
        chat(exchange("Is it high tide?", "the tide is high")),
        chat(exchange("How deep is it?", "12 metres")),
        chat([exchange("Again?", "Again."), exchange("Again?", "Again.")].concat()),
        chat([exchange(" Padded? \n", "Padded. \n"), exchange("And now?", "No.")].concat()),
        chat(
            instructed
                .into_iter()
                .chain(exchange(&long("Question"), &long("Answer")))
                .chain(exchange("So?", "So.")),
        ),
        chat(exchange(&long("Question"), &long("Answer"))),
        chat(
            (looked_up.into_iter())
                .chain([with(result(0), json!({"content": long("Result")})), answer("High.")])
                .chain(exchange("So?", "So.")),
        ),
        chat([question("Why?"), with(answer("The moon."), json!({"reasoning_content": long("Thought")}))]),
        chat(exchange("Is <b>this</b> bold, and is a < b & b > c?", "Yes, <b>it</b> is.")),
        chat([question("What does </think> mean here?")]),
        chat(exchange("Sum:\n\n1234567 +  89 = ?", "1234656")),
        chat(exchange("Cafe\u{301} 潮汐 ½ 🌊, I'M told?", "Oui, ça va.")),
    ]
}

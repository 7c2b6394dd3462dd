//! `mask-covers-prompt`

use std::ops::Range;

use crate::audit::conversation::{is_reply, role};
use crate::audit::finding::Severity::{self, Error, Info, Warning};
use crate::audit::markup::{quoted, words};
use crate::audit::rule::{ASSISTANT_POLICY, Fault, Place, Reads, Rule, needs_generation_blocks};
use crate::audit::step::{Step, Turn};

pub(super) const RULE: Rule = Rule {
    name: "mask-covers-prompt",
    finds: "A generation block holds text that the model is given: a turn's header, another role's words, \
            or the end of the generation prompt.",
    matters: "The model is trained to write what it only ever reads, and may answer with headers or play \
              the other roles.",
    example: "{% generation %}<|im_start|>assistant\\n{{ message.content }}<|im_end|>{% endgeneration %}",
    fix: "Open the block after all that the generation prompt writes, and close it after the end-of-turn token.",
    reads: Reads::Shape,
    obstacle: needs_generation_blocks,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let text = step.text()?;
    let (cause, severity, what, bytes) = other_words(step)
        .or_else(|| preamble(step))
        .or_else(|| header(step, text))
        .or_else(|| between_other_roles(step, text))
        .or_else(|| end_of_prompt(step, text))?;
    let message = format!("A generation block holds {what}, {}", quoted(&text[bytes.clone()]));
    let fault = Fault::new(cause, severity, message).at(Place::Output(bytes.start)).quoting(&text[bytes]);
    Some(if severity == Info { fault } else { fault.spoiling(ASSISTANT_POLICY) })
}

/// The cause, its severity, what is trained, and its bytes.
type Covered = (&'static str, Severity, String, Range<usize>);

fn other_words(step: &Step) -> Option<Covered> {
    step.fields().iter().find_map(|field| {
        let message = Some(&step.request.messages[field.message]).filter(|message| !is_reply(message))?;
        let bytes = step.trained(field.place.as_ref()?)?;
        Some(("other-role", Error, format!("the words of a {} message", role(message)), bytes))
    })
}

/// What comes before all the messages, such as the list of tools.
fn preamble(step: &Step) -> Option<Covered> {
    let start = step.extent(0).filter(|_| !is_reply(&step.request.messages[0]))?.start;
    let first =
        step.fields().iter().filter_map(|field| Some(field.place.as_ref()?.start)).fold(start, usize::min);
    Some(("preamble", Error, "text from before the first message".into(), step.trained(&(0..first))?))
}

fn header(step: &Step, text: &str) -> Option<Covered> {
    let framing = &step.bench.framing;
    let own = |bytes: Range<usize>| {
        let opening = bytes.start + framing.find_assistant_word(&text[bytes.clone()])?;
        step.trained(&(opening..opening + 1))?;
        Some(("header", Error, "the assistant's header".into(), step.trained(&bytes)?))
    };
    let next = |tail: Range<usize>, next_role: &str| {
        let (at, stop) = framing.find_terminator(&text[tail.clone()])?;
        let bytes = step.trained(&(tail.start + at + stop.len()..tail.end))?;
        let names_next_role = words(&text[bytes.clone()]).any(|word| word.eq_ignore_ascii_case(next_role));
        (framing.opens_question(&text[bytes.clone()]) || names_next_role)
            .then(|| ("next-header", Error, "the next turn's header".into(), bytes))
    };
    let role_after = |message: usize| step.request.messages.get(message + 1).map_or("user", role);
    let in_turn = |turn: Turn| own(turn.header).or_else(|| next(turn.tail, role_after(turn.message)));
    step.turns().find_map(in_turn).or_else(|| {
        let last = step.request.messages.len() - 1;
        own(step.extent(last).filter(|_| step.reply().is_none())?.end..text.len())
    })
}

/// The markup between two messages of which neither is a reply.
fn between_other_roles(step: &Step, text: &str) -> Option<Covered> {
    let messages = &step.request.messages;
    (1..messages.len()).filter(|at| !messages[at - 1..=*at].iter().any(is_reply)).find_map(|at| {
        let gap = step.extent(at - 1)?.end..step.extent(at)?.start;
        // A template that moves a message may put whole replies in the gap.
        let mut places = step.fields().iter().filter_map(|field| field.place.as_ref());
        let bytes = step.trained(&gap).filter(|_| !places.any(|place| gap.contains(&place.start)))?;
        let mut trained = text[bytes.clone()].trim();
        // Where results stand inside the assistant's turn, the model is the one to close it.
        if role(&messages[at - 1]) == "tool"
            && let Some((0, stop)) = step.bench.framing.find_terminator(trained)
        {
            trained = &trained[stop.len()..];
        }
        let what = format!("what opens a {} message", role(&messages[at]));
        (!trained.is_empty()).then_some(("next-header", Error, what, bytes))
    })
}

fn end_of_prompt(step: &Step, text: &str) -> Option<Covered> {
    let prompt = step.prompt().filter(|prompt| text.starts_with(&prompt.output))?;
    let turn = step.turns().find(|turn| turn.message + 1 == step.request.messages.len())?;
    let bytes = step.trained(&(turn.header.start..prompt.output.len()))?;
    let severity = if text[bytes.clone()].trim().is_empty() { Info } else { Warning };
    Some(("end-of-prompt", severity, "part of the prompt".into(), bytes))
}

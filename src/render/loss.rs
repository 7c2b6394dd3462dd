//! Finds the fields of a conversation that its template drops.
//!
//! Searching the text for a field misleads: the template may trim or escape it, and the same words may
//! stand elsewhere. So a field that the [`Evidence`] leaves in doubt is marked, and rendered again.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde_json::Value as Json;

use super::context::{self, REASONING_FIELDS};
use super::conversation::{Conversation, Part, View};
use super::evidence::Evidence;
use super::fields::{self, Field};
use super::marks::{self, Mark, Place};
use super::wording::Wording;
use super::{Cause, Error, Renderer, vetting};
use crate::chat::Request;

/// One probe costs less than searching for more fields than this.
const MOST_SEARCHES: usize = 32;

/// A field that never reaches the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub cause: Cause,
    pub part: Part,
}

impl From<Loss> for Error {
    fn from(Loss { cause, part }: Loss) -> Self {
        let what = match cause {
            Cause::ReasoningDropped => "reasoning",
            Cause::ToolCallDropped => "tool calls",
            Cause::ToolResultDropped => "tool results",
            Cause::ToolsDropped => "tools",
            Cause::DocumentsDropped => "documents",
            _ => "text",
        };
        let place = match part {
            Part::Message(index) => format!("messages[{index}]"),
            Part::Tool(index) => format!("tools[{index}]"),
            Part::Document(index) => format!("documents[{index}]"),
            Part::Kwarg => "chat_template_kwargs".into(),
        };
        Self::rejected(cause, format!("the template drops {what}: not all of {place} reaches the tokens"))
    }
}

impl Renderer {
    /// Every field of the request that is missing from its text, old reasoning included.
    pub(crate) fn dropped_fields(&self, request: &Request) -> Result<Vec<Loss>, Error> {
        let conversation = Conversation::new(self, request)?;
        let mut all = Vec::new();
        conversation.parts().for_each(|(part, json)| fields::collect(part, json, &mut all));
        probe(&conversation, conversation.as_asked(), &all)
    }
}

/// One row of a conversation, as far as losses go.
pub(super) struct Shown<'t> {
    pub view: View,
    pub text: &'t str,
    /// The first message after the prompt and the byte at which it starts, where these are known.
    pub reply: Option<(usize, usize)>,
    pub is_supervised: &'t dyn Fn(usize) -> bool,
}

/// Checks the rows of one conversation in order, each for the messages that are new in it.
pub(super) struct LossCheck<'c> {
    conversation: &'c Conversation<'c>,
    allow: &'c [Cause],
    evidence: OnceCell<Evidence<'c>>,
    checked_messages: usize,
}

impl<'c> LossCheck<'c> {
    pub fn new(conversation: &'c Conversation<'c>, allow: &'c [Cause]) -> Self {
        Self { conversation, allow, evidence: OnceCell::new(), checked_messages: 0 }
    }

    pub fn check(&mut self, shown: &Shown<'_>) -> Result<(), Error> {
        let mut doubtful = self.new_fields(shown);
        self.checked_messages = shown.view.messages;
        if doubtful.len() <= MOST_SEARCHES {
            doubtful.retain(|field| !self.is_evident(field, shown));
        }
        let mut reads_reasoning = false;
        let mut losses = probe(self.conversation, shown.view, &doubtful)?;
        // What a trained turn loses is named before what its prompt does.
        losses.sort_by_key(|loss| loss.cause);
        for loss in losses.into_iter().filter(|loss| !self.allow.contains(&loss.cause)) {
            if let (Cause::ReasoningDropped, Part::Message(index)) = (loss.cause, loss.part)
                && index + 1 < shown.view.messages
            {
                // Old reasoning may go, provided that the template shows it while its turn is the last.
                let last = View { messages: index + 1, generation_prompt: false, ..shown.view };
                reads_reasoning =
                    reads_reasoning || !probe(self.conversation, last, &doubtful)?.contains(&loss);
                if reads_reasoning {
                    continue;
                }
            }
            return Err(loss.into());
        }
        Ok(())
    }

    fn new_fields(&self, shown: &Shown<'_>) -> Vec<Field<'c>> {
        let mut new = Vec::new();
        for (part, json) in self.conversation.parts() {
            let is_due = match part {
                Part::Message(index) if index >= shown.view.messages => break,
                Part::Message(index) => {
                    index >= self.checked_messages
                        && (!vetting::is_assistant(json) || (shown.is_supervised)(index))
                }
                _ => self.checked_messages == 0,
            };
            if is_due {
                fields::collect(part, json, &mut new);
            }
        }
        new.retain(|field| !self.allow.contains(&field.cause));
        new
    }

    fn is_evident(&self, field: &Field<'_>, shown: &Shown<'_>) -> bool {
        let evidence = self.evidence.get_or_init(|| Evidence::new(self.conversation));
        let (reply, at) = shown.reply.unwrap_or((shown.view.messages, shown.text.len()));
        match field.part {
            Part::Message(index) if index >= reply => {
                evidence.proves(field, &shown.text[at..], reply..shown.view.messages)
            }
            _ => evidence.proves(field, &shown.text[..at], 0..reply),
        }
    }
}

/// Renders the view with marks in these fields, and returns those whose marks do not all come out.
fn probe(conversation: &Conversation<'_>, view: View, fields: &[Field<'_>]) -> Result<Vec<Loss>, Error> {
    if fields.is_empty() {
        return Ok(Vec::new());
    }
    let wording = conversation.compiled.wording();
    // Equal strings must get marks of their own, so each is known by its address.
    let mut marked = HashMap::new();
    let mut numbers: Vec<Range<usize>> = Vec::new();
    for field in fields {
        let first = numbers.last().map_or(0, |numbers| numbers.end);
        let mut next = first;
        for string in &field.strings {
            let places = mark_places(string, wording);
            let marks = places.iter().zip(next..).map(|(&at, number)| Mark { at, number });
            marked.insert(string.as_ptr(), marks::insert(string, marks));
            next += places.len();
        }
        numbers.push(first..next);
    }
    let parts: BTreeSet<_> = fields.iter().map(|field| field.part).collect();
    let values = conversation.edited(|part, json| {
        parts.get(&part)?;
        let mut edited =
            marks::edit_strings(json, Place::Elsewhere, &mut |text, _| marked.remove(&text.as_ptr()))?;
        copy_reasoning(json, &mut edited);
        Some(edited)
    })?;
    let Some(values) = values else { return Ok(Vec::new()) };

    let loss = |field: &Field<'_>| Loss { cause: field.cause, part: field.part };
    let Ok(text) = conversation.render_edited(&values, view) else {
        // The template checks the very values, such as a call's name, so it prints them as they are.
        let text = conversation.render(view)?.text;
        let is_missing =
            |field: &&Field<'_>| !field.strings[0].split_whitespace().take(1).all(|word| text.contains(word));
        return Ok(fields.iter().filter(is_missing).map(loss).collect());
    };
    let seen: BTreeSet<_> = marks::remove(&text).1.iter().map(|mark| mark.number).collect();
    let lost =
        fields.iter().zip(numbers).filter(|(_, numbers)| seen.range(numbers.clone()).count() < numbers.len());
    let named = lost.map(|(field, numbers)| {
        // Text that loses only what comes before a tag such as `</think>` has lost its reasoning.
        let keeps_last_stretch =
            numbers.len() > 2 && numbers.rev().take(2).all(|number| seen.contains(&number));
        match field.cause {
            Cause::TextDropped if keeps_last_stretch => {
                Loss { cause: Cause::ReasoningDropped, ..loss(field) }
            }
            _ => loss(field),
        }
    });
    Ok(named.collect())
}

/// Two places in each stretch of text between the template's tags: just inside its ends, where marks
/// change neither what is trimmed nor what the text starts and ends with.
fn mark_places(text: &str, wording: &Wording) -> Vec<usize> {
    let mut places = Vec::new();
    let mut add = |stretch: Range<usize>| {
        let trimmed = text[stretch.clone()].trim();
        if !trimmed.is_empty() {
            let start = stretch.end - text[stretch].trim_start().len();
            let first = trimmed.ceil_char_boundary(1);
            places.extend([start + first, start + first.max(trimmed.floor_char_boundary(trimmed.len() - 1))]);
        }
    };
    let mut start = 0;
    for (at, _) in text.char_indices() {
        if at >= start
            && let Some(tag) = wording.tag_at(&text[at..])
        {
            add(start..at);
            start = at + tag.len();
        }
    }
    add(start..text.len());
    places
}

/// A message may give its reasoning under several names, and the template reads any one of them.
fn copy_reasoning(original: &Json, edited: &mut Json) {
    let Some(marked) = context::reasoning(edited).cloned() else { return };
    for name in
        REASONING_FIELDS.into_iter().filter(|name| original.get(name).is_some_and(|text| !text.is_null()))
    {
        edited[name] = marked.clone();
    }
}

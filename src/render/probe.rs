//! Whether fields reach the text, by rendering them with marks in them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde_json::Value as Json;

use super::context::{self, REASONING_FIELDS};
use super::conversation::{Conversation, View};
use super::fields::Field;
use super::marks::{self, Place};
use super::wording::Wording;
use super::{Cause, Error};

/// The fields that one marked render leaves in doubt, each with the cause that it would be. `text`
/// is the plain render.
pub(super) fn suspects<'f, 'j>(
    conversation: &Conversation<'_>,
    view: View,
    text: &str,
    fields: &'f [Field<'j>],
) -> Result<Vec<(Cause, &'f Field<'j>)>, Error> {
    if fields.is_empty() {
        return Ok(Vec::new());
    }
    let (twin, numbers) = render_marked(conversation, view, fields)?;
    let (unmarked, seen) = read(&twin.unwrap_or_default());
    let reads_the_same = unmarked == text;
    let suspect = |(field, numbers): (&'f Field<'j>, Range<usize>)| {
        if seen.range(numbers.clone()).count() == numbers.len() {
            return (!reads_the_same && is_skipped_repeat(field, text, &unmarked))
                .then_some((field.cause, field));
        }
        // Text that loses only what comes before a tag such as `</think>` has lost its reasoning.
        let is_reasoning =
            field.cause == Cause::TextDropped && numbers.rev().take(2).all(|number| seen.contains(&number));
        Some((if is_reasoning { Cause::ReasoningDropped } else { field.cause }, field))
    };
    Ok(fields.iter().zip(numbers).filter_map(suspect).collect())
}

/// Whether a suspect is really missing from `text`, or only lost its marks: a template may check a
/// value, or cut text to a length that the marks take it past.
pub(super) fn is_lost(
    conversation: &Conversation<'_>,
    view: View,
    text: &str,
    field: &Field<'_>,
) -> Result<bool, Error> {
    let (twin, numbers) = render_marked(conversation, view, std::slice::from_ref(field))?;
    let Some(twin) = twin else {
        return Ok(field.strings[0].split_whitespace().next().is_some_and(|word| !text.contains(word)));
    };
    // Marks break up a string, so one that is printed as it is comes once less in the twin.
    let is_printed =
        |string: &&str| text.matches(string.trim()).count() > twin.matches(string.trim()).count();
    let (unmarked, seen) = read(&twin);
    if seen.len() == numbers[0].len() {
        return Ok(is_skipped_repeat(field, text, &unmarked));
    }
    Ok(!field.strings.iter().all(is_printed))
}

/// Marks make equal strings unlike, so they bring back a call that a template leaves out as a repeat.
fn is_skipped_repeat(field: &Field<'_>, text: &str, unmarked_twin: &str) -> bool {
    let count = |text: &str| text.matches(field.strings[0].trim()).count();
    field.cause == Cause::ToolCallDropped && (1..count(unmarked_twin)).contains(&count(text))
}

/// A marked render without its marks, and their numbers.
fn read(twin: &str) -> (String, BTreeSet<usize>) {
    let (unmarked, marks) = marks::remove(twin);
    (unmarked, marks.iter().map(|mark| mark.number).collect())
}

/// The text, unless the template refuses the marked data, and the numbers of each field's marks.
fn render_marked(
    conversation: &Conversation<'_>,
    view: View,
    fields: &[Field<'_>],
) -> Result<(Option<String>, Vec<Range<usize>>), Error> {
    // Equal strings must get marks of their own, so each is known by its address.
    let mut marked = HashMap::new();
    let (mut numbers, mut next) = (Vec::new(), 0);
    for field in fields {
        let first = next;
        for string in &field.strings {
            let places = mark_places(string, conversation.compiled.wording());
            marked.insert(
                string.as_ptr(),
                marks::insert(string, places.iter().copied().zip((next..).map(marks::mark))),
            );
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
    Ok((values.and_then(|values| conversation.render_edited(&values, view).ok()), numbers))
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

//! One self-contained page. The data travels as JSON, and the script only ever makes text of it.

use serde::Serialize;
use serde_json::json;

use super::text_diff::{self, Line, pictured};
use super::words::grouped;
use super::{Digest, Entry, Outcome, visible};
use crate::check::Side;

/// The evidence of entries past this many with one cause is left out, to keep the page small.
const DETAILED_PER_CAUSE: usize = 200;

#[derive(Serialize)]
struct Detail<'a> {
    names: [&'a str; 2],
    diff: Vec<Line>,
    sides: [Side; 2],
}

pub(crate) fn page(digest: &Digest) -> String {
    let cells = grouped(digest.entries.iter().map(|entry| ((&entry.row, &entry.column), entry.outcome)));
    let cells = cells.into_iter().map(|((row, column), outcomes)| {
        let counts = grouped(outcomes.into_iter().map(|outcome| (outcome, ())));
        let counts: indexmap::IndexMap<_, _> =
            counts.into_iter().map(|(outcome, all)| (outcome, all.len())).collect();
        json!({"row": row, "column": column, "counts": counts})
    });
    let notable = digest.entries.iter().filter(|entry| entry.outcome != Outcome::Passed);
    let mut causes = grouped(notable.map(|entry| ((entry.outcome, &entry.kind, &entry.message), entry)));
    causes.sort_by_cached_key(|(outcome, ..), entries| (*outcome, std::cmp::Reverse(entries.len())));
    let causes = causes.into_iter().map(|((outcome, kind, message), entries)| {
        let entries: Vec<_> = entries
            .into_iter()
            .enumerate()
            .map(|(index, entry)| item(entry, index < DETAILED_PER_CAUSE))
            .collect();
        json!({"outcome": outcome, "kind": kind, "message": visible::line(message), "entries": entries})
    });
    let data = json!({
        "title": digest.title,
        "facts": digest.facts,
        "cells": cells.collect::<Vec<_>>(),
        "causes": causes.collect::<Vec<_>>(),
        "listings": digest.listings,
    });
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        // With no `<` left, nothing in the data can end its element or open a comment.
        data = data.to_string().replace('<', "\\u003c"),
    )
}

fn item(entry: &Entry, is_detailed: bool) -> serde_json::Value {
    let detail = entry.evidence.as_ref().filter(|_| is_detailed).map(|evidence| {
        let sides = [&evidence.expected, &evidence.actual];
        let diff =
            sides[0].text.as_ref().zip(sides[1].text.as_ref()).map(|(old, new)| text_diff::lines(old, new));
        let diff = diff.unwrap_or_default();
        Detail { names: entry.side_names(), sides: sides.map(|side| shown(side, diff.is_empty())), diff }
    });
    let notes: Vec<_> = entry.notes.iter().map(|(label, text)| (label, visible::block(text))).collect();
    json!({
        "name": entry.name,
        "row": entry.row,
        "column": entry.column,
        "place": entry.place.as_ref().map(ToString::to_string),
        "detail": detail,
        "notes": notes,
    })
}

fn shown(side: &Side, with_text: bool) -> Side {
    let mut side = side.clone();
    let whole = |text: String| text.split_inclusive('\n').map(|line| pictured(line, false) + "\n").collect();
    side.text = side.text.filter(|_| with_text && side.tokens.is_empty()).map(whole);
    for token in &mut side.tokens {
        token.text = pictured(&token.text, true);
    }
    side
}

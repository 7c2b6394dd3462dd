//! The tokens that data must not produce, and the places in a string where it might.
//!
//! A token is the data's if the data gives its first character, or goes on with one that the template
//! has left unfinished, as in `'<|' + role + '|>'`. That holds whatever the template joins, deletes or
//! changes in between.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use super::Error;
use super::marks::{Mark, mark};
use super::wording::Wording;
use crate::model::{AddedToken, Model};

/// The numbers of the marks that escaping uses.
const INSIDE: usize = 0;
const BEFORE: usize = 1;
const AFTER: usize = 2;

/// How a whole token in the data is marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marking {
    /// On both sides, so that a template that looks for it still finds it.
    Around,
    /// In its middle, where nothing can part the mark from it.
    Inside,
}

/// A guarded token in some text.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub id: u32,
    pub bytes: Range<usize>,
}

impl Found {
    /// Whether these marks, which are in order, show that the token came from the data.
    pub fn is_marked(&self, marks: &[Mark]) -> bool {
        let Range { start, end } = self.bytes;
        let (before, after) = marks.split_at(marks.partition_point(|mark| mark.at <= start));
        match (before, after) {
            (_, [Mark { at, number: INSIDE }, ..]) if *at < end => true,
            // A template that takes a token out and writes its own does not leave these gaps alike.
            ([.., outer, inner], [next, ..])
                if [outer, inner, next].map(|mark| mark.number) == [BEFORE, BEFORE, AFTER] =>
            {
                let gap = inner.at - outer.at;
                inner.at + gap == start && end + gap == next.at
            }
            _ => false,
        }
    }
}

#[derive(Debug)]
pub(super) struct Guard {
    ids: Vec<u32>,
    /// In the order of `ids`.
    tokens: AhoCorasick,
    first_characters: AhoCorasick,
    /// In lower case and in order.
    texts: Vec<String>,
    /// What would finish each token that a literal of the template leaves unfinished, in lower case.
    endings: BTreeSet<String>,
    /// The tokens that the tokenizer also finds in text that it has normalized.
    pub normalized: Vec<u32>,
}

impl Guard {
    pub fn special(model: &Model, wording: &Wording) -> Result<Self, Error> {
        Self::new(model, wording, |_| false)
    }

    /// The control tokens as Transformers has them: those that the model lists, or else those that the
    /// template holds.
    pub fn control(model: &Model, wording: &Wording) -> Result<Self, Error> {
        let config = model.config("tokenizer_config.json")?.unwrap_or_default();
        match config.get("chat_control_tokens").and_then(|listed| listed.as_array()) {
            Some(listed) => Self::new(model, wording, |text| listed.iter().any(|token| token == text)),
            None => {
                Self::new(model, wording, |text| !text.trim().is_empty() && wording.joined.contains(text))
            }
        }
    }

    fn new(model: &Model, wording: &Wording, also: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let guarded = |token: &&AddedToken| !token.text.is_empty() && (token.special || also(&token.text));
        let tokens: Vec<_> = model.tokenizer()?.added_tokens().iter().filter(guarded).collect();
        let mut texts: Vec<_> = tokens.iter().map(|token| token.text.to_ascii_lowercase()).collect();
        texts.sort();
        let first_characters: BTreeSet<_> =
            texts.iter().map(|text| &text[..text.ceil_char_boundary(1)]).collect();
        let unknown = model.special_tokens().get("unk_token");
        // The tokenizer gives its unknown token for any character that it lacks, which forges nothing.
        let normalized =
            tokens.iter().filter(|token| token.normalized && unknown.is_none_or(|text| *text != token.text));
        let too_many = |error| Error::Unsupported(format!("cannot search for the model's tokens: {error}"));
        Ok(Self {
            ids: tokens.iter().map(|token| token.id).collect(),
            tokens: (AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest))
                .build(tokens.iter().map(|token| &token.text))
                .map_err(too_many)?,
            first_characters: (AhoCorasick::builder().ascii_case_insensitive(true))
                .build(first_characters)
                .map_err(too_many)?,
            endings: wording.literals().flat_map(|literal| endings(&texts, literal)).collect(),
            normalized: normalized.map(|token| token.id).collect(),
            texts,
        })
    }

    pub fn find(&self, text: &str) -> Vec<Found> {
        let found =
            |found: aho_corasick::Match| Found { id: self.ids[found.pattern()], bytes: found.range() };
        self.tokens.find_iter(text).map(found).collect()
    }

    /// The marks for one string of the data with their places, in order. Nearly all strings need none.
    pub fn marks(&self, text: &str, marking: Marking, wording: &Wording) -> Vec<(usize, String)> {
        let mut marks = Vec::new();
        if self.may_finish_a_token(text) {
            marks.push((text.len() - text.trim_start().len(), mark(INSIDE)));
        }
        if !self.first_characters.is_match(text) {
            return marks;
        }
        let mut whole = self.tokens.find_iter(text).peekable();
        let mut done = 0;
        for first in self.first_characters.find_iter(text) {
            if first.start() < done {
                continue;
            }
            let Some(token) = whole.next_if(|token| token.start() == first.start()) else {
                // Other tags stay whole, since the template may be looking for them.
                if wording.tag_at(&text[first.start()..]).is_none_or(|tag| self.starts_a_token(tag)) {
                    marks.push((first.end(), mark(INSIDE)));
                }
                continue;
            };
            done = token.end();
            let middle = text.floor_char_boundary(token.start().midpoint(done)).max(first.end());
            if middle == done || marking == Marking::Around {
                marks.push((token.start(), format!("{0} {0} ", mark(BEFORE))));
                marks.push((done, format!(" {}", mark(AFTER))));
            } else {
                marks.push((middle, mark(INSIDE)));
            }
        }
        marks
    }

    fn starts_a_token(&self, text: &str) -> bool {
        starting_with(&self.texts, &text.to_ascii_lowercase()).next().is_some()
    }

    fn may_finish_a_token(&self, text: &str) -> bool {
        if self.endings.is_empty() {
            return false;
        }
        let text = text.trim().as_bytes();
        let agrees = |ending: &String| ending.bytes().zip(text).all(|(a, b)| a == b.to_ascii_lowercase());
        !text.is_empty() && self.endings.iter().any(agrees)
    }
}

/// The rest of each token whose start is the end of `literal`.
fn endings(tokens: &[String], literal: &str) -> Vec<String> {
    let longest = tokens.iter().map(String::len).max().unwrap_or_default();
    let tail =
        literal[literal.ceil_char_boundary(literal.len().saturating_sub(longest))..].to_ascii_lowercase();
    let starts = tail.char_indices().map(|(at, _)| &tail[at..]);
    let rests = starts.flat_map(|start| starting_with(tokens, start).map(|token| &token[start.len()..]));
    rests.filter(|rest| !rest.is_empty()).map(String::from).collect()
}

fn starting_with<'t>(sorted: &'t [String], start: &'t str) -> impl Iterator<Item = &'t String> {
    let first = sorted.partition_point(|text| text.as_str() < start);
    sorted[first..].iter().take_while(move |text| text.starts_with(start))
}

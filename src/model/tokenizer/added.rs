//! Added tokens: their ids, and where they match in a text.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use indexmap::IndexMap;
use regex_syntax::is_word_character;
use serde::{Deserialize, Serialize};

use super::Piece;
use super::vocabulary::Vocabulary;
use crate::model::ModelError;

/// The library picks its quickest matcher for up to 100 tokens, and Llama 3 alone reserves 256.
const MOST_DFA_BYTES: usize = 16 << 10;

/// A token that is matched in the text before the model's own splitting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AddedToken {
    pub id: u32,
    pub text: String,
    pub special: bool,
    /// It is looked for after the text has been normalized.
    pub normalized: bool,
}

/// An added token as a model's files describe it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(in crate::model) struct Declared {
    /// Only a claim: the real id follows from the order in which tokens are added.
    pub id: Option<u32>,
    pub content: String,
    #[serde(default)]
    pub single_word: bool,
    #[serde(default)]
    pub lstrip: bool,
    #[serde(default)]
    pub rstrip: bool,
    pub normalized: Option<bool>,
    #[serde(default)]
    pub special: bool,
}

impl Declared {
    /// A token that matches exactly its own text.
    pub fn plain(content: &str, special: bool) -> Self {
        Self { content: content.into(), normalized: Some(false), special, ..Self::default() }
    }

    fn is_normalized(&self) -> bool {
        self.normalized.unwrap_or(!self.special)
    }
}

#[derive(Debug)]
pub(super) struct AddedTokens {
    /// Sorted by id.
    pub tokens: Vec<AddedToken>,
    /// How each of `tokens` matches, with its real id.
    pub declared: Vec<Declared>,
    /// Looked for first, in the text as it was given.
    pub raw: Matcher,
    /// Looked for in what is left, once that has been normalized.
    pub normalized: Matcher,
}

impl AddedTokens {
    /// A token keeps its id in the vocabulary, or takes the next free one. If it is declared again,
    /// the later declaration says how it matches.
    pub fn new<'a>(
        declarations: impl Iterator<Item = &'a Declared>,
        vocabulary: &Vocabulary,
    ) -> Result<Self, ModelError> {
        let declarations = declarations.filter(|token| !token.content.is_empty());
        let by_content: IndexMap<&str, &Declared> =
            declarations.map(|token| (&*token.content, token)).collect();
        let known: HashMap<&str, u32> = vocabulary.ids_of(by_content.keys().copied());

        let mut next_id = vocabulary.tables.spellings.len() as u32;
        let mut numbered = Vec::with_capacity(by_content.len());
        for (content, token) in by_content {
            let id = known.get(content).copied().unwrap_or(next_id);
            next_id = next_id.max(id + 1);
            numbered.push((
                id,
                Declared { id: Some(id), normalized: Some(token.is_normalized()), ..token.clone() },
            ));
        }
        numbered.sort_by_key(|(id, _)| *id);

        let (normalized, raw) = numbered.iter().cloned().partition(|(_, token)| token.is_normalized());
        let listed = |(id, token): &(u32, Declared)| AddedToken {
            id: *id,
            text: token.content.clone(),
            special: token.special,
            normalized: token.is_normalized(),
        };
        Ok(Self {
            raw: Matcher::new(raw, |content| Ok(content.into()))?,
            normalized: Matcher::new(normalized, |content| {
                Ok(vocabulary.normalizer.apply(content)?.into_owned())
            })?,
            tokens: numbered.iter().map(listed).collect(),
            declared: numbered.into_iter().map(|(_, token)| token).collect(),
        })
    }

    pub fn text(&self, id: u32) -> Option<&str> {
        let index = self.tokens.binary_search_by_key(&id, |token| token.id).ok()?;
        Some(&self.tokens[index].text)
    }
}

#[derive(Debug)]
pub(super) struct Matcher {
    automaton: Option<AhoCorasick>,
    tokens: Vec<(u32, Declared)>,
}

impl Matcher {
    fn new(
        mut tokens: Vec<(u32, Declared)>,
        pattern: impl Fn(&str) -> Result<String, ModelError>,
    ) -> Result<Self, ModelError> {
        tokens.retain(|(_, token)| !pattern(&token.content).is_ok_and(|pattern| pattern.is_empty()));
        let patterns =
            tokens.iter().map(|(_, token)| pattern(&token.content)).collect::<Result<Vec<_>, _>>()?;
        let kind = (patterns.iter().map(String::len).sum::<usize>() <= MOST_DFA_BYTES)
            .then_some(AhoCorasickKind::DFA);
        let build =
            || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).kind(kind).build(&patterns);
        let automaton = (!patterns.is_empty()).then(build).transpose();
        let automaton =
            automaton.map_err(|cause| ModelError::unsupported(format!("too many added tokens: {cause}")))?;
        Ok(Self { automaton, tokens })
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Cuts `text` at its tokens, except for those whose place `is_escaped`.
    pub fn split<'a>(
        &'a self,
        text: &'a str,
        is_escaped: impl Fn(Range<usize>) -> bool + 'a,
    ) -> impl Iterator<Item = Piece> + 'a {
        let matches = self.automaton.iter().flat_map(move |automaton| automaton.find_iter(text));
        let mut tokens = matches.filter_map(move |found| {
            let (id, token) = &self.tokens[found.pattern().as_usize()];
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let neighbours = || before.chars().next_back().into_iter().chain(after.chars().next());
            if is_escaped(found.range()) || token.single_word && neighbours().any(is_word_character) {
                return None;
            }
            Some((*id, token, found.range()))
        });

        let mut done = 0;
        let mut waiting = None;
        std::iter::from_fn(move || {
            if let Some(token) = waiting.take() {
                return Some(token);
            }
            let start = done;
            let Some((id, token, mut range)) = tokens.next() else {
                done = text.len();
                return (start < done).then_some(Piece { range: start..done, token: None });
            };
            if token.lstrip && start < range.start {
                range.start = start + text[start..range.start].trim_end().len();
            }
            if token.rstrip {
                range.end = text.len() - text[range.end..].trim_start().len();
            }
            done = range.end;
            let before = (start < range.start).then_some(Piece { range: start..range.start, token: None });
            waiting = Some(Piece { range, token: Some(id) });
            before.or_else(|| waiting.take())
        })
    }
}

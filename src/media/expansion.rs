//! Puts each item's tokens in the place of its placeholder, and marks them among the ids.

use std::ops::Range;
use std::sync::Arc;

use super::block::MediaKind;
use super::error::{MediaError, Result};
use super::family::{Family, Tokens};
use super::features::Features;
use super::item::MediaItem;
use crate::model::Model;

/// The media of one conversation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Media {
    family: Option<Arc<dyn Family>>,
    items: Vec<MediaItem>,
}

/// A text after expansion.
#[derive(Clone, Debug)]
pub(crate) struct Expanded {
    pub text: String,
    /// Where each placeholder ended, and where its expansion ends.
    ends: Vec<(usize, usize)>,
}

impl Expanded {
    /// Where a byte range of the rendered text now lies.
    pub fn moved(&self, range: Range<usize>) -> Range<usize> {
        let moved = |offset: usize| {
            let passed = &self.ends[..self.ends.partition_point(|(end, _)| *end <= offset)];
            passed.last().map_or(offset, |(end, new_end)| offset - end + new_end)
        };
        moved(range.start)..moved(range.end)
    }
}

impl Media {
    pub(super) fn new(family: Option<Arc<dyn Family>>, items: Vec<MediaItem>) -> Self {
        Self { family, items }
    }

    pub fn items(&self) -> &[MediaItem] {
        &self.items
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The media of both sides of a pair.
    pub fn followed_by(&self, other: &Self) -> Self {
        let family = self.family.as_ref().or(other.family.as_ref()).cloned();
        Self { family, items: [self.items(), other.items()].concat() }
    }

    /// Decodes every item, and batches the tensors as Transformers does.
    pub fn features(&self) -> Result<Features> {
        let mut features = Features::default();
        self.items.iter().try_for_each(|item| features.append(item.features()?))?;
        Ok(features)
    }

    /// Replaces the placeholders. Those in the sorted `literal` ranges are a user's words, and stay.
    pub fn expand(&self, text: &str, literal: &[Range<usize>]) -> Result<Expanded> {
        let mut replacements = Vec::new();
        for (kind, tokens) in self.kinds() {
            let found =
                text.match_indices(&tokens.placeholder).map(|(start, found)| start..start + found.len());
            let found: Vec<_> = found.filter(|range| !overlaps(literal, range)).collect();
            let blocks = self.of_kind(kind).count();
            if found.len() != blocks {
                let counts = format!(
                    "the text has {} `{}` placeholder(s) for {blocks} {kind} block(s)",
                    found.len(),
                    tokens.placeholder
                );
                return Err(match found.len() < blocks {
                    true => MediaError::Dropped(format!("{counts}: the template drops a block")),
                    false => MediaError::Input(format!(
                        "{counts}: a message imitates one, or the template repeats it"
                    )),
                });
            }
            replacements.extend(found.into_iter().zip(self.of_kind(kind)));
        }
        replacements.sort_by_key(|(range, _)| range.start);

        let mut expanded = Expanded { text: String::with_capacity(text.len()), ends: Vec::new() };
        let mut copied = 0;
        for (range, item) in replacements {
            let before = text.get(copied..range.start);
            expanded.text += before.ok_or_else(|| MediaError::unsupported("the placeholders overlap"))?;
            expanded.text += &item.file.plan.expansion;
            expanded.ends.push((range.end, expanded.text.len()));
            copied = range.end;
        }
        expanded.text += &text[copied..];
        Ok(expanded)
    }

    /// The `mm_token_type_ids` of an expanded sequence, which must hold one token for each feature.
    pub fn token_types(&self, model: &Model, ids: &[u32]) -> Result<Vec<u8>> {
        let tokenizer = model.tokenizer()?;
        if !self.is_empty() {
            check_nothing_is_added(model, ids)?;
        }
        let mut types = vec![0; ids.len()];
        for (kind, tokens) in self.kinds() {
            let expected: usize = self.of_kind(kind).map(|item| item.file.plan.feature_tokens).sum();
            let id = match tokenizer.encode(&tokens.feature)?[..] {
                [id] => id,
                _ if expected == 0 => continue,
                _ => {
                    return Err(MediaError::Unsupported(format!(
                        "the tokenizer has no token `{}`",
                        tokens.feature
                    )));
                }
            };
            let found = ids.iter().filter(|other| **other == id).count();
            if found != expected {
                return Err(MediaError::Input(format!(
                    "the ids hold {found} `{}` token(s) for {expected} {kind} feature(s): a message imitates the token",
                    tokens.feature
                )));
            }
            if !tokens.marks_whole_expansion {
                types
                    .iter_mut()
                    .zip(ids)
                    .filter(|(_, other)| **other == id)
                    .for_each(|(mark, _)| *mark = kind as u8);
                continue;
            }
            let mut end = 0;
            for item in self.of_kind(kind) {
                let run = tokenizer.encode(&item.file.plan.expansion)?;
                let start = (end..ids.len()).find(|at| run.first() == ids.get(*at));
                let start = start.filter(|start| ids[*start..].starts_with(&run)).ok_or_else(|| {
                    MediaError::Input(format!("a message imitates the token that opens an {kind}"))
                })?;
                end = start + run.len();
                types[start..end].fill(kind as u8);
            }
        }
        Ok(types)
    }

    fn kinds(&self) -> impl Iterator<Item = (MediaKind, &Tokens)> {
        MediaKind::ALL.into_iter().filter_map(|kind| Some((kind, self.family.as_ref()?.tokens(kind)?)))
    }

    fn of_kind(&self, kind: MediaKind) -> impl Iterator<Item = &MediaItem> {
        self.items.iter().filter(move |item| item.kind() == kind)
    }
}

/// Unlike a tokenizer, a processor adds the special tokens unless the text opens with the BOS.
fn check_nothing_is_added(model: &Model, ids: &[u32]) -> Result<()> {
    let tokenizer = model.tokenizer()?;
    let bos = model.special_tokens().get("bos_token").and_then(|token| token.as_str());
    let opens_with_bos =
        bos.map(|bos| tokenizer.encode(bos)).transpose()?.is_some_and(|bos| ids.starts_with(&bos));
    if opens_with_bos || tokenizer.encode_with_defaults("")?.is_empty() {
        return Ok(());
    }
    Err(MediaError::unsupported(
        "the processor would add special tokens that the template does not write; open the template with `bos_token`",
    ))
}

fn overlaps(sorted: &[Range<usize>], range: &Range<usize>) -> bool {
    let next = sorted.partition_point(|other| other.end <= range.start);
    sorted.get(next).is_some_and(|other| other.start < range.end)
}

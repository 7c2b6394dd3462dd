//! A training row, and the options that shape it.

use std::ops::Range;

use serde_json::Value;

use super::labels::Labelled;
use super::{Attached, Cause};
use crate::chat::{Escape, LabelPolicy};

/// The label of a token that is not trained.
pub const IGNORE_INDEX: i64 = -100;

/// How [`Renderer::rows`](super::Renderer::rows) labels a sample. The defaults are safe for any data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowOptions {
    /// Which tokens are trained.
    pub labels: LabelPolicy,
    /// Which tokens in the data are encoded as ordinary text.
    pub escape: Escape,
    /// Gives one row that ends in the generation prompt and trains nothing.
    pub generation: bool,
    /// The losses to let pass, among [`Cause::ALLOWABLE`].
    pub allow: Vec<Cause>,
}

/// One sequence as a model takes it; for a preference pair, the chosen side and then the rejected.
///
/// The columns that follow from the ids are built when they are asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Row {
    /// The text that the tokens encode.
    pub text: String,
    /// The token ids.
    pub input_ids: Vec<u32>,
    /// The tokens that are trained, in order.
    pub supervised: Vec<Supervised>,
    /// For a preference pair, the first token of the rejected side.
    pub rejected_start: Option<usize>,
    /// The sample's own `extra_info`.
    pub extra_info: Option<Value>,
    /// How many control tokens from the data were encoded as ordinary text.
    pub escapes: usize,
    pub(crate) media: Option<Attached>,
}

/// A run of trained tokens.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Supervised {
    /// Their places in [`Row::input_ids`].
    pub tokens: Range<usize>,
    /// The loss weight of their turn.
    pub weight: f64,
}

impl Row {
    pub(super) fn new(Labelled { encoded, mut supervised }: Labelled, with_text: bool) -> Self {
        supervised.retain(|run| !run.tokens.is_empty());
        Self {
            text: if with_text { encoded.rendered.text } else { String::new() },
            input_ids: encoded.input_ids,
            supervised,
            escapes: encoded.escapes,
            media: encoded.media.filter(|media| !media.is_empty()),
            ..Self::default()
        }
    }

    /// All ones: a row is never padded.
    pub fn attention_mask(&self) -> Vec<u8> {
        vec![1; self.input_ids.len()]
    }

    /// The id of each trained token, and [`IGNORE_INDEX`] for the rest. They are not shifted.
    pub fn labels(&self) -> Vec<i64> {
        let mut labels = vec![IGNORE_INDEX; self.input_ids.len()];
        for Supervised { tokens, .. } in &self.supervised {
            let ids = &self.input_ids[tokens.clone()];
            labels[tokens.clone()].iter_mut().zip(ids).for_each(|(label, id)| *label = (*id).into());
        }
        labels
    }

    /// The weight of each trained token's turn, and 0 for the rest.
    pub fn loss_weights(&self) -> Vec<f64> {
        self.weight_runs().flat_map(|(weight, count)| std::iter::repeat_n(weight, count)).collect()
    }

    /// Each of those weights, and how many tokens in a row have it. That may be none.
    pub(crate) fn weight_runs(&self) -> impl Iterator<Item = (f64, usize)> {
        let start =
            |run: usize| self.supervised.get(run).map_or(self.input_ids.len(), |run| run.tokens.start);
        let runs = self.supervised.iter().enumerate().flat_map(move |(index, run)| {
            [(run.weight, run.tokens.len()), (0.0, start(index + 1) - run.tokens.end)]
        });
        std::iter::once((0.0, start(0))).chain(runs)
    }

    /// Positions from 1, which start again on the rejected side of a pair.
    pub fn position_ids(&self) -> Vec<u32> {
        let length = self.input_ids.len() as u32;
        let chosen = self.rejected_start.map_or(length, |start| start as u32);
        (0..chosen).chain(0..length - chosen).map(|place| place + 1).collect()
    }

    /// For a pair, 1 on the chosen side and 2 on the rejected.
    pub fn token_type_ids(&self) -> Option<Vec<u8>> {
        let mut types = vec![1; self.rejected_start?];
        types.resize(self.input_ids.len(), 2);
        Some(types)
    }

    /// For a row with media, 0 on text, 1 on images, 2 on video and 3 on audio.
    pub fn mm_token_type_ids(&self) -> Option<Vec<u8>> {
        self.media.as_ref().map(|media| media.token_types.clone())
    }

    /// The number of trained tokens.
    pub fn supervised_tokens(&self) -> usize {
        self.supervised.iter().map(|run| run.tokens.len()).sum()
    }

    /// One row of this chosen side and a rejected one.
    pub(super) fn paired_with(mut self, mut rejected: Self) -> Self {
        let start = self.input_ids.len();
        if self.media.is_some() || rejected.media.is_some() {
            let [mut media, other] = [&mut self, &mut rejected].map(|side| {
                let mut media = side.media.take().unwrap_or_default();
                media.token_types.resize(side.input_ids.len(), 0);
                media
            });
            media.append(other);
            self.media = Some(media);
        }
        let moved =
            |run: Supervised| Supervised { tokens: start + run.tokens.start..start + run.tokens.end, ..run };
        self.supervised.extend(rejected.supervised.into_iter().map(moved));
        self.text += &rejected.text;
        self.input_ids.extend(rejected.input_ids);
        self.escapes += rejected.escapes;
        Self { rejected_start: Some(start), ..self }
    }
}

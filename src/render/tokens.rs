//! Tokenizes a text, without doing again what another text that starts the same way has done.

use std::ops::Range;

use super::{Error, mask, spelling};
use crate::model::{Piece, Tokenizer};

/// Enough for a question and its answer.
const USUAL_NEW_PIECES: usize = 24;

const SHORT_BYTES: usize = 32;

pub(super) struct Tokens {
    pub ids: Vec<u32>,
    /// For each span, the tokens that overlap it.
    pub spanned: Vec<Range<usize>>,
    /// Each piece, with the number of ids up to its end.
    pub pieces: Vec<(Piece, usize)>,
}

/// A text that has been tokenized.
#[derive(Clone, Copy, Default)]
pub(super) struct Earlier<'t> {
    pub text: &'t str,
    pub ids: &'t [u32],
    pub pieces: &'t [(Piece, usize)],
    /// The bytes in the tokenizer's longest added token.
    pub longest_token: usize,
}

impl<'t> Earlier<'t> {
    /// The ids of a piece of `text` that is short and came lately, as a role's name or a line break does.
    /// Starting the tokenizer costs more than such a piece itself.
    fn ids_of_short(&self, text: &str, piece: &Piece) -> Option<&'t [u32]> {
        let is_short = piece.token.is_none() && piece.range.start > 0 && piece.range.len() <= SHORT_BYTES;
        let wanted = is_short.then(|| &text.as_bytes()[piece.range.clone()])?;
        self.pieces.array_windows().rev().take(USUAL_NEW_PIECES).find_map(|[(_, start), (other, end)]| {
            let is_same = other.token.is_none() && self.text.as_bytes()[other.range.clone()] == *wanted;
            is_same.then(|| &self.ids[*start..*end])
        })
    }
}

/// `escaped` are the control tokens to encode as text, and `spans` the ranges to find the tokens of.
pub(super) fn tokenize(
    tokenizer: &Tokenizer,
    text: &str,
    escaped: &[Range<usize>],
    spans: &[Range<usize>],
    earlier: Option<Earlier<'_>>,
) -> Result<Tokens, Error> {
    if !escaped.is_empty() {
        let encoding = spelling::encode(tokenizer, text, escaped, !spans.is_empty())?;
        let spanned = mask::overlapping(&encoding.offsets, spans);
        return Ok(Tokens { ids: encoding.ids, spanned, pieces: Vec::new() });
    }
    let earlier = earlier.filter(|_| spans.is_empty()).unwrap_or_default();
    let shared = shared_length(earlier.text.as_bytes(), text.as_bytes());
    // An added token that is far enough from the first change is cut out of both texts alike.
    let is_settled = |(piece, _): &(Piece, usize)| {
        piece.token.is_some() && piece.range.end + earlier.longest_token < shared
    };
    let settled = earlier.pieces.iter().rposition(is_settled);
    let (mut known, start) = settled.map_or((0, 0), |index| (index, earlier.pieces[index].0.range.start));
    let in_text = |piece: Piece| Piece { range: start + piece.range.start..start + piece.range.end, ..piece };
    let mut pieces = tokenizer.pieces(&text[start..], &[]).map(in_text).peekable();
    while (earlier.pieces.get(known))
        .is_some_and(|(piece, _)| piece.range.end <= shared && pieces.next_if_eq(piece).is_some())
    {
        known += 1;
    }

    let mut tokens = Tokens {
        ids: Vec::with_capacity(text.len() / 3),
        spanned: Vec::new(),
        pieces: Vec::with_capacity(known + USUAL_NEW_PIECES),
    };
    tokens.pieces.extend_from_slice(&earlier.pieces[..known]);
    tokens.ids.extend_from_slice(&earlier.ids[..tokens.pieces.last().map_or(0, |(_, ids)| *ids)]);
    let mut offsets = (!spans.is_empty()).then(|| Vec::with_capacity(tokens.ids.capacity()));
    for piece in pieces {
        match earlier.ids_of_short(text, &piece) {
            Some(ids) => tokens.ids.extend_from_slice(ids),
            None => tokenizer.encode_piece(text, &piece, &[], &mut tokens.ids, offsets.as_mut())?,
        }
        tokens.pieces.push((piece, tokens.ids.len()));
    }
    tokens.spanned = mask::overlapping(&offsets.unwrap_or_default(), spans);
    Ok(tokens)
}

/// The length of the longest common prefix.
pub(crate) fn shared_length<T: PartialEq>(left: &[T], right: &[T]) -> usize {
    // Whole blocks compare many times quicker than their items do.
    const BLOCK: usize = 64;
    let blocks = left.chunks_exact(BLOCK).zip(right.chunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    let done = blocks * BLOCK;
    done + left[done..].iter().zip(&right[done..]).take_while(|(a, b)| a == b).count()
}

/// The same for text, in bytes of whole characters.
pub(crate) fn shared_text(left: &str, right: &str) -> usize {
    left.floor_char_boundary(shared_length(left.as_bytes(), right.as_bytes()))
}

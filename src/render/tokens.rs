//! Tokenizes a text, without doing again what another text that starts the same way has done.

use std::ops::Range;

use super::{Error, mask, spelling};
use crate::model::{Piece, Tokenizer};

#[derive(Clone, Debug, Default)]
pub(super) struct Tokens {
    pub ids: Vec<u32>,
    /// For each span, the tokens that overlap it.
    pub spanned: Vec<Range<usize>>,
    /// Each piece, with the number of ids up to its end.
    pub pieces: Vec<(Piece, usize)>,
}

/// A text that has been tokenized.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'t> {
    pub text: &'t str,
    pub ids: &'t [u32],
    pub pieces: &'t [(Piece, usize)],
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
    let mut tokens = Tokens { ids: Vec::with_capacity(text.len() / 3), ..Tokens::default() };
    let mut pieces = tokenizer.pieces(text, &[]).peekable();
    if let Some(earlier) = earlier.filter(|_| spans.is_empty()) {
        let shared = shared_length(earlier.text.as_bytes(), text.as_bytes());
        let is_known =
            |(known, _): &&(Piece, usize)| known.range.end <= shared && pieces.next_if_eq(known).is_some();
        tokens.pieces.extend(earlier.pieces.iter().take_while(is_known).cloned());
        tokens.ids.extend_from_slice(&earlier.ids[..tokens.pieces.last().map_or(0, |(_, ids)| *ids)]);
    }
    let mut offsets = (!spans.is_empty()).then(|| Vec::with_capacity(tokens.ids.capacity()));
    for piece in pieces {
        tokenizer.encode_piece(text, &piece, &[], &mut tokens.ids, offsets.as_mut())?;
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

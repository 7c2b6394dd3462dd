//! Tokenizes text in which some control tokens are to be ordinary text.
//!
//! The text is cut at those tokens and each piece is encoded alone, which gives the ids of Transformers'
//! `sanitize_control_tokens`.

use std::ops::Range;

use super::{Cause, Error};
use crate::model::{Encoding, Tokenizer};

/// The offsets are left empty unless `with_offsets`.
pub(super) fn encode(
    tokenizer: &Tokenizer,
    text: &str,
    escaped: &[Range<usize>],
    with_offsets: bool,
) -> Result<Encoding, Error> {
    let pieces = Pieces { tokenizer, text, newline: tokenizer.encode("\n")?, with_offsets };
    let (mut whole, mut done) = (Encoding::default(), 0);
    let mut append = |Encoding { ids, offsets }| {
        whole.ids.extend(ids);
        whole.offsets.extend(offsets);
    };
    for token in escaped {
        append(pieces.encode(done..token.start, false)?);
        pieces.spell_out(token.clone())?.into_iter().for_each(&mut append);
        done = token.end;
    }
    append(pieces.encode(done..text.len(), false)?);
    Ok(whole)
}

struct Pieces<'t> {
    tokenizer: &'t Tokenizer,
    text: &'t str,
    newline: Vec<u32>,
    with_offsets: bool,
}

impl Pieces<'_> {
    fn spell_out(&self, bytes: Range<usize>) -> Result<Vec<Encoding>, Error> {
        let token = &self.text[bytes.clone()];
        let whole = self.encode(bytes.clone(), true)?;
        if whole.ids.iter().all(|id| self.tokenizer.decode(&[*id]) != token) {
            return Ok(vec![whole]);
        }
        // The vocabulary holds the token as an ordinary word too.
        let middle = self.text.ceil_char_boundary(bytes.start + 1);
        if middle == bytes.end {
            let message = format!("the data holds {token:?}, which can only be encoded as a control token");
            return Err(Error::rejected(Cause::Unescapable, message));
        }
        Ok(vec![self.encode(bytes.start..middle, true)?, self.encode(middle..bytes.end, true)?])
    }

    fn encode(&self, bytes: Range<usize>, plain: bool) -> Result<Encoding, Error> {
        if bytes.is_empty() {
            return Ok(Encoding::default());
        }
        // After a newline, a piece does not get the space that SentencePiece puts before a text.
        if plain || bytes.start > 0 {
            let mut encoding = self.encode_after("\n", bytes.clone(), plain)?;
            if encoding.ids.starts_with(&self.newline) {
                encoding.ids.drain(..self.newline.len());
                encoding.offsets.drain(..self.newline.len().min(encoding.offsets.len()));
                return Ok(encoding);
            }
        }
        self.encode_after("", bytes, plain)
    }

    fn encode_after(&self, lead: &str, bytes: Range<usize>, plain: bool) -> Result<Encoding, Error> {
        let text = [lead, &self.text[bytes.clone()]].concat();
        let escaped = plain.then_some(0..text.len());
        if !self.with_offsets {
            let ids = self.tokenizer.encode_escaping(&text, escaped.as_slice())?;
            return Ok(Encoding { ids, offsets: Vec::new() });
        }
        let mut encoding = self.tokenizer.encode_with_offsets(&text, escaped.as_slice())?;
        let place = |at: usize| bytes.start + at.saturating_sub(lead.len());
        encoding.offsets.iter_mut().for_each(|token| *token = place(token.start)..place(token.end));
        Ok(encoding)
    }
}

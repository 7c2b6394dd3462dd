//! Finds the bytes that each token covers, which `tokenizers` 1.0 does not report.

use std::ops::Range;

use tokenizers::pipeline::{Model, PreTokenize, PreTokenizerScratch, Tokenize};

use super::spelling::Spellings;
use super::vocabulary::Vocabulary;
use crate::model::ModelError;

/// Reports each of `ids`, which encode `prepared`, with its range there.
pub(super) fn locate(
    vocabulary: &Vocabulary,
    prepared: &str,
    ids: &[u32],
    mut report: impl FnMut(u32, Range<usize>),
) -> Result<(), ModelError> {
    let widths = ids.iter().map(|&id| vocabulary.tables.spellings.width(id));
    if widths.clone().all(|width| width > 0) && widths.clone().sum::<usize>() == prepared.len() {
        ids.iter().zip(end_to_end(widths)).for_each(|(&id, range)| report(id, range));
        return Ok(());
    }

    // Some text was dropped or is unknown, so start afresh at each word.
    let model = vocabulary.tables.core.get_model();
    let (mut words, mut tokens, mut scratch) = (Vec::new(), Vec::new(), model.init_scratch());
    let splitter = vocabulary.tables.core.get_pre_tokenizer();
    splitter
        .pre_tokenize(prepared, &mut PreTokenizerScratch::default(), &mut words)
        .map_err(super::failed)?;
    let mut rest = ids;
    for word in words.iter().map(|word| word.range()) {
        tokens.clear();
        model.tokenize(&prepared[word.clone()], &mut scratch, &mut tokens).map_err(super::failed)?;
        let ids = rest.split_off(..tokens.len()).filter(|&ids| tokens == ids).ok_or_else(unplaced)?;
        let ranges = in_word(vocabulary, &prepared[word.clone()], ids).ok_or_else(unplaced)?;
        for (&id, range) in ids.iter().zip(ranges) {
            report(id, word.start + range.start..word.start + range.end);
        }
    }
    if rest.is_empty() { Ok(()) } else { Err(unplaced()) }
}

fn in_word(vocabulary: &Vocabulary, word: &str, ids: &[u32]) -> Option<Vec<Range<usize>>> {
    let spellings = &vocabulary.tables.spellings;
    let widths = ids.iter().map(|&id| spellings.width(id));
    let is_bpe = matches!(vocabulary.tables.core.get_model(), Model::BPE(_));
    // BPE drops what it has no token for, and the reference then lays the word's tokens end to end
    // all the same. For a byte-level model it measures them as they are spelt, in which
    // all but printable ASCII takes two bytes.
    match widths.clone().all(|width| width > 0) {
        true if spellings.is_byte_level => {
            let spelt = |(at, byte): (usize, u8)| {
                std::iter::repeat_n(at, if byte.is_ascii_graphic() { 1 } else { 2 })
            };
            let bytes: Vec<usize> = word.bytes().enumerate().flat_map(spelt).collect();
            let ranges = end_to_end(ids.iter().map(|&id| spellings.get(id).len()));
            ranges.map(|range| Some(*bytes.get(range.start)?..bytes.get(range.end - 1)? + 1)).collect()
        }
        true if is_bpe && widths.clone().sum::<usize>() <= word.len() => Some(end_to_end(widths).collect()),
        _ => around_unknown(spellings, word, ids),
    }
}

/// An unknown token covers one character, or all up to the next known token.
fn around_unknown(spellings: &Spellings, word: &str, ids: &[u32]) -> Option<Vec<Range<usize>>> {
    let mut ranges = Vec::with_capacity(ids.len());
    let mut start = 0;
    for (index, &id) in ids.iter().enumerate() {
        let end = match (spellings.width(id), ids.get(index + 1)) {
            (0, None) => word.len(),
            (0, Some(&next)) => {
                let shortest = word.ceil_char_boundary(start + 1);
                let next = if spellings.width(next) == 0 { "" } else { spellings.get(next) };
                shortest + word[shortest..].find(next)?
            }
            (width, _) => start + width,
        };
        ranges.push((start < end && end <= word.len()).then_some(start..end)?);
        start = end;
    }
    (start == word.len()).then_some(ranges)
}

fn end_to_end(widths: impl Iterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    widths.map(move |width| {
        end += width;
        end - width..end
    })
}

fn unplaced() -> ModelError {
    ModelError::unsupported(
        "the tokenizer does not know some of this text, and chatparity cannot tell which token came from where",
    )
}

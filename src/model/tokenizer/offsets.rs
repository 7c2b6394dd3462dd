//! Finds the bytes that each token covers, which `tokenizers` 1.0 does not report.

use std::ops::Range;

use tokenizers::pipeline::{Model, PreTokenize, PreTokenizerScratch, Tokenize};

use super::spelling::spell_byte;
use super::vocabulary::Vocabulary;
use crate::model::ModelError;

/// Reports each of `ids`, which encode `prepared`, with its range there.
pub(super) fn locate(
    vocabulary: &Vocabulary,
    prepared: &str,
    ids: &[u32],
    mut report: impl FnMut(u32, Range<usize>),
) -> Result<(), ModelError> {
    let widths = ids.iter().map(|&id| vocabulary.spellings.width(id));
    if widths.clone().all(|width| width > 0) && widths.clone().sum::<usize>() == prepared.len() {
        ids.iter().zip(end_to_end(widths)).for_each(|(&id, range)| report(id, range));
        return Ok(());
    }

    // Some text was dropped or is unknown, so start afresh at each word.
    let model = vocabulary.core.get_model();
    let (mut words, mut tokens, mut scratch) = (Vec::new(), Vec::new(), model.init_scratch());
    let splitter = vocabulary.core.get_pre_tokenizer();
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
    let spellings = &vocabulary.spellings;
    let mut widths: Vec<usize> = ids.iter().map(|&id| spellings.width(id)).collect();
    let missing = word.len().checked_sub(widths.iter().sum())?;
    let is_bpe = matches!(vocabulary.core.get_model(), Model::BPE(_));
    match widths.iter_mut().filter(|width| **width == 0).collect::<Vec<_>>().as_mut_slice() {
        // BPE drops what it has no token for, and the reference then lays the word's tokens end to
        // end all the same. For a byte-level model it measures them as they are spelt.
        [] if spellings.is_byte_level => {
            let spelt = word
                .bytes()
                .enumerate()
                .flat_map(|(at, byte)| std::iter::repeat_n(at, spell_byte(byte).len_utf8()));
            let bytes: Vec<usize> = spelt.collect();
            let ranges = end_to_end(ids.iter().map(|&id| spellings.get(id).len()));
            return ranges
                .map(|range| Some(*bytes.get(range.start)?..bytes.get(range.end - 1)? + 1))
                .collect();
        }
        [] if is_bpe || missing == 0 => {}
        [unknown] if missing > 0 => **unknown = missing,
        _ => return None,
    }
    Some(end_to_end(widths.into_iter()).collect())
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

//! What a tokenizer's post-processor does: add tokens around a text, and trim offsets.

use std::ops::Range;

use serde_json::Value;

use super::file;

#[derive(Default)]
pub(super) struct PostProcessor {
    pub before: Vec<u32>,
    pub after: Vec<u32>,
    pub trims: Vec<Trim>,
}

impl PostProcessor {
    pub fn new(description: &Value) -> Self {
        let id = |id: &Value| u32::try_from(id.as_u64()?).ok();
        let mut processor = Self::default();
        for step in file::steps(description) {
            let (mut before, mut after) =
                (Vec::from_iter(id(&step["cls"][1])), Vec::from_iter(id(&step["sep"][1])));
            let mut side = &mut before;
            for piece in step["single"].as_array().into_iter().flatten() {
                match piece["SpecialToken"]["id"].as_str() {
                    Some(name) => {
                        side.extend(
                            step["special_tokens"][name]["ids"]
                                .as_array()
                                .into_iter()
                                .flatten()
                                .filter_map(id),
                        );
                    }
                    None => side = &mut after,
                }
            }
            processor.before.splice(..0, before);
            processor.after.extend(after);
            if step["trim_offsets"] == true {
                processor.trims.push(Trim { keeps_prefix_space: step["add_prefix_space"] == true });
            }
        }
        processor
    }
}

/// Leaves the spaces at a token's ends out of its offsets.
pub(super) struct Trim {
    keeps_prefix_space: bool,
}

impl Trim {
    /// `token` is spelt as in the vocabulary. The reference counts in characters, and so does this.
    pub fn apply(&self, text: &str, token: &str, is_first: bool, range: &mut Range<usize>) {
        let is_space = |c: &char| *c == 'Ġ' || c.is_whitespace();
        let mut leading = token.chars().take_while(is_space).count();
        let trailing = token.chars().rev().take_while(is_space).count();
        if self.keeps_prefix_space && leading == 1 && (is_first || range.start == 0) {
            leading = 0;
        }
        range.start += text[range.clone()].chars().take(leading).map(char::len_utf8).sum::<usize>();
        if text[..range.end].chars().take(trailing).count() == trailing {
            range.end -= text[range.clone()].chars().rev().take(trailing).map(char::len_utf8).sum::<usize>();
        }
    }
}

//! The stretches in which two texts differ, in whole words and markers.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::audit::markup::{differing, markers};

/// Past this many bytes of difference, the search for the shortest edit is not worth its time.
const LONGEST: usize = 8_000;

/// Edits that are closer than this many bytes read as one.
const NEAR: usize = 4;

/// The bytes of each side, in text order. One side is empty for an insertion or a deletion.
pub(super) fn hunks(a: &str, b: &str) -> Vec<[Range<usize>; 2]> {
    let whole = [differing(a, b), differing(b, a)];
    if whole.iter().any(|bytes| bytes.len() > LONGEST) {
        return vec![whole];
    }
    let edges = [a, b].map(edges);
    let [old, new] = [(a, &edges[0]), (b, &edges[1])]
        .map(|(text, edges)| edges.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect::<Vec<_>>());
    let mut hunks: Vec<[Range<usize>; 2]> = Vec::new();
    for edit in capture_diff_slices(Algorithm::Myers, &old, &new) {
        if edit.tag() == DiffTag::Equal {
            continue;
        }
        let [in_a, in_b] = [(edit.old_range(), &edges[0]), (edit.new_range(), &edges[1])]
            .map(|(pieces, edges)| edges[pieces.start]..edges[pieces.end]);
        match hunks.last_mut() {
            Some([last_a, last_b]) if in_a.start < last_a.end + NEAR => {
                (last_a.end, last_b.end) = (in_a.end.max(last_a.end), in_b.end.max(last_b.end));
            }
            _ => hunks.push([in_a, in_b]),
        }
    }
    hunks
}

/// Where each marker, word and other character starts, and where the text ends.
fn edges(text: &str) -> Vec<usize> {
    let mut markers = markers(text).peekable();
    let mut edges = vec![0];
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        while markers.next_if(|(start, _)| *start < at).is_some() {}
        let word =
            || text[at..].find(|character: char| !character.is_alphanumeric()).unwrap_or(text.len() - at);
        at += markers
            .next_if(|(start, _)| *start == at)
            .map_or_else(word, |(_, marker)| marker.len())
            .max(first.len_utf8());
        edges.push(at);
    }
    edges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn markers_that_start_alike_are_not_split() {
        let (a, b) = ("x<tool>y, and so on", "x<think></think><tool>y, and so forth");
        let found: Vec<_> = hunks(a, b).into_iter().map(|[old, new]| (&a[old], &b[new])).collect();
        assert_eq!(found, [("", "<think></think>"), ("on", "forth")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

        #[test]
        fn the_hunks_turn_one_text_into_the_other(a in "[ab<>é ]{0,24}", b in "[ab<>é ]{0,24}") {
            let mut edited = a.clone();
            for [old, new] in hunks(&a, &b).into_iter().rev() {
                edited.replace_range(old, &b[new]);
            }
            prop_assert_eq!(edited, b);
        }
    }
}

//! From generation spans to `assistant_masks`.

use std::ops::Range;

/// For each span, the tokens that overlap it. Both lists are in text order, and a token that overlaps
/// two spans goes to the first.
pub(super) fn overlapping(tokens: &[Range<usize>], spans: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut next = 0;
    let mut skip_while = |passes: &dyn Fn(&Range<usize>) -> bool| {
        next += tokens[next..].iter().take_while(|token| passes(token)).count();
        next
    };
    let overlap = |span: &Range<usize>| {
        let first = skip_while(&|token| token.start < span.end && token.end <= span.start);
        first..skip_while(&|token| token.start < span.end)
    };
    spans.iter().map(overlap).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_that_straddles_an_edge_is_inside() {
        let tokens = [0..2, 2..5, 5..6, 6..9, 9..10];
        assert_eq!(overlapping(&tokens, &[3..5, 5..7, 8..9]), [1..2, 2..4, 4..4]);
    }

    #[test]
    fn an_empty_span_takes_only_a_token_around_it() {
        assert_eq!(overlapping(&[0..2, 2..5], &[2..2, 3..3]), [1..1, 1..2]);
    }
}

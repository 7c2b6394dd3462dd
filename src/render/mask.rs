//! From generation spans to `assistant_masks`.

use std::ops::Range;

/// Marks each token that overlaps a span. Both lists are in text order.
pub(super) fn overlapping(tokens: &[Range<usize>], spans: &[Range<usize>]) -> Vec<bool> {
    let mut spans = spans.iter().peekable();
    tokens
        .iter()
        .map(|token| {
            while spans.next_if(|span| token.start >= span.end).is_some() {}
            spans.peek().is_some_and(|span| token.end > span.start)
        })
        .collect()
}

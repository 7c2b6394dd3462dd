//! Reading the text that a template writes around the words, with no tokenizer to help.

use std::ops::Range;

use crate::render::shared_text;

/// Where two texts part, and how each goes on. A marker that the parting falls in is kept whole.
pub(super) fn parting<'t>(a: &'t str, b: &'t str) -> (usize, &'t str, &'t str) {
    let shared = shared_text(a, b);
    let split = markers(a).find(|(start, marker)| (*start..start + marker.len()).contains(&shared));
    let at = split.map_or(shared, |(start, _)| start);
    (at, &a[at..], &b[at..])
}

/// In words, how `was` turns into the start of `becomes`, which goes on with more turns.
pub(super) fn change(was: &str, becomes: &str) -> String {
    const FEWEST_KEPT: usize = 8;
    let starts: Vec<_> = was.char_indices().map(|(at, _)| at).collect();
    let changed = starts.partition_point(|at| !becomes.contains(&was[*at..]));
    let kept = starts.get(changed).map(|at| &was[*at..]).filter(|kept| kept.len() >= FEWEST_KEPT);
    // A marker that the two only end alike is part of the change.
    let kept = kept.map(|kept| {
        match markers(was)
            .find(|(at, marker)| (at + 1..at + marker.len()).contains(&(was.len() - kept.len())))
        {
            Some((at, marker)) => &was[at + marker.len()..],
            None => kept,
        }
    });
    let rejoined = kept.and_then(|kept| Some((was.strip_suffix(kept)?, &becomes[..becomes.find(kept)?])));
    match rejoined.unwrap_or((was, becomes)) {
        (was, "") => format!("{} is removed", quoted(was)),
        ("", becomes) => format!("{} is put in", quoted(becomes)),
        (was, becomes) => format!("{} becomes {}", quoted(was), quoted(becomes)),
    }
}

/// The part of `text` that is left once what it shares with `other` at both ends is taken off.
pub(crate) fn differing(text: &str, other: &str) -> Range<usize> {
    let start = shared_text(text, other);
    let tails = text[start..].bytes().rev().zip(other[start..].bytes().rev());
    start..text.ceil_char_boundary(text.len() - tails.take_while(|(a, b)| a == b).count())
}

/// What looks like a control token: `<…>` or `[CAPITALS]`, with no white space inside.
pub(crate) fn markers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const LONGEST: usize = 48;
    text.match_indices(['<', '[']).filter_map(|(start, open)| {
        let inside = |character: char| match open {
            "<" => !character.is_whitespace() && !matches!(character, '<' | '>'),
            _ => character.is_ascii_uppercase() || matches!(character, '/' | '_'),
        };
        let rest = &text[start + 1..];
        let length = rest.chars().take(LONGEST).take_while(|c| inside(*c)).map(char::len_utf8).sum();
        let closes = rest[length..].starts_with(if open == "<" { '>' } else { ']' });
        (length > 0 && closes).then(|| (start, &text[start..start + length + 2]))
    })
}

/// Whether a marker closes an element, as `</call>` does. `</s>` is an end-of-sequence token.
pub(super) fn is_closing_tag(marker: &str) -> bool {
    marker != "</s>" && (marker.starts_with("</") || marker.starts_with("[/"))
}

/// Runs of letters, digits and underscores.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
}

/// Whether a name or a piece of markup is about reasoning.
pub(super) fn mentions_thinking(text: &str) -> bool {
    let text = text.to_lowercase();
    ["think", "thought", "reason"].iter().any(|stem| text.contains(stem))
}

/// Foreign text inside a message: quoted, escaped and cut short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_told_from_prose_and_data() {
        let text = "a < b <|end|>[1][/INST] <a b><<｜User｜>";
        let found: Vec<_> = markers(text).map(|(_, marker)| marker).collect();
        assert_eq!(found, ["<|end|>", "[/INST]", "<｜User｜>"]);
    }

    #[test]
    fn a_change_leaves_out_what_stays() {
        assert_eq!(
            change("<think></think>Yes.<|end|>", "Yes.<|end|><|user|>"),
            r#""<think></think>" is removed"#
        );
        assert_eq!(change("<|eos|>", "<|user|>"), r#""<|eos|>" becomes "<|user|>""#);
    }

    #[test]
    fn a_difference_never_splits_a_character() {
        assert_eq!(differing("aéb", "aèb"), 1..3);
        assert_eq!(differing("aéb", "aũb"), 1..3);
        assert_eq!(differing("aaa", "aa"), 2..3);
        assert_eq!(differing("aa", "aaa"), 2..2);
    }
}

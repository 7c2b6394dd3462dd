//! The difference between two texts, with its context folded and nothing invisible.

use std::fmt::Write;
use std::time::Duration;

use anstyle::Style;
use serde::Serialize;
use similar::{ChangeTag, InlineChangeMode, InlineChangeOptions, TextDiff};

use super::style::{ADDED, FAINT, REMOVED};
use crate::chat::is_invisible;

const CONTEXT_LINES: usize = 2;
/// Tool schemas make lines of thousands of characters; this many are kept at each end of a run.
const CONTEXT_CHARACTERS: usize = 60;
const MOST_LINES: usize = 60;
const PATIENCE: Duration = Duration::from_millis(200);

/// A line of either text or of both, or the fold between two hunks.
#[derive(Debug, Serialize)]
pub(super) struct Line {
    /// `-`, `+`, a space, or `…` for a fold.
    pub sign: char,
    /// Runs of visible text, and whether each is part of the change.
    pub runs: Vec<(bool, String)>,
}

pub(super) fn lines(old: &str, new: &str) -> Vec<Line> {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    // Words would not do: markup has few spaces, so a whole tag would be marked for one character.
    let mut inline = InlineChangeOptions::default();
    inline.mode(InlineChangeMode::Chars).semantic_cleanup(true);
    let fold = || Line { sign: '…', runs: Vec::new() };
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        if hunk.first().is_some_and(|first| first.old_range().start > 0) {
            lines.push(fold());
        }
        for change in
            hunk.iter().flat_map(|operation| diff.iter_inline_changes_with_options(operation, inline))
        {
            if lines.len() >= MOST_LINES {
                lines.push(fold());
                return lines;
            }
            let sign = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            let runs = change.iter_strings_lossy().map(|(is_changed, text)| {
                let kept = if sign == ' ' || !is_changed && change.values().len() > 1 { 1 } else { 8 };
                (is_changed, pictured(&shortened(&text, kept * CONTEXT_CHARACTERS), is_changed))
            });
            lines.push(Line { sign, runs: runs.collect() });
        }
    }
    lines
}

/// A unified diff for the terminal, with `-` on the old text's lines.
pub(crate) fn terminal(old: &str, new: &str) -> String {
    let mut shown = String::new();
    for Line { sign, runs } in lines(old, new) {
        let colour = match sign {
            '-' => REMOVED,
            '+' => ADDED,
            _ => FAINT,
        };
        let _ = write!(shown, "{colour}{sign} {colour:#}");
        for (is_changed, text) in runs {
            let style: Style = if is_changed { colour.bold().underline() } else { colour };
            let _ = write!(shown, "{style}{text}{style:#}");
        }
        shown.push('\n');
    }
    shown
}

pub(super) fn shortened(text: &str, kept: usize) -> String {
    let head_end = text.char_indices().nth(kept);
    let tail_start = text.char_indices().nth_back(kept);
    match head_end.zip(tail_start).filter(|((head, _), (tail, _))| head < tail) {
        Some(((head, _), (tail, _))) => format!("{}⋯{}", &text[..head], &text[tail..]),
        None => text.into(),
    }
}

/// Shows invisible characters as pictures. Backslash escapes would not do here: whether a line
/// break was escaped is often the very difference. Spaces show at a line's end, or if asked.
pub(crate) fn pictured(text: &str, all_spaces: bool) -> String {
    let end_of_words = text.trim_end().len();
    let ends_line = text.ends_with('\n');
    let mut shown = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        match character {
            '\n' => shown.push('↵'),
            '\t' => shown.push('⇥'),
            ' ' if all_spaces || ends_line && offset >= end_of_words => shown.push('·'),
            _ if is_invisible(character) => drop(write!(shown, "⟨U+{:04X}⟩", u32::from(character))),
            _ => shown.push(character),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    fn plain(old: &str, new: &str) -> String {
        anstream::adapter::strip_str(&super::terminal(old, new)).to_string()
    }

    #[test]
    fn invisible_differences_show() {
        assert_eq!(plain("one two\n", "one two \n"), "- one two↵\n+ one two·↵\n");
        assert_eq!(plain("a b c\u{200b}", "a b c"), "- a b c⟨U+200B⟩\n+ a b c\n");
        assert_eq!(plain("one two\n", "one two"), "- one two↵\n+ one two\n");
    }

    #[test]
    fn terminal_escapes_stay_text() {
        assert!(!super::terminal("a", "\u{1b}]0;title\u{7}").contains("\u{1b}]"));
    }
}

//! Makes foreign text safe for a terminal, and its invisible characters visible.

use std::fmt::Write;

/// One line with nothing hidden: controls, line breaks and invisible characters become escapes.
pub(crate) fn line(text: &str) -> String {
    escape(text, |_| false)
}

/// The same for a message of several lines, whose line breaks stay.
pub(crate) fn block(text: &str) -> String {
    escape(text, |character| character == '\n')
}

fn escape(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if keep(character) || !crate::chat::is_invisible(character) {
            shown.push(character);
        } else {
            let _ = write!(shown, "{}", character.escape_default());
        }
    }
    shown
}

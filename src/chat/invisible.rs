//! Characters that a reader cannot see.

/// Controls, format characters, unassigned code points and every space but U+0020.
pub(crate) fn is_invisible(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    // Rust escapes what is not printable, and also combining marks unless they follow a letter.
    let after_a_letter = String::from_iter(['a', character]);
    after_a_letter.escape_debug().count() > 2
        || matches!(character, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}')
}

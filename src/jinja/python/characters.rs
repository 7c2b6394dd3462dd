//! Classes of characters as Python 3.11 has them. It uses Unicode 14, and Rust a later version.

use unicode_general_category::GeneralCategory::*;
use unicode_general_category::get_general_category as category;

/// Python also counts the four information separators, U+001C to U+001F.
#[inline]
pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{1c}'..='\u{1f}')
}

pub(super) fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_assigned(character: char) -> bool {
    category(character) != Unassigned
}

#[inline]
pub(super) fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~')
        || !matches!(
            category(character),
            Control | Format | PrivateUse | Unassigned | LineSeparator | ParagraphSeparator | SpaceSeparator
        )
}

pub(super) fn is_letter(character: char) -> bool {
    matches!(
        category(character),
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
    )
}

pub(crate) fn is_decimal(character: char) -> bool {
    category(character) == DecimalNumber
}

/// Decimal digits, and those that are raised, circled or the like.
pub(crate) fn is_digit(character: char) -> bool {
    is_decimal(character)
        || matches!(
            u32::from(character),
            0xb2 | 0xb3 | 0xb9 | 0x1369..=0x1371 | 0x19da | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089
        )
        || matches!(u32::from(character), 0x2460..=0x2468 | 0x2474..=0x247c | 0x2488..=0x2490 | 0x24ea | 0x24f5..=0x24fd | 0x24ff)
        || matches!(u32::from(character), 0x2776..=0x277e | 0x2780..=0x2788 | 0x278a..=0x2792)
        || matches!(u32::from(character), 0x10a40..=0x10a43 | 0x10e60..=0x10e68 | 0x11052..=0x1105a | 0x1f100..=0x1f10a)
}

fn is_number(character: char) -> bool {
    matches!(category(character), DecimalNumber | LetterNumber | OtherNumber)
}

/// Numbers by category, and the ideographs that have a numeric value.
pub(super) fn is_numeric(character: char) -> bool {
    const IDEOGRAPHS: &str = "㐅㒃㠪㭍一七万三九二五亖亿什仟仨伍佰億兆兩八六十千卄卅卌叁参\
        參叄四壱壹幺廾廿弌弍弎弐拾捌柒漆玖百肆萬貮貳贰阡陆陌陸零\
        \u{f96b}\u{f973}\u{f978}\u{f9b2}\u{f9d1}\u{f9d3}\u{f9fd}\u{20001}\u{20064}\
        \u{200e2}\u{20121}\u{2092a}\u{20983}\u{2098c}\u{2099c}\u{20aea}\u{20afd}\u{20b19}\
        \u{22390}\u{22998}\u{23b1b}\u{2626d}\u{2f890}";
    is_number(character) || character >= '㐀' && IDEOGRAPHS.contains(character)
}

pub(super) fn is_alphanumeric(character: char) -> bool {
    is_letter(character) || is_number(character)
}

/// `\w` in a regular expression.
pub(crate) fn is_word(character: char) -> bool {
    character == '_' || is_alphanumeric(character)
}

/// The digit `0` to `9` that a decimal digit of any script stands for. They come in runs from zero.
pub(super) fn ascii_digit(character: char) -> Option<char> {
    let earlier = ('\0'..=character).rev().take_while(|&digit| is_decimal(digit)).count().checked_sub(1)?;
    char::from_digit(earlier as u32 % 10, 10)
}

pub(super) fn is_upper(character: char) -> bool {
    character.is_uppercase() && is_assigned(character)
}

pub(super) fn is_lower(character: char) -> bool {
    match character {
        // Unicode changed these after version 14.
        '\u{295}' => true,
        '\u{10fc}' | '\u{a7f2}'..='\u{a7f4}' | '\u{ab69}' => false,
        _ => character.is_lowercase() && is_assigned(character),
    }
}

pub(super) fn is_title(character: char) -> bool {
    category(character) == TitlecaseLetter
}

pub(super) fn is_cased(character: char) -> bool {
    is_lower(character) || is_upper(character) || is_title(character)
}

/// Marks, and the punctuation that can stand inside a word.
pub(super) fn is_case_ignorable(character: char) -> bool {
    matches!(category(character), NonspacingMark | EnclosingMark | Format | ModifierLetter | ModifierSymbol)
        || "'.:\u{b7}\u{387}\u{55f}\u{5f4}\u{2018}\u{2019}\u{2024}\u{2027}\u{fe13}\u{fe52}\u{fe55}\u{ff07}\u{ff0e}\u{ff1a}"
            .contains(character)
}

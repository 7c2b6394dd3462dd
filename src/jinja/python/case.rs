//! Letter case as Python maps it: with title case, the final sigma, and no letter newer than Unicode 14.

use super::characters::{is_assigned, is_case_ignorable, is_cased, is_lower, is_title, is_upper};
use crate::jinja::budget;
use crate::jinja::error::Result;

#[derive(Clone, Copy)]
enum Case {
    Lower,
    Upper,
    Title,
    Folded,
    Same,
}

pub(crate) fn lower(text: &str) -> Result<String> {
    if text.is_ascii() {
        budget::copy(text.len()).map(|()| text.to_ascii_lowercase())
    } else {
        convert(text, |_, _| Case::Lower)
    }
}

pub(crate) fn upper(text: &str) -> Result<String> {
    if text.is_ascii() {
        budget::copy(text.len()).map(|()| text.to_ascii_uppercase())
    } else {
        convert(text, |_, _| Case::Upper)
    }
}

pub(super) fn capitalize(text: &str) -> Result<String> {
    convert(text, |previous, _| if previous.is_none() { Case::Title } else { Case::Lower })
}

pub(super) fn title(text: &str) -> Result<String> {
    convert(text, |previous, _| if previous.is_some_and(is_cased) { Case::Lower } else { Case::Title })
}

pub(super) fn fold(text: &str) -> Result<String> {
    convert(text, |_, _| Case::Folded)
}

pub(super) fn swap(text: &str) -> Result<String> {
    convert(text, |_, character| match character {
        _ if is_upper(character) => Case::Lower,
        _ if is_lower(character) => Case::Upper,
        _ => Case::Same,
    })
}

pub(crate) fn is_all_lower(text: &str) -> bool {
    text.contains(is_lower) && !text.contains(|character| is_upper(character) || is_title(character))
}

pub(crate) fn is_all_upper(text: &str) -> bool {
    text.contains(is_upper) && !text.contains(|character| is_lower(character) || is_title(character))
}

pub(super) fn is_all_title(text: &str) -> bool {
    let mut words = text.split(|character| !is_cased(character)).filter(|word| !word.is_empty());
    text.contains(is_cased)
        && words.all(|word| !word.starts_with(is_lower) && word.chars().skip(1).all(is_lower))
}

/// Gives each character the case that `choose` picks from the one before it and itself.
fn convert(text: &str, choose: impl Fn(Option<char>, char) -> Case) -> Result<String> {
    budget::spend(3 * text.len())?;
    let (mut out, mut previous) = (String::with_capacity(text.len()), None);
    for (at, character) in text.char_indices() {
        let start = out.len();
        match choose(previous.replace(character), character) {
            Case::Lower if character == 'Σ' && ends_word(text, at) => out.push('ς'),
            Case::Lower => out.extend(character.to_lowercase()),
            Case::Upper => out.extend(character.to_uppercase()),
            Case::Title => push_title(&mut out, character),
            Case::Folded => push_folded(&mut out, character),
            Case::Same => out.push(character),
        }
        if !character.is_ascii() && !out[start..].chars().chain([character]).all(is_assigned) {
            out.truncate(start);
            out.push(character);
        }
    }
    Ok(out)
}

fn ends_word(text: &str, sigma: usize) -> bool {
    text[..sigma].trim_end_matches(is_case_ignorable).ends_with(is_cased)
        && !text[sigma + 'Σ'.len_utf8()..].trim_start_matches(is_case_ignorable).starts_with(is_cased)
}

fn push_title(out: &mut String, character: char) {
    match character {
        'Ǆ'..='ǆ' => out.push('ǅ'),
        'Ǉ'..='ǉ' => out.push('ǈ'),
        'Ǌ'..='ǌ' => out.push('ǋ'),
        'Ǳ'..='ǳ' => out.push('ǲ'),
        'ŉ' => out.extend(character.to_uppercase()),
        // Georgian has capitals, but does not begin words with them.
        '\u{10d0}'..='\u{10ff}' => out.push(character),
        // Greek keeps its iota subscript.
        '\u{1f80}'..='\u{1faf}' => out.extend(char::from_u32(u32::from(character) | 8)),
        'ᾳ' | 'ᾼ' => out.push('ᾼ'),
        'ῃ' | 'ῌ' => out.push('ῌ'),
        'ῳ' | 'ῼ' => out.push('ῼ'),
        _ => {
            let mut capitals = character.to_uppercase();
            out.extend(capitals.next());
            out.extend(capitals.flat_map(|rest| if rest == 'Ι' { '\u{345}' } else { rest }.to_lowercase()));
        }
    }
}

fn push_folded(out: &mut String, character: char) {
    match character {
        'ı' => out.push(character),
        // Cherokee folds to its capitals.
        '\u{13a0}'..='\u{13fd}' | '\u{ab70}'..='\u{abbf}' => out.extend(character.to_uppercase()),
        _ => out.extend(character.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
    }
}

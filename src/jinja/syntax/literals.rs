//! Numbers and strings as Jinja2 reads them. Each function returns the value and what follows it.

use std::borrow::Cow;

use crate::jinja::error::{Result, bad_syntax, unsupported};
use crate::jinja::python::numbers::Number;
use crate::jinja::python::print;

/// Begins the name that stands for an integer past 128 bits, which MiniJinja cannot read.
pub(crate) const LONG_INTEGER: &str = "integer·";

/// A float has digits on both sides of its point, and never follows a dot: `a.0.1` is `a[0][1]`.
pub(super) fn number(source: &str, follows_dot: bool) -> Result<(String, &str)> {
    let written = |rest: &str| source[..source.len() - rest.len()].replace('_', "");
    let decimal = |text| digits(text, |digit| digit.is_ascii_digit());
    let whole = decimal(source).unwrap_or(source);
    let fraction = whole.strip_prefix('.').and_then(decimal);
    let exponent = fraction.unwrap_or(whole).strip_prefix(['e', 'E']);
    let exponent = exponent.and_then(|rest| decimal(rest.strip_prefix(['+', '-']).unwrap_or(rest)));
    if let Some(rest) = exponent.or(fraction).filter(|_| !follows_dot) {
        return Ok((written(rest), rest));
    }
    let prefixed = [('b', 2), ('o', 8), ('x', 16)].into_iter().find_map(|(letter, radix)| {
        let rest = source.strip_prefix('0')?.strip_prefix([letter, letter.to_ascii_uppercase()])?;
        Some((digits(rest.strip_prefix('_').unwrap_or(rest), |digit| digit.is_digit(radix))?, radix, 2))
    });
    let (rest, radix, prefix) =
        prefixed.unwrap_or((digits(source, |digit| digit == '0').unwrap_or(whole), 10, 0));
    let digits = written(rest);
    match i128::from_str_radix(&digits[prefix..], radix) {
        Ok(number) => Ok((number.to_string(), rest)),
        // Python reads no more digits than this.
        Err(_) if radix == 10 && digits.len() <= 4_300 => Ok((format!("{LONG_INTEGER}{digits}"), rest)),
        Err(_) => Err(Number::too_big()),
    }
}

/// Skips one or more digits, with single underscores between them.
fn digits(text: &str, is_digit: impl Fn(char) -> bool + Copy) -> Option<&str> {
    let mut rest = text.strip_prefix(is_digit)?;
    while let Some(next) = rest.strip_prefix('_').unwrap_or(rest).strip_prefix(is_digit) {
        rest = next;
    }
    Some(rest)
}

/// Escapes are those of Python's `unicode-escape` codec, which keeps any that it does not know.
pub(super) fn string(source: &str) -> Result<(Cow<'_, str>, &str)> {
    let unclosed = || bad_syntax("the string is never closed");
    let (quote, mut rest) = (char::from(source.as_bytes()[0]), &source[1..]);
    let mut text = Cow::Borrowed("");
    loop {
        let (plain, end) = rest.split_at(rest.find([quote, '\\']).ok_or_else(unclosed)?);
        text += plain;
        if end.starts_with(quote) {
            return Ok((text, &end[1..]));
        }
        let mut after = end[1..].chars();
        let letter = after.next().ok_or_else(unclosed)?;
        rest = after.as_str();
        let text = text.to_mut();
        match letter {
            '\n' => {}
            '\\' | '\'' | '"' => text.push(letter),
            'a' => text.push('\u{7}'),
            'b' => text.push('\u{8}'),
            'f' => text.push('\u{c}'),
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            'v' => text.push('\u{b}'),
            '0'..='7' => {
                let length = end[1..].chars().take(3).take_while(|digit| digit.is_digit(8)).count();
                rest = code_point(text, &end[1..], length, 8)?;
            }
            'x' => rest = code_point(text, rest, 2, 16)?,
            'u' => rest = code_point(text, rest, 4, 16)?,
            'U' => rest = code_point(text, rest, 8, 16)?,
            'N' if rest.starts_with('{') => return Err(unsupported("a character by name, `\\N{…}`,")),
            'N' => return Err(bad_syntax("malformed `\\N` escape")),
            _ if letter.is_ascii() => text.extend(['\\', letter]),
            // Jinja2 first spells this character as an escape, whose backslash ours then cancels.
            _ => text.push_str(&print::code_point(letter)),
        }
    }
}

fn code_point<'s>(text: &mut String, source: &'s str, length: usize, radix: u32) -> Result<&'s str> {
    let digits = source.get(..length).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)));
    let code = digits
        .and_then(|digits| u32::from_str_radix(digits, radix).ok())
        .filter(|&code| code <= char::MAX.into());
    let code = code.ok_or_else(|| bad_syntax("malformed escape in a string"))?;
    text.push(char::from_u32(code).ok_or_else(|| unsupported("a lone surrogate"))?);
    Ok(&source[length..])
}

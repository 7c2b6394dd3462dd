//! Python's `str` and `repr`.

use std::borrow::Cow;

use minijinja::Value;

use super::{Dict, Py, characters, py};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, unsupported};

/// `str(value)`.
#[inline]
pub(crate) fn text(value: &Value) -> Result<Cow<'_, str>> {
    if let Some(text) = value.as_str() {
        return Ok(text.into());
    }
    let mut out = Buffer::default();
    write(&mut out, value)?;
    Ok(out.into_string().into())
}

/// Appends `str(value)`.
#[inline]
pub(crate) fn write(out: &mut Buffer, value: &Value) -> Result<()> {
    match value.as_str() {
        Some(text) => out.push(text),
        None if value.is_undefined() => Ok(()),
        None => write_repr(out, value),
    }
}

pub(crate) fn repr(value: &Value) -> Result<String> {
    let mut out = Buffer::default();
    write_repr(&mut out, value)?;
    Ok(out.into_string())
}

/// `ascii(value)`.
pub(super) fn ascii(value: &Value) -> Result<String> {
    let mut out = Buffer::default();
    for character in repr(value)?.chars() {
        if character.is_ascii() { out.push_char(character) } else { write_code_point(&mut out, character) }?;
    }
    Ok(out.into_string())
}

fn write_repr(out: &mut Buffer, value: &Value) -> Result<()> {
    budget::spend(3)?;
    match py(value) {
        Py::Undefined => out.push("Undefined"),
        Py::None => out.push("None"),
        Py::Bool(flag) => out.push(if flag { "True" } else { "False" }),
        Py::Int(number) => out.push(itoa::Buffer::new().format(number)),
        Py::BigInt(digits) => out.push(digits),
        Py::Float(number) => out.push(&float(number)?),
        Py::Str(text) if value.is_safe() => enclose(out, "Markup(", ")", |out| write_quoted(out, text)),
        Py::Str(text) => write_quoted(out, text),
        Py::List(items) => write_items(out, "[", "]", items, write_repr),
        Py::Tuple(items) => {
            write_items(out, "(", if items.len() == 1 { ",)" } else { ")" }, items, write_repr)
        }
        Py::Dict(dict) => write_dict(out, dict),
        view @ Py::View(part, dict) => {
            out.push(view.type_name())?;
            write_items(out, "([", "])", dict.entries(), |out, entry| write_repr(out, &part.of(entry)?))
        }
        Py::Range(range) if range.step == 1 => out.push(&format!("range({}, {})", range.start, range.stop)),
        Py::Range(range) => out.push(&format!("range({}, {}, {})", range.start, range.stop, range.step)),
        Py::Namespace(namespace) => {
            let attributes = namespace.attributes().clone();
            budget::spend(4 * attributes.entries().len())?;
            enclose(out, "<Namespace ", ">", |out| write_dict(out, &attributes))
        }
        Py::Generator(_) => Err(unsupported("printing a generator, which shows a memory address,")),
        Py::Instance(instance) => out.push(&instance.repr()?),
    }
}

fn write_dict(out: &mut Buffer, dict: &Dict) -> Result<()> {
    write_items(out, "{", "}", dict.entries(), |out, (key, value)| {
        write_repr(out, key)?;
        out.push(": ")?;
        write_repr(out, value)
    })
}

fn write_items<T>(
    out: &mut Buffer,
    open: &str,
    close: &str,
    items: &[T],
    write_item: impl Fn(&mut Buffer, &T) -> Result<()>,
) -> Result<()> {
    enclose(out, open, close, |out| {
        items.iter().enumerate().try_for_each(|(position, item)| {
            out.push(if position > 0 { ", " } else { "" })?;
            write_item(out, item)
        })
    })
}

fn enclose(
    out: &mut Buffer,
    open: &str,
    close: &str,
    inside: impl FnOnce(&mut Buffer) -> Result<()>,
) -> Result<()> {
    out.push(open)?;
    budget::nested(|| inside(out))?;
    out.push(close)
}

fn write_quoted(out: &mut Buffer, text: &str) -> Result<()> {
    budget::spend(text.len() / 2)?;
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push_char(quote)?;
    let mut written = 0;
    for (at, special) in
        text.match_indices(|one| one == quote || one == '\\' || !characters::is_printable(one))
    {
        out.push(&text[written..at])?;
        written = at + special.len();
        match special {
            "\n" => out.push("\\n"),
            "\r" => out.push("\\r"),
            "\t" => out.push("\\t"),
            "\\" => out.push("\\\\"),
            "'" => out.push("\\'"),
            _ => special.chars().try_for_each(|character| write_code_point(out, character)),
        }?;
    }
    out.push(&text[written..])?;
    out.push_char(quote)
}

fn write_code_point(out: &mut Buffer, character: char) -> Result<()> {
    budget::spend(8)?;
    out.push(&code_point(character))
}

/// The escape that Python writes for a character, such as `\xa0`.
pub(crate) fn code_point(character: char) -> String {
    match u32::from(character) {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x1_0000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}

/// The shortest digits that read back as this float, with an exponent below 1e-4 and from 1e16.
pub(super) fn float(number: f64) -> Result<String> {
    if !number.is_finite() {
        return Ok(number.to_string().to_lowercase());
    }
    budget::spend(40)?;
    let shortest = format!("{:e}", number.abs());
    // Between two candidates of equal length and distance, Python takes the even one and Rust the larger.
    let precision = split_exponent(&shortest).0.len().saturating_sub(2);
    let nearest = format!("{:.precision$e}", number.abs());
    let (mantissa, exponent) =
        split_exponent(if nearest.parse() == Ok(number.abs()) { &nearest } else { &shortest });
    let (sign, digits) = (if number.is_sign_negative() { "-" } else { "" }, mantissa.replace('.', ""));
    let places = exponent.unsigned_abs() as usize;
    Ok(match exponent {
        ..-4 | 16.. => format!("{sign}{mantissa}e{exponent:+03}"),
        ..0 => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        _ if digits.len() > places + 1 => format!("{sign}{}.{}", &digits[..=places], &digits[places + 1..]),
        _ => format!("{sign}{digits:0<width$}.0", width = places + 1),
    })
}

pub(super) fn split_exponent(scientific: &str) -> (&str, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa, exponent.parse().unwrap_or_default())
}

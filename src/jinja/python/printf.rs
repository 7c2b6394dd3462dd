//! `format % values`.

use minijinja::Value;

use super::format_spec::{Reader, Spec};
use super::numbers::{self, Number};
use super::{Py, markup, print, py, strings};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};

pub(crate) fn format(format: &Value, values: &Value) -> Result<Value> {
    let mut reader = Reader(strings::expect(format)?);
    budget::scan(reader.0)?;
    let mut unused =
        if let Py::Tuple(items) = py(values) { items } else { std::slice::from_ref(values) }.iter();
    let mut out = Buffer::default();
    while let Some((literal, rest)) = reader.0.split_once('%') {
        budget::spend(12)?;
        out.push(literal)?;
        reader.0 = rest;
        if reader.one_of("%").is_some() {
            out.push("%")?;
            continue;
        }
        if reader.one_of("(").is_some() {
            unused = std::slice::from_ref(named(&mut reader, values)?).iter();
        }
        let mut next = || unused.next().ok_or_else(|| failure("not enough arguments for format string"));
        let spec = read_spec(&mut reader, || match next()? {
            _ if format.is_safe() => Err(failure("* wants int")),
            number => numbers::integer(number),
        })?;
        write_field(&mut out, spec, next()?, format.is_safe())?;
    }
    // Anything that takes a subscript may be a mapping, and so need not be used.
    if unused.len() > 0 && !matches!(py(values), Py::Dict(_) | Py::List(_) | Py::Range(_) | Py::Undefined) {
        return Err(failure("not all arguments converted during string formatting"));
    }
    out.push(reader.0)?;
    markup::like(format, &out)
}

/// The value for `%(name)s`.
fn named<'v>(reader: &mut Reader, values: &'v Value) -> Result<&'v Value> {
    let (name, rest) = reader.0.split_once(')').ok_or_else(|| failure("incomplete format key"))?;
    reader.0 = rest;
    match py(values) {
        _ if name.contains('(') => Err(unsupported("a bracket in a format key")),
        Py::Dict(dict) => {
            dict.field(name).ok_or_else(|| failure(format_args!("no value for the format key '{name}'")))
        }
        _ => Err(failure("format requires a mapping")),
    }
}

fn read_spec(reader: &mut Reader, mut starred: impl FnMut() -> Result<i128>) -> Result<Spec> {
    let flags: String = std::iter::from_fn(|| reader.one_of("-+ #0")).collect();
    let mut number = |reader: &mut Reader| match reader.one_of("*") {
        Some(_) => starred(),
        None => reader.number().map(|number| number.unwrap_or(0) as i128),
    };
    let width = number(reader)?;
    let precision = reader.one_of(".").map(|_| number(reader)).transpose()?;
    reader.one_of("hlL");
    let kind = reader.next().ok_or_else(|| failure("incomplete format"))?;
    let is_left = flags.contains('-') || width < 0;
    let is_zero_padded = flags.contains('0') && !is_left && !"srac".contains(kind);
    let precision = precision.map(i32::try_from).transpose().map_err(|_| failure("precision too big"))?;
    Ok(Spec {
        fill: is_zero_padded.then_some('0'),
        align: Some(if is_left {
            '<'
        } else if is_zero_padded {
            '='
        } else {
            '>'
        }),
        sign: ['+', ' '].into_iter().find(|&sign| flags.contains(sign)),
        drops_negative_zero: false,
        alternate: flags.contains('#'),
        width: width.unsigned_abs().try_into().unwrap_or(usize::MAX),
        grouping: None,
        precision: precision.map(|digits| digits.max(0) as usize),
        kind: Some(kind),
    })
}

fn write_field(out: &mut Buffer, spec: Spec, value: &Value, escapes: bool) -> Result<()> {
    match spec.kind.unwrap_or('s') {
        's' if escapes => spec.write_text(out, &print::text(&markup::escape(value)?)?),
        'r' if escapes => spec.write_text(out, &markup::escaped(&print::repr(value)?)?),
        'a' if escapes => spec.write_text(out, &markup::escaped(&print::ascii(value)?)?),
        'o' | 'x' | 'X' | 'c' if escapes => Err(failure("a safe format takes no %c, %o or %x")),
        _ if escapes && value.as_str().is_some() => Err(unsupported("a string as a number in a safe format")),
        's' => spec.write_text(out, &print::text(value)?),
        'r' => spec.write_text(out, &print::repr(value)?),
        'a' => spec.write_text(out, &print::ascii(value)?),
        'c' => Spec { precision: None, ..spec }.write_text(out, &character(value)?),
        'd' | 'i' | 'u' => spec.write_integer(out, Number::expect(value)?.truncate()?),
        'o' | 'x' | 'X' => spec.write_integer(out, numbers::integer(value)?),
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => spec.write_float(out, Number::expect(value)?.to_float()),
        other => Err(failure(format_args!("unsupported format character '{other}'"))),
    }
}

pub(super) fn character(value: &Value) -> Result<String> {
    if let Some(text) = value.as_str().filter(|text| text.len() <= 4 && text.chars().count() == 1) {
        return Ok(text.into());
    }
    match numbers::integer(value)? {
        code @ 0..=0x10_ffff => {
            char::from_u32(code as u32).map(String::from).ok_or_else(|| unsupported("a lone surrogate"))
        }
        _ => Err(failure("the number is not a character")),
    }
}

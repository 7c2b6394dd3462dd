//! The filters for HTML and URLs.

use minijinja::Value;

use super::filters::as_string;
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::strings::{self, Side};
use crate::jinja::python::{Args, Part, Py, iteration, markup, methods, print, py, string};

/// `xmlattr`.
pub(super) fn attributes(value: &Value, args: Args) -> Result<Value> {
    let ([], [leading_space]) = args.bind([], ["autospace"])?;
    let mut out = Buffer::default();
    for (key, value) in methods::entries(value)?.entries() {
        budget::spend(4)?;
        if value.is_none() || value.is_undefined() {
            continue;
        }
        let name = strings::expect(key)?;
        budget::scan(name)?;
        if name.contains(|character| matches!(character, '\t'..='\r' | ' ' | '/' | '>' | '=')) {
            return Err(failure(format_args!("{name:?} cannot be the name of an attribute")));
        }
        out.push(if out.is_empty() && !leading_space.is_none_or(Value::is_true) { "" } else { " " })?;
        print::write(&mut out, &markup::escape(key)?)?;
        out.push("=\"")?;
        print::write(&mut out, &markup::escape(value)?)?;
        out.push("\"")?;
    }
    string(&out)
}

pub(super) fn strip_tags(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let text = print::text(value)?;
    budget::spend(text.len())?;
    let (mut kept, mut rest) = (String::new(), &*text);
    while let Some((before, tag)) = rest.split_once('<')
        && let Some((_, after)) =
            tag.strip_prefix("!--").map_or_else(|| tag.split_once('>'), |comment| comment.split_once("-->"))
    {
        kept.push_str(before);
        rest = after;
    }
    kept.push_str(rest);
    let mut out = Buffer::default();
    for word in strings::words(&kept, usize::MAX, Side::Left) {
        out.push(if out.is_empty() { "" } else { " " })?;
        out.push(&unescape(word)?)?;
    }
    string(&out)
}

/// Decodes the commonest entities. HTML has two thousand more, and rules for those that are malformed.
fn unescape(word: &str) -> Result<String> {
    let mut parts = word.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((meaning, rest)) => text.extend([meaning].into_iter().chain(rest.chars())),
            None if part.len() > 1
                && part.starts_with(|first: char| first == '#' || first.is_ascii_alphabetic()) =>
            {
                return Err(unsupported("`striptags` on this HTML entity"));
            }
            None => text.extend(["&", part]),
        }
    }
    Ok(text)
}

fn entity(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#').filter(|number| !number.contains('+')) else {
        let named =
            [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("nbsp", '\u{a0}')];
        return named.into_iter().find_map(|(known, meaning)| (known == name).then_some(meaning));
    };
    let code =
        number.strip_prefix(['x', 'X']).map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16));
    // Control characters and non-characters are replaced or dropped.
    char::from_u32(code.ok()?).filter(
        |character| matches!(character, ' '..='~' | '\u{a0}'..='\u{fdcf}' | '\u{10000}'..='\u{1fffd}'),
    )
}

pub(super) fn url_encode(value: &Value, args: Args) -> Result<Value> {
    fn quote(out: &mut Buffer, value: &Value, in_query: bool) -> Result<()> {
        print::text(value)?.bytes().try_for_each(|byte| match byte {
            b' ' if in_query => out.push("+"),
            b'/' if !in_query => out.push("/"),
            _ if byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte) => {
                budget::spend(1).and_then(|()| out.push_char(byte.into()))
            }
            _ => budget::spend(6).and_then(|()| out.push(&format!("%{byte:02X}"))),
        })
    }
    args.none()?;
    let mut out = Buffer::default();
    let pairs = match py(value) {
        Py::Dict(dict) => iteration::gather(dict.entries().iter().map(|entry| Part::Items.of(entry)))?,
        other if value.as_str().is_none() && iteration::is_iterable(other) => iteration::collect(value)?,
        _ => return quote(&mut out, &as_string(value)?, false).and_then(|()| string(&out)),
    };
    for pair in pairs {
        let [name, value] = iteration::pair(&pair)?;
        out.push(if out.is_empty() { "" } else { "&" })?;
        quote(&mut out, &name, true)?;
        out.push("=")?;
        quote(&mut out, &value, true)?;
    }
    string(&out)
}

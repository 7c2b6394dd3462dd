//! The filters that lay out or clean up text.

use minijinja::Value;

use super::filters::as_string;
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::arithmetic::Arithmetic;
use crate::jinja::python::compare::Comparison;
use crate::jinja::python::strings::{self, Side};
use crate::jinja::python::{
    Args, Dict, Part, Py, case, characters, compare, dict, int, iteration, list, lookup, markup, print, py,
    string, tuple,
};

pub(super) fn indent(value: &Value, args: Args) -> Result<Value> {
    let ([], [width, first, blank]) = args.bind([], ["width", "first", "blank"])?;
    let margin = match width {
        Some(margin) if margin.is_safe() && !value.is_safe() => {
            return Err(unsupported("a safe string as an indent"));
        }
        Some(margin) if margin.as_str().is_some() => margin.clone(),
        _ => Arithmetic::Multiply.apply(&" ".into(), width.unwrap_or(&int(4)))?,
    };
    let [first, blank] = [first, blank].map(|flag| flag.is_some_and(Value::is_true));
    let mut out = Buffer::default();
    for (number, line) in strings::lines(&format!("{}\n", strings::expect(value)?), false)?.enumerate() {
        budget::spend(2)?;
        out.push(if number > 0 { "\n" } else { "" })?;
        if if number == 0 { first } else { blank || !line.is_empty() } {
            out.push(strings::expect(&margin)?)?;
        }
        out.push(line)?;
    }
    markup::like(value, &out)
}

/// Unlike `str.title`, it begins a word only after space, a hyphen or an opening bracket.
pub(super) fn title(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let mut out = Buffer::default();
    for word in print::text(value)?.split_inclusive(|end| characters::is_space(end) || "-({[<".contains(end))
    {
        budget::spend(8 + word.len())?;
        let (initial, rest) = word.split_at(word.ceil_char_boundary(1));
        out.push(&case::upper(initial)?)?;
        out.push(&case::lower(rest)?)?;
    }
    string(&out)
}

pub(super) fn truncate(value: &Value, args: Args) -> Result<Value> {
    let ([], [length, kill_words, end, leeway]) = args.bind([], ["length", "killwords", "end", "leeway"])?;
    let length = length.cloned().unwrap_or(int(255));
    let end = end.cloned().unwrap_or_else(|| "...".into());
    let leeway = leeway.filter(|leeway| !leeway.is_none()).cloned().unwrap_or(int(5));
    let room = Arithmetic::Subtract.apply(&length, &iteration::length(&end)?.into())?;
    if !Comparison::GreaterOrEqual.holds(&room, &int(0))?
        || !Comparison::GreaterOrEqual.holds(&leeway, &int(0))?
    {
        return Err(failure("`truncate` needs a length that holds its ending, and a leeway from zero"));
    }
    if Comparison::LessOrEqual
        .holds(&iteration::length(value)?.into(), &Arithmetic::Add.apply(&length, &leeway)?)?
    {
        return Ok(value.clone());
    }
    let mut kept = lookup::slice(value, &().into(), &room, &().into())?;
    if !kill_words.is_some_and(Value::is_true) {
        let text = strings::expect(&kept)?;
        kept = markup::like(&kept, text.rsplit_once(' ').map_or(text, |(whole_words, _)| whole_words))?;
    }
    Arithmetic::Add.apply(&kept, &end)
}

pub(super) fn word_count(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let text = print::text(value)?;
    budget::spend(text.len())?;
    Ok(text.split(|character| !characters::is_word(character)).filter(|word| !word.is_empty()).count().into())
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

/// Decodes the entities that `escape` writes. HTML has two thousand more.
fn unescape(word: &str) -> Result<String> {
    const ENTITIES: [(&str, &str); 6] =
        [("amp;", "&"), ("lt;", "<"), ("gt;", ">"), ("quot;", "\""), ("#34;", "\""), ("#39;", "'")];
    let mut parts = word.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match ENTITIES.iter().find_map(|(name, meaning)| Some([*meaning, part.strip_prefix(name)?])) {
            Some(decoded) => text.extend(decoded),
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

/// `pprint`, for what fits on one of its lines: `repr` with sorted dicts.
pub(super) fn pretty_print(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let text = print::repr(&with_sorted_keys(value)?)?;
    if strings::length(&text)? > 80 { Err(unsupported("`pprint` past 80 columns")) } else { string(&text) }
}

fn with_sorted_keys(value: &Value) -> Result<Value> {
    let each = |items: &[Value]| iteration::gather(items.iter().map(with_sorted_keys));
    budget::nested(|| match py(value) {
        Py::List(items) => list(each(items)?),
        Py::Tuple(items) if !lookup::is_group(value) => tuple(each(items)?),
        Py::Dict(entries) => {
            let sorted = compare::sort(entries.entries().to_vec(), false, &|left, right| {
                compare::order(&left.0, &right.0).map_err(|_| unsupported("`pprint` on keys of unlike types"))
            })?;
            let sorted = sorted.into_iter().map(|(key, value)| Ok((key, with_sorted_keys(&value)?)));
            dict(Dict::from_distinct(sorted.collect::<Result<_>>()?))
        }
        _ => Ok(value.clone()),
    })
}

//! Searching, splitting and padding strings. Python counts characters where Rust counts bytes.

use memchr::memmem;
use minijinja::Value;

use super::characters::{is_line_break, is_space};
use super::{Args, Py, iteration, list, lookup, markup, numbers, print, py, string, tuple};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure};

/// The end of a string at which a method works.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Left,
    Right,
    Both,
}

#[inline]
pub(crate) fn expect(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| py(value).error("is not a string"))
}

pub(crate) fn length(text: &str) -> Result<usize> {
    budget::spend(text.len() / 32).map(|()| text.chars().count())
}

/// `text[start:stop]`, for a caller that has paid for its [`length`].
pub(crate) fn substring(text: &str, start: usize, stop: usize) -> &str {
    let skip = |text: &str, count: usize| {
        let mut rest = text.chars();
        count.checked_sub(1).and_then(|last| rest.nth(last));
        text.len() - rest.as_str().len()
    };
    let tail = &text[skip(text, start)..];
    &tail[..skip(tail, stop.saturating_sub(start))]
}

#[inline]
pub(super) fn find(text: &str, wanted: &str) -> Result<Option<usize>> {
    budget::spend(2 + (text.len() + wanted.len()) / 8)?;
    // Looking for the first byte needs no set-up, and most texts lack the `<` of a marker.
    let Some(&first) = wanted.as_bytes().first() else { return Ok(Some(0)) };
    let Some(start) = memchr::memchr(first, text.as_bytes()) else { return Ok(None) };
    if text[start..].starts_with(wanted) {
        return Ok(Some(start));
    }
    Ok(memmem::find(&text.as_bytes()[start..], wanted.as_bytes()).map(|at| start + at))
}

/// Splits at a separator that is not empty, into at most `parts`.
fn pieces<'t>(text: &'t str, separator: &'t str, parts: usize) -> Result<impl Iterator<Item = &'t str>> {
    let first = find(text, separator)?;
    let mut later = None;
    let (mut start, mut count) = (Some(0), 0);
    Ok(std::iter::from_fn(move || {
        let from = start?;
        count += 1;
        let end = match count {
            _ if count >= parts => None,
            1 => first,
            _ => (later.get_or_insert_with(|| memmem::Finder::new(separator)))
                .find(&text.as_bytes()[from..])
                .map(|at| from + at),
        };
        start = end.map(|end| end + separator.len());
        Some(&text[from..end.unwrap_or(text.len())])
    }))
}

/// The part that optional `start` and `end` arguments pick, after how many characters it begins.
/// `None` if it would begin after its end.
fn window<'t>(text: &'t str, start: Option<&Value>, end: Option<&Value>) -> Result<Option<(usize, &'t str)>> {
    if start.is_none() && end.is_none() {
        return Ok(Some((0, text)));
    }
    let length = length(text)? as i128;
    let resolve = |index: i128| if index < 0 { (index + length).max(0) } else { index };
    let start = lookup::bound(start)?.map_or(0, resolve);
    let end = lookup::bound(end)?.map_or(length, resolve).min(length);
    Ok((start <= end).then(|| (start as usize, substring(text, start as usize, end as usize))))
}

pub(super) fn search(this: &Value, args: Args, side: Side) -> Result<Option<usize>> {
    let ([wanted], [start, end]) = args.unnamed()?.bind(["sub"], ["start", "end"])?;
    let wanted = expect(wanted)?;
    let Some((skipped, text)) = window(expect(this)?, start, end)? else { return Ok(None) };
    let first = find(text, wanted)?;
    let found = if side == Side::Left { first } else { first.and_then(|_| text.rfind(wanted)) };
    Ok(found.map(|at| skipped + text[..at].chars().count()))
}

pub(super) fn count(this: &Value, args: Args) -> Result<Value> {
    let ([wanted], [start, end]) = args.unnamed()?.bind(["sub"], ["start", "end"])?;
    let wanted = expect(wanted)?;
    let Some((_, text)) = window(expect(this)?, start, end)? else { return Ok(0.into()) };
    budget::spend(text.len() + wanted.len())?;
    Ok(text.matches(wanted).count().into())
}

pub(super) fn has_affix(this: &Value, args: Args, side: Side) -> Result<Value> {
    let ([affix], [start, end]) = args.unnamed()?.bind(["affix"], ["start", "end"])?;
    let window = window(expect(this)?, start, end)?;
    let choices = if let Py::Tuple(choices) = py(affix) { choices } else { std::slice::from_ref(affix) };
    for affix in choices {
        let affix = expect(affix)?;
        budget::copy(64 + affix.len())?;
        if window.is_some_and(|(_, text)| {
            if side == Side::Left { text.starts_with(affix) } else { text.ends_with(affix) }
        }) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

pub(crate) fn strip(this: &Value, characters: Option<&Value>, side: Side) -> Result<Value> {
    fn trim(text: &str, side: Side, is_stripped: impl Fn(char) -> bool + Copy) -> &str {
        let text = if side == Side::Right { text } else { text.trim_start_matches(is_stripped) };
        if side == Side::Left { text } else { text.trim_end_matches(is_stripped) }
    }
    let text = expect(this)?;
    let rest = match characters.filter(|set| !set.is_none()).map(expect).transpose()? {
        None => trim(text, side, is_space),
        Some(set) => {
            trim(text, side, |character| budget::spend(1 + set.len() / 4).is_ok() && set.contains(character))
        }
    };
    budget::spend(1 + (text.len() - rest.len()) / 4)?;
    markup::like(this, rest)
}

pub(super) fn split(this: &Value, args: Args, side: Side) -> Result<Value> {
    let ([], [separator, most]) = args.bind([], ["sep", "maxsplit"])?;
    let text = expect(this)?;
    let parts = most.map(numbers::count).transpose()?.flatten().map_or(usize::MAX, |most| most + 1);
    let keep = |piece| markup::like(this, piece);
    let mut items = match separator.filter(|separator| !separator.is_none()).map(expect).transpose()? {
        Some("") => return Err(failure("empty separator")),
        Some(separator) if side == Side::Left => {
            iteration::gather(pieces(text, separator, parts)?.map(keep))?
        }
        Some(separator) => {
            budget::spend((text.len() + separator.len()) / 4)?;
            iteration::gather(text.rsplitn(parts, separator).map(keep))?
        }
        None => {
            budget::scan(text)?;
            iteration::gather(words(text, parts, side).map(keep))?
        }
    };
    if side == Side::Right {
        items.reverse();
    }
    list(items)
}

/// Splits at runs of space. The last of the `parts` keeps the space at its far end.
pub(crate) fn words(mut text: &str, mut parts: usize, side: Side) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (rest, split);
        if side == Side::Right {
            rest = text.trim_end_matches(is_space);
            split = rest.rsplit_once(is_space).map(|(rest, word)| (word, rest));
        } else {
            rest = text.trim_start_matches(is_space);
            split = rest.split_once(is_space);
        }
        parts = parts.saturating_sub(1);
        let word;
        (word, text) = split.filter(|_| parts > 0).unwrap_or((rest, ""));
        (!word.is_empty()).then_some(word)
    })
}

pub(crate) fn lines(mut text: &str, keep_ends: bool) -> Result<impl Iterator<Item = &str>> {
    budget::spend(text.len() / 2)?;
    Ok(std::iter::from_fn(move || {
        let (end, line_break) = text.match_indices(is_line_break).next().unwrap_or((text.len(), ""));
        let next = end + if text[end..].starts_with("\r\n") { 2 } else { line_break.len() };
        let line = &text[..if keep_ends { next } else { end }];
        text = &text[next..];
        (next > 0).then_some(line)
    }))
}

pub(super) fn partition(this: &Value, args: Args, side: Side) -> Result<Value> {
    let (text, separator) = (expect(this)?, expect(args.one()?)?);
    if separator.is_empty() {
        return Err(failure("empty separator"));
    }
    let parts = match (find(text, separator)?, side) {
        (None, Side::Left) => [text, "", ""],
        (None, _) => ["", "", text],
        (Some(first), _) => {
            let at = if side == Side::Left { first } else { text.rfind(separator).unwrap_or(first) };
            [&text[..at], separator, &text[at + separator.len()..]]
        }
    };
    tuple(iteration::gather(parts.into_iter().map(|part| markup::like(this, part)))?)
}

/// Replaces the first `most` matches, or all of them.
pub(crate) fn replace(this: &Value, old: &str, new: &str, most: Option<usize>) -> Result<Value> {
    let (text, parts) = (expect(this)?, most.map_or(usize::MAX, |most| most + 1));
    if find(text, old)?.is_none() {
        return Ok(this.clone());
    }
    let mut out = Buffer::default();
    let mut push = |(position, piece): (usize, &str)| {
        budget::spend(2)?;
        out.push(if position > 0 { new } else { "" })?;
        out.push(piece)
    };
    if old.is_empty() {
        text.splitn(parts, "").enumerate().try_for_each(&mut push)?;
    } else {
        pieces(text, old, parts)?.enumerate().try_for_each(&mut push)?;
    }
    markup::like(this, &out)
}

pub(super) fn join(this: &Value, args: Args) -> Result<Value> {
    let (separator, items) = (expect(this)?, iteration::items(args.one()?)?);
    if this.is_safe() {
        return markup::join(separator, items.iter());
    }
    items.iter().try_for_each(|item| expect(item).map(drop))?;
    join_printed(separator, &items)
}

/// `separator.join(map(str, items))`.
pub(crate) fn join_printed(separator: &str, items: &[Value]) -> Result<Value> {
    let mut out = Buffer::default();
    for (position, item) in items.iter().enumerate() {
        out.push(if position > 0 { separator } else { "" })?;
        print::write(&mut out, item)?;
    }
    string(&out)
}

/// `ljust`, `rjust` and `center`, by the side at which the text stays.
pub(crate) fn justify(this: &Value, args: Args, side: Side) -> Result<Value> {
    let ([width], [fill]) = args.unnamed()?.bind(["width"], ["fillchar"])?;
    let (text, width) = (expect(this)?, numbers::count(width)?.unwrap_or(0));
    let fill =
        fill.map(|fill| if this.is_safe() { markup::escape(fill) } else { Ok(fill.clone()) }).transpose()?;
    let fill = fill.as_ref().map_or(Ok(" "), expect)?;
    if length(fill)? != 1 {
        return Err(failure("the fill character must be exactly one character long"));
    }
    let padding = width.saturating_sub(length(text)?);
    let before = match side {
        Side::Left => 0,
        Side::Right => padding,
        Side::Both => padding / 2 + (padding & width & 1),
    };
    let mut out = Buffer::default();
    out.repeat(fill, before)?;
    out.push(text)?;
    out.repeat(fill, padding - before)?;
    markup::like(this, &out)
}

pub(super) fn zero_fill(this: &Value, args: Args) -> Result<Value> {
    let (text, width) = (expect(this)?, numbers::count(args.one()?)?.unwrap_or(0));
    let (sign, digits) = text.split_at(text.starts_with(['+', '-']).into());
    let mut out = Buffer::default();
    out.push(sign)?;
    out.repeat("0", width.saturating_sub(length(text)?))?;
    out.push(digits)?;
    markup::like(this, &out)
}

pub(super) fn expand_tabs(this: &Value, args: Args) -> Result<Value> {
    let ([], [size]) = args.bind([], ["tabsize"])?;
    let (text, size) = (expect(this)?, size.map_or(Ok(Some(8)), numbers::count)?.unwrap_or(0));
    budget::spend(text.len())?;
    let (mut out, mut column) = (Buffer::default(), 0_usize);
    for character in text.chars() {
        if character == '\t' {
            out.repeat(" ", column.checked_rem(size).map_or(0, |past| size - past))?;
        } else {
            out.push_char(character)?;
        }
        column = if matches!(character, '\t' | '\n' | '\r') { 0 } else { column + 1 };
    }
    markup::like(this, &out)
}

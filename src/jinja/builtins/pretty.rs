//! `pprint`: `repr` with sorted dicts, where what does not fit in 80 columns takes a line for each part.

use minijinja::Value;

use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, unsupported};
use crate::jinja::python::characters::is_space;
use crate::jinja::python::{
    Args, Dict, Py, compare, dict, iteration, list, lookup, print, py, string, strings, tuple,
};

const COLUMNS: usize = 80;

pub(super) fn pretty_print(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let mut out = Buffer::default();
    write(&mut out, &with_sorted_keys(value)?, Margins::default())?;
    string(&out)
}

/// The columns that are taken before a value's first line, and after its last.
#[derive(Clone, Copy, Default)]
struct Margins {
    left: usize,
    right: usize,
}

impl Margins {
    fn fit(self, text: &str) -> Result<bool> {
        Ok(self.left + strings::length(text)? + self.right <= COLUMNS)
    }

    fn new_line(self, out: &mut Buffer) -> Result<()> {
        out.push("\n")?;
        out.repeat(" ", self.left)
    }
}

fn write(out: &mut Buffer, value: &Value, margins: Margins) -> Result<()> {
    let flat = print::repr(value)?;
    match py(value) {
        _ if margins.fit(&flat)? || value.is_safe() || lookup::is_group(value) => out.push(&flat),
        Py::Str(text) if !text.is_empty() => write_string(out, text, margins),
        Py::List(items) => write_parts(out, ["[", "]"], items, margins, write),
        Py::Tuple(items) => {
            write_parts(out, ["(", if items.len() == 1 { ",)" } else { ")" }], items, margins, write)
        }
        Py::Dict(dict) => {
            write_parts(out, ["{", "}"], dict.entries(), margins, |out, (key, value), margins| {
                let label = print::repr(key)? + ": ";
                out.push(&label)?;
                write(out, value, Margins { left: margins.left + strings::length(&label)?, ..margins })
            })
        }
        _ => out.push(&flat),
    }
}

fn write_parts<T>(
    out: &mut Buffer,
    [open, close]: [&str; 2],
    parts: &[T],
    outer: Margins,
    write_part: impl Fn(&mut Buffer, &T, Margins) -> Result<()>,
) -> Result<()> {
    out.push(open)?;
    for (position, part) in parts.iter().enumerate() {
        let right = if position + 1 == parts.len() { outer.right + close.len() } else { ",".len() };
        let margins = Margins { left: outer.left + open.len(), right };
        if position > 0 {
            out.push(",")?;
            margins.new_line(out)?;
        }
        budget::nested(|| write_part(out, part, margins))?;
    }
    out.push(close)
}

/// Cuts after each line break, and after the last space that fits. A lone string is put in brackets.
fn write_string(out: &mut Buffer, text: &str, outer: Margins) -> Result<()> {
    let bracket = usize::from(outer.left == 0);
    let margins = Margins { left: outer.left + bracket, right: outer.right + bracket };
    let quoted =
        |start: usize, end: usize| budget::spend(8).and_then(|()| print::repr(&text[start..end].into()));
    let fits = |start, end| {
        Margins { right: if end == text.len() { margins.right } else { 0 }, ..margins }
            .fit(&quoted(start, end)?)
    };
    let (mut ends, mut start) = (Vec::new(), 0);
    for line in strings::lines(text, true)? {
        let (mut end, line_end) = (start, start + line.len());
        let is_whole = fits(start, line_end)?;
        while !is_whole && end < line_end {
            let word = text[end..line_end].trim_start_matches(|character| !is_space(character));
            let next = line_end - word.trim_start_matches(is_space).len();
            if end > start && !fits(start, next)? {
                ends.push(end);
                start = end;
            }
            end = next;
        }
        ends.push(line_end);
        start = line_end;
    }
    let bracket = if ends.len() > 1 { bracket } else { 0 };
    out.repeat("(", bracket)?;
    for (&start, &end) in [0].iter().chain(&ends).zip(&ends) {
        if start > 0 {
            margins.new_line(out)?;
        }
        out.push(&quoted(start, end)?)?;
    }
    out.repeat(")", bracket)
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

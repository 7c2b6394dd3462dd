//! `str.maketrans` and `str.translate`. A table maps a code point to another, to text, or to `None`.

use minijinja::Value;

use super::strings::expect;
use super::{Args, Dict, Py, dict, int, markup, methods, printf, py};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};

pub(super) fn make_table(_: &Value, args: Args) -> Result<Value> {
    let ([from], [to, dropped]) = args.unnamed()?.bind(["x"], ["y", "z"])?;
    let mut table = Dict::default();
    let Some(to) = to else {
        for (key, replacement) in methods::entries(from)?.entries() {
            let key = match py(key) {
                Py::Bool(_) | Py::Int(_) | Py::BigInt(_) => key.clone(),
                Py::Str(text) if let Ok(character) = text.parse() => code(character),
                _ => return Err(failure("the keys of a translation table must be characters or integers")),
            };
            table.insert(key, replacement.clone())?;
        }
        return dict(table);
    };
    let (from, to, dropped) = (expect(from)?, expect(to)?, dropped.map_or(Ok(""), expect)?);
    if from.chars().count() != to.chars().count() {
        return Err(failure("the first two arguments of `maketrans` must have the same length"));
    }
    let replaced = from.chars().zip(to.chars().map(code));
    for (character, replacement) in replaced.chain(dropped.chars().map(|character| (character, ().into()))) {
        table.insert(code(character), replacement)?;
    }
    dict(table)
}

pub(super) fn translate(this: &Value, args: Args) -> Result<Value> {
    let Py::Dict(table) = py(args.one()?) else {
        return Err(unsupported("`translate` with a table that is not a dict"));
    };
    let mut out = Buffer::default();
    for character in expect(this)?.chars() {
        budget::spend(table.entries().len().min(24))?;
        match table.get(&code(character))? {
            None => out.push_char(character)?,
            Some(replacement) if replacement.is_none() => {}
            Some(replacement) if let Some(text) = replacement.as_str() => out.push(text)?,
            Some(replacement) => out.push(&printf::character(replacement)?)?,
        }
    }
    markup::like(this, &out)
}

fn code(character: char) -> Value {
    int(u32::from(character).into())
}

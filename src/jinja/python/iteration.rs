//! Iteration and length. `None` has neither, and an undefined value is empty. A generator is always
//! true, has no length, does its work only when asked and can be read once.

use std::borrow::Cow;
use std::sync::Mutex;

use minijinja::Value;

use super::{Kind, Object, Part, Py, int, markup, py, strings};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}

impl Range {
    pub fn new(start: i128, stop: i128, step: i128) -> Result<Self> {
        let narrow = |bound| i64::try_from(bound).map_err(|_| unsupported("a range past 64 bits"));
        Ok(Self { start: narrow(start)?, stop: narrow(stop)?, step: narrow(step)? })
    }

    pub fn len(self) -> usize {
        let distance = (i128::from(self.stop) - i128::from(self.start)) * i128::from(self.step.signum());
        let count = (distance.max(0) as u128).div_ceil(self.step.unsigned_abs().max(1).into());
        count.try_into().unwrap_or(usize::MAX)
    }

    pub fn at(self, position: i128) -> i128 {
        i128::from(self.start) + position * i128::from(self.step)
    }
}

type Source = Box<dyn FnMut() -> Result<Option<Value>> + Send>;

/// Its source is gone once it is exhausted.
pub(crate) struct Generator(Mutex<Option<Source>>);

impl Generator {
    fn next(&self) -> Result<Option<Value>> {
        let mut source = self.0.try_lock().map_err(|_| failure("generator already executing"))?;
        let Some(next) = source.as_mut() else { return Ok(None) };
        budget::spend(4)?;
        let item = budget::nested(next)?;
        source.take_if(|_| item.is_none());
        Ok(item)
    }
}

pub(crate) fn generator<'v>(
    kept: impl IntoIterator<Item = &'v Value>,
    next: impl FnMut() -> Result<Option<Value>> + Send + 'static,
) -> Result<Value> {
    Object::create(Kind::Generator(Generator(Mutex::new(Some(Box::new(next))))), kept)
}

/// A place in a value. One that is not iterable fails on the first read, as inside a generator.
pub(crate) struct Iter {
    pub source: Value,
    position: usize,
}

impl Iter {
    pub fn lazy(source: &Value) -> Self {
        Self { source: source.clone(), position: 0 }
    }

    pub fn read(&mut self) -> Result<Option<Value>> {
        budget::spend(1)?;
        let position = self.position;
        self.position += 1;
        match py(&self.source) {
            Py::List(items) | Py::Tuple(items) => Ok(items.get(position).cloned()),
            Py::Str(text) => {
                let character = text[position..].chars().next();
                self.position = position + character.map_or(0, char::len_utf8);
                Ok(character.map(Value::from))
            }
            Py::Dict(dict) => Ok(dict.entries().get(position).map(|(key, _)| key.clone())),
            Py::View(part, dict) => dict.entries().get(position).map(|entry| part.of(entry)).transpose(),
            Py::Range(range) => Ok((position < range.len()).then(|| int(range.at(position as i128)))),
            Py::Generator(generator) => generator.next(),
            Py::Undefined => Ok(None),
            other if is_iterable(other) => Err(unsupported("iterating over `loop`")),
            other => Err(other.error("is not iterable")),
        }
    }
}

impl Iterator for Iter {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

pub(crate) fn is_iterable(value: Py) -> bool {
    match value {
        Py::None | Py::Bool(_) | Py::Int(_) | Py::BigInt(_) | Py::Float(_) | Py::Namespace(_) => false,
        Py::Instance(instance) => instance.is_iterable(),
        _ => true,
    }
}

pub(crate) fn expect_iterable(value: &Value) -> Result<()> {
    let view = py(value);
    if is_iterable(view) { Ok(()) } else { Err(view.error("is not iterable")) }
}

pub(crate) fn iterate(value: &Value) -> Result<Iter> {
    expect_iterable(value).map(|()| Iter::lazy(value))
}

pub(crate) fn collect(value: &Value) -> Result<Vec<Value>> {
    gather(Iter::lazy(value))
}

/// Collects values, stopping before there are too many.
pub(crate) fn gather(values: impl Iterator<Item = Result<Value>>) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for value in values {
        budget::afford(items.len() * size_of::<Value>())?;
        items.push(value?);
    }
    Ok(items)
}

/// All the items, without a copy where they already lie in a row.
pub(crate) fn items(value: &Value) -> Result<Cow<'_, [Value]>> {
    match py(value).items() {
        Some(items) => budget::spend(items.len()).map(|()| items.into()),
        None => collect(value).map(Cow::Owned),
    }
}

/// The items of a value that is assigned to `count` names.
pub(crate) fn unpack(value: &Value, count: usize) -> Result<Cow<'_, [Value]>> {
    let items = items(value)?;
    if items.len() == count {
        Ok(items)
    } else {
        Err(failure(format_args!("expected {count} values to unpack, got {}", items.len())))
    }
}

pub(crate) fn pair(value: &Value) -> Result<[Value; 2]> {
    unpack(value, 2).map(|items| [items[0].clone(), items[1].clone()])
}

pub(crate) fn length(value: &Value) -> Result<usize> {
    match py(value) {
        Py::Str(text) => strings::length(text),
        Py::List(items) | Py::Tuple(items) => Ok(items.len()),
        Py::Dict(dict) | Py::View(_, dict) => Ok(dict.entries().len()),
        Py::Range(range) => Ok(range.len()),
        Py::Undefined => Ok(0),
        Py::Instance(instance) => instance.length(),
        other => Err(other.error("has no length")),
    }
}

/// `reversed(value)`, or `None` for a value that has no end to start from.
pub(crate) fn reversed(value: &Value) -> Result<Option<Value>> {
    let mut left = match py(value) {
        Py::Str(text) => text.len(),
        Py::List(_) | Py::Tuple(_) | Py::Dict(_) | Py::View(..) | Py::Range(_) | Py::Undefined => {
            length(value)?
        }
        _ => return Ok(None),
    };
    let source = value.clone();
    let next = move || {
        let Some(last) = left.checked_sub(1) else { return Ok(None) };
        let end = std::mem::replace(&mut left, last);
        match py(&source) {
            Py::Str(text) => {
                left = text.floor_char_boundary(last);
                markup::like(&source, &text[left..end])
            }
            Py::List(items) | Py::Tuple(items) => Ok(items[last].clone()),
            Py::Dict(dict) => Part::Keys.of(&dict.entries()[last]),
            Py::View(part, dict) => part.of(&dict.entries()[last]),
            Py::Range(range) => Ok(int(range.at(last as i128))),
            _ => Ok(Value::UNDEFINED),
        }
        .map(Some)
    };
    generator([value], next).map(Some)
}

//! `a.b`, `a[b]` and slices.
//!
//! `a.b` tries the attribute and then the item, and `a[b]` the other way round, so `schema.items` is
//! the dict's method even when the key exists. What is missing or banned by the sandbox is undefined.

use minijinja::Value;

use super::iteration::Range;
use super::methods::{self, Function};
use super::{Kind, Object, Py, dict::is_hashable, int, list, markup, numbers, py, strings, tuple};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

const NUMBER_FIELDS: [&str; 4] = ["real", "imag", "numerator", "denominator"];

/// Whether a dict has this attribute, which then hides the key of the same name.
#[inline]
pub(crate) fn is_dict_attribute(name: &str) -> bool {
    matches!(name, "get" | "items" | "keys" | "values" | "copy" | "fromkeys")
        || matches!(name, "clear" | "pop" | "popitem" | "setdefault" | "update")
        || name.starts_with("__") && name.ends_with("__")
}

/// Whether a string or number has this attribute. MiniJinja's own look-up only asks objects.
pub(crate) fn is_scalar_attribute(name: &str) -> bool {
    NUMBER_FIELDS.contains(&name)
        || [Py::Str(""), Py::Int(0), Py::Float(0.0)]
            .into_iter()
            .any(|kind| methods::find(kind, name).is_some())
        || markup::METHODS.contains(&name)
}

pub(crate) fn attribute(value: &Value, name: &str) -> Result<Value> {
    match py(value) {
        Py::Dict(dict) if !is_dict_attribute(name) => Ok(dict.field(name).cloned().unwrap_or_default()),
        Py::Dict(dict) if name.starts_with("__") && dict.field(name).is_some() => {
            Err(unsupported(format_args!("reading the key '{name}' as an attribute")))
        }
        // `own_attribute` gives the same, more slowly, and replay reads these for each earlier message.
        Py::Namespace(namespace) => Ok(namespace.get(name).unwrap_or_default()),
        Py::Instance(instance) if instance.method(name).is_none() => {
            instance.attribute(name).map(Option::unwrap_or_default)
        }
        _ => own_attribute(value, name),
    }
}

/// Python's `getattr`, with no fallback to an item.
pub(crate) fn own_attribute(value: &Value, name: &str) -> Result<Value> {
    let view = py(value);
    if let Some(method) = methods::find(view, name) {
        return Function::bound(method, value);
    }
    Ok(match (view, name) {
        (Py::Undefined, _) => return Err(undefined_parent(name)),
        (Py::Namespace(namespace), _) => namespace.get(name).unwrap_or_default(),
        (Py::Instance(instance), _) => instance.attribute(name)?.unwrap_or_default(),
        (Py::Bool(flag), "real" | "numerator") => int(flag.into()),
        (Py::Int(_) | Py::BigInt(_), "real" | "numerator") | (Py::Float(_), "real") => value.clone(),
        (Py::Bool(_) | Py::Int(_) | Py::BigInt(_), "imag") => int(0),
        (Py::Bool(_) | Py::Int(_) | Py::BigInt(_), "denominator") => int(1),
        (Py::Float(_), "imag") => 0.0.into(),
        (Py::Range(range), "start") => range.start.into(),
        (Py::Range(range), "stop") => range.stop.into(),
        (Py::Range(range), "step") => range.step.into(),
        (Py::Tuple([grouper, _]), "grouper") if is_group(value) => grouper.clone(),
        (Py::Tuple([_, members]), "list") if is_group(value) => members.clone(),
        (Py::Str(_), _) if value.is_safe() && markup::METHODS.contains(&name) => {
            return Err(rare(view, name));
        }
        (Py::View(..), "mapping" | "isdisjoint") => return Err(rare(view, name)),
        (Py::Generator(_), "close" | "send" | "throw" | "gi_running" | "gi_suspended" | "gi_yieldfrom") => {
            return Err(rare(view, name));
        }
        _ => Value::UNDEFINED,
    })
}

pub(crate) fn undefined_parent(name: &str) -> minijinja::Error {
    failure(format_args!("cannot read '{name}' of an undefined value"))
}

fn rare(value: Py, name: &str) -> minijinja::Error {
    unsupported(format_args!("`{}.{name}`", value.type_name()))
}

pub(crate) fn is_group(value: &Value) -> bool {
    Object::of(value).is_some_and(|object| matches!(object.kind, Kind::Group(_)))
}

pub(crate) fn item(value: &Value, key: &Value) -> Result<Value> {
    let position = |length: usize| {
        let index = match py(key) {
            Py::Int(index) => index,
            Py::Bool(flag) => flag.into(),
            _ => return None,
        };
        usize::try_from(if index < 0 { index + length as i128 } else { index }).ok().filter(|&at| at < length)
    };
    let found = match py(value) {
        Py::List(items) | Py::Tuple(items) => position(items.len()).map(|at| items[at].clone()),
        Py::Dict(dict) if key.as_str().is_some() || is_hashable(key)? => dict.get(key)?.cloned(),
        Py::Range(range) => position(range.len()).map(|at| int(range.at(at as i128))),
        Py::Str(text) if key.as_str().is_none() => match position(strings::length(text)?) {
            Some(at) => Some(markup::like(value, strings::substring(text, at, at + 1))?),
            None => None,
        },
        Py::Undefined => return Err(failure("cannot read an item of an undefined value")),
        _ => None,
    };
    match (found, key.as_str()) {
        (None, Some(name)) => budget::scan(name).and_then(|()| own_attribute(value, name)),
        (found, _) => Ok(found.unwrap_or_default()),
    }
}

/// Whether [`slice`] gets past Python's type checks.
pub(crate) fn can_slice(value: &Value, bounds: &[Value]) -> bool {
    matches!(py(value), Py::Str(_) | Py::List(_) | Py::Tuple(_) | Py::Range(_))
        && bounds.iter().all(|bound| matches!(py(bound), Py::None | Py::Bool(_) | Py::Int(_)))
}

pub(crate) fn slice(value: &Value, start: &Value, stop: &Value, step: &Value) -> Result<Value> {
    let step = bound(Some(step))?.unwrap_or(1);
    if step == 0 {
        return Err(failure("slice step cannot be zero"));
    }
    let positions = |length: usize| {
        let length = length as i128;
        let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let (first, last) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
        let resolve = |given, default| {
            let clamp = |index: i128| (if index < 0 { index + length } else { index }).clamp(lowest, highest);
            bound(Some(given)).map(|index| index.map_or(default, clamp))
        };
        Range::new(resolve(start, first)?, resolve(stop, last)?, step)
    };
    fn pick<T: Clone>(items: &[T], positions: Range) -> impl Iterator<Item = T> {
        (0..positions.len()).map(move |nth| items[positions.at(nth as i128) as usize].clone())
    }
    match py(value) {
        Py::List(items) => list(pick(items, positions(items.len())?).collect()),
        Py::Tuple(items) => tuple(pick(items, positions(items.len())?).collect()),
        Py::Str(text) => {
            let positions = positions(strings::length(text)?)?;
            if step == 1 {
                return markup::like(
                    value,
                    strings::substring(text, positions.start as usize, positions.stop as usize),
                );
            }
            budget::spend(text.len())?;
            markup::like(value, &pick(&text.chars().collect::<Vec<_>>(), positions).collect::<String>())
        }
        Py::Range(range) => {
            let positions = positions(range.len())?;
            let (start, stop) = (range.at(positions.start.into()), range.at(positions.stop.into()));
            Object::create(Kind::Range(Range::new(start, stop, step * i128::from(range.step))?), [])
        }
        other => Err(other.error("cannot be sliced")),
    }
}

/// One end of a slice, or its step.
pub(crate) fn bound(value: Option<&Value>) -> Result<Option<i128>> {
    value.filter(|value| !value.is_none()).map(numbers::integer).transpose()
}

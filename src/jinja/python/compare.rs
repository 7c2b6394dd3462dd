//! Equality, order and membership. Values of unlike types are unequal and have no order, except that
//! booleans, integers and floats are all numbers.

use std::cmp::Ordering;

use minijinja::Value;

use super::numbers::{Number, order_long};
use super::{Object, Part, Py, iteration, py, strings};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Comparison {
    pub fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match self {
            Self::Equal => equal(left, right)?,
            Self::NotEqual => !equal(left, right)?,
            Self::Less => order(left, right)?.is_some_and(Ordering::is_lt),
            Self::LessOrEqual => order(left, right)?.is_some_and(Ordering::is_le),
            Self::Greater => order(left, right)?.is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => order(left, right)?.is_some_and(Ordering::is_ge),
            Self::In => contains(right, left)?,
            Self::NotIn => !contains(right, left)?,
        })
    }
}

pub(crate) fn equal(left: &Value, right: &Value) -> Result<bool> {
    if is_same_object(left, right) {
        return Ok(true);
    }
    Ok(match (py(left), py(right)) {
        (Py::Str(left), Py::Str(right)) | (Py::BigInt(left), Py::BigInt(right)) => {
            left.len() == right.len() && budget::copy(left.len()).map(|()| left == right)?
        }
        (Py::Undefined, Py::Undefined) | (Py::None, Py::None) => true,
        (Py::List(left), Py::List(right)) | (Py::Tuple(left), Py::Tuple(right)) => {
            left.len() == right.len() && first_difference(left, right)?.is_none()
        }
        (Py::Dict(left), Py::Dict(right)) => {
            left.entries().len() == right.entries().len()
                && budget::nested(|| {
                    for (key, value) in left.entries() {
                        if !right.get(key)?.map_or(Ok(false), |other| same_item(value, other))? {
                            return Ok(false);
                        }
                    }
                    Ok(true)
                })?
        }
        (Py::Range(left), Py::Range(right)) => {
            left.len() == right.len()
                && (0..left.len().min(2) as i128).all(|nth| left.at(nth) == right.at(nth))
        }
        (Py::View(Part::Keys | Part::Items, left_dict), Py::View(Part::Keys | Part::Items, right_dict)) => {
            left_dict.entries().len() == right_dict.entries().len()
                && budget::nested(|| {
                    iteration::iterate(left)?.try_fold(true, |all, item| Ok(all && contains(right, &item?)?))
                })?
        }
        (Py::BigInt(digits), float @ Py::Float(_)) | (float @ Py::Float(_), Py::BigInt(digits)) => {
            order_long(digits, float)? == Some(Ordering::Equal)
        }
        (Py::Instance(left), Py::Instance(right))
            if [left, right].iter().all(|one| one.type_name() == "function") =>
        {
            return Err(unsupported("comparing two functions"));
        }
        (left, right) => match (Number::of(left), Number::of(right)) {
            (Some(left), Some(right)) => left.order(right) == Some(Ordering::Equal),
            _ => false,
        },
    })
}

/// Equality inside a container, where Python first asks whether the two are one object.
pub(crate) fn same_item(left: &Value, right: &Value) -> Result<bool> {
    budget::spend(2)?;
    let is_nan =
        |value: &Value| value.is_number() && matches!(py(value), Py::Float(number) if number.is_nan());
    if is_nan(left) && is_nan(right) {
        Err(unsupported("comparing NaN inside a container"))
    } else {
        equal(left, right)
    }
}

fn is_same_object(left: &Value, right: &Value) -> bool {
    Object::of(left).is_some_and(|left| Object::of(right).is_some_and(|right| std::ptr::eq(left, right)))
}

/// Python's `is`.
pub(crate) fn identical(left: &Value, right: &Value) -> Result<bool> {
    let view = py(left);
    match view {
        _ if is_same_object(left, right) => Ok(true),
        _ if view.type_name() != py(right).type_name() || !same_item(left, right)? => Ok(false),
        Py::None | Py::Bool(_) | Py::Int(-5..=256) => Ok(true),
        Py::List(_) | Py::Dict(_) => Ok(false),
        _ => Err(unsupported(format_args!("`sameas` on two equal values of type '{}'", view.type_name()))),
    }
}

fn first_difference<'v>(left: &'v [Value], right: &'v [Value]) -> Result<Option<(&'v Value, &'v Value)>> {
    budget::nested(|| {
        for (left, right) in left.iter().zip(right) {
            if !same_item(left, right)? {
                return Ok(Some((left, right)));
            }
        }
        Ok(None)
    })
}

/// `None` where NaN leaves the two unordered.
pub(crate) fn order(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    match (py(left), py(right)) {
        (Py::Str(left), Py::Str(right)) => {
            budget::copy(left.len().min(right.len())).map(|()| Some(left.cmp(right)))
        }
        (Py::List(left), Py::List(right)) | (Py::Tuple(left), Py::Tuple(right)) => order_items(left, right),
        (Py::BigInt(digits), other @ (Py::Bool(_) | Py::Int(_) | Py::BigInt(_) | Py::Float(_))) => {
            order_long(digits, other)
        }
        (Py::Bool(_) | Py::Int(_) | Py::Float(_), Py::BigInt(_)) => {
            Ok(order(right, left)?.map(Ordering::reverse))
        }
        (Py::View(..), Py::View(..)) => Err(unsupported("comparing dict views as sets")),
        (left, right) => match (Number::of(left), Number::of(right)) {
            (Some(left), Some(right)) => Ok(left.order(right)),
            _ => {
                Err(failure(format_args!("cannot order '{}' and '{}'", left.type_name(), right.type_name())))
            }
        },
    }
}

pub(crate) fn order_items(left: &[Value], right: &[Value]) -> Result<Option<Ordering>> {
    match first_difference(left, right)? {
        Some((left, right)) => budget::nested(|| order(left, right)),
        None => Ok(Some(left.len().cmp(&right.len()))),
    }
}

pub(crate) fn contains(container: &Value, wanted: &Value) -> Result<bool> {
    match py(container) {
        Py::Str(text) => match wanted.as_str() {
            Some(wanted) => Ok(strings::find(text, wanted)?.is_some()),
            None => Err(py(wanted).error("cannot be looked for in a string")),
        },
        Py::Dict(dict) | Py::View(Part::Keys, dict) => Ok(dict.get(wanted)?.is_some()),
        Py::View(Part::Items, dict) => match py(wanted) {
            Py::Tuple([key, value]) => dict.get(key)?.map_or(Ok(false), |found| same_item(found, value)),
            _ => Ok(false),
        },
        Py::List(items) | Py::Tuple(items) => Ok(position(items, wanted)?.is_some()),
        _ => {
            for item in iteration::iterate(container)? {
                if same_item(&item?, wanted)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}

pub(super) fn position(items: &[Value], wanted: &Value) -> Result<Option<usize>> {
    for (position, item) in items.iter().enumerate() {
        if same_item(item, wanted)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// Python's `sorted`: stable, also in reverse. Rust's own sort cannot stop at a pair with no order.
pub(crate) fn sort<T>(
    mut items: Vec<T>,
    reverse: bool,
    order: &impl Fn(&T, &T) -> Result<Option<Ordering>>,
) -> Result<Vec<T>> {
    if items.len() < 2 {
        return Ok(items);
    }
    budget::spend(3 * items.len())?;
    let mut merged = Vec::with_capacity(items.len());
    let mut later = sort(items.split_off(items.len() / 2), reverse, order)?.into_iter().peekable();
    let overtakes = if reverse { Ordering::Greater } else { Ordering::Less };
    for earlier in sort(items, reverse, order)? {
        while let Some(next) = later.peek()
            && order(next, &earlier)?.ok_or_else(|| unsupported("sorting NaN"))? == overtakes
        {
            merged.extend(later.next());
        }
        merged.push(earlier);
    }
    merged.extend(later);
    Ok(merged)
}

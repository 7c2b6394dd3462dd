//! The tests that follow `is`. They ask what Python would: strings and dicts are sequences, `None` is
//! not iterable, and a boolean is a number but not an integer.

use minijinja::Value;

use super::filter;
use crate::jinja::budget;
use crate::jinja::error::Result;
use crate::jinja::python::arithmetic::Arithmetic;
use crate::jinja::python::compare::{self, Comparison};
use crate::jinja::python::{Args, Dict, Py, case, int, iteration, print, py};

pub(crate) type Test = fn(&Value, Args) -> Result<bool>;

/// A test of the value's type alone.
macro_rules! is {
    ($pattern:pat) => {
        |value, args| args.none().map(|()| matches!(py(value), $pattern))
    };
}

pub(crate) fn test(name: &str) -> Option<Test> {
    Some(match name {
        "defined" => |value, args| args.none().map(|()| !value.is_undefined()),
        "undefined" => is!(Py::Undefined),
        "none" => is!(Py::None),
        "boolean" => is!(Py::Bool(_)),
        "false" => is!(Py::Bool(false)),
        "true" => is!(Py::Bool(true)),
        "integer" => is!(Py::Int(_) | Py::BigInt(_)),
        "float" => is!(Py::Float(_)),
        "number" => is!(Py::Bool(_) | Py::Int(_) | Py::BigInt(_) | Py::Float(_)),
        "string" => is!(Py::Str(_)),
        "mapping" => is!(Py::Dict(_)),
        "sequence" => {
            is!(Py::Str(_) | Py::List(_) | Py::Tuple(_) | Py::Dict(_) | Py::Range(_) | Py::Undefined)
        }
        "iterable" => |value, args| args.none().map(|()| iteration::is_iterable(py(value))),
        "escaped" => |value, args| args.none().map(|()| value.is_safe()),
        "callable" => is_callable,
        "lower" => |value, args| has_case(value, args, case::is_all_lower),
        "upper" => |value, args| has_case(value, args, case::is_all_upper),
        "odd" => |value, args| args.none().and_then(|()| leaves(value, &int(2), 1)),
        "even" => |value, args| args.none().and_then(|()| leaves(value, &int(2), 0)),
        "divisibleby" => {
            |value, args| args.bind(["num"], []).and_then(|([divisor], [])| leaves(value, divisor, 0))
        }
        "filter" => |value, args| is_name(value, args, |name| filter(name).is_some()),
        "test" => |value, args| is_name(value, args, |name| test(name).is_some()),
        "sameas" => {
            |value, args| args.bind(["other"], []).and_then(|([other], [])| compare::identical(value, other))
        }
        "in" => |value, args| {
            args.bind(["seq"], []).and_then(|([container], [])| compare::contains(container, value))
        },
        "==" | "eq" | "equalto" => |value, args| Comparison::Equal.holds(value, args.one()?),
        "!=" | "ne" => |value, args| Comparison::NotEqual.holds(value, args.one()?),
        "<" | "lt" | "lessthan" => |value, args| Comparison::Less.holds(value, args.one()?),
        "<=" | "le" => |value, args| Comparison::LessOrEqual.holds(value, args.one()?),
        ">" | "gt" | "greaterthan" => |value, args| Comparison::Greater.holds(value, args.one()?),
        ">=" | "ge" => |value, args| Comparison::GreaterOrEqual.holds(value, args.one()?),
        _ => return None,
    })
}

fn is_callable(value: &Value, args: Args) -> Result<bool> {
    args.none()?;
    Ok(if let Py::Instance(instance) = py(value) { instance.is_callable() } else { value.is_undefined() })
}

fn has_case(value: &Value, args: Args, holds: fn(&str) -> bool) -> Result<bool> {
    args.none()?;
    let text = print::text(value)?;
    budget::spend(2 * text.len()).map(|()| holds(&text))
}

fn leaves(value: &Value, divisor: &Value, remainder: i128) -> Result<bool> {
    compare::equal(&Arithmetic::Remainder.apply(value, divisor)?, &int(remainder))
}

fn is_name(value: &Value, args: Args, exists: fn(&str) -> bool) -> Result<bool> {
    args.none()?;
    // The names are a dict's keys, so what cannot be a key fails.
    Dict::default().get(value)?;
    Ok(value.as_str().is_some_and(exists))
}

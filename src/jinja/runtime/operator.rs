//! The operations that need only their operands, and so can also be evaluated while compiling.

use std::fmt;

use minijinja::Value;

use crate::jinja::builtins::Test;
use crate::jinja::error::{Result, failure};
use crate::jinja::python::arithmetic::{self, Arithmetic};
use crate::jinja::python::compare::Comparison;
use crate::jinja::python::{Builtin, Dict, Shape, dict, list, lookup, strings, tuple};

#[derive(Clone)]
pub(crate) enum Operator {
    List,
    Tuple,
    /// Keys and values alternate.
    Dict,
    Attribute(String),
    Item,
    Slice,
    Negate,
    Arithmetic(Arithmetic),
    /// A chain of `+`.
    Sum,
    /// A chain of `~`.
    Concatenate,
    Compare(Comparison),
    /// The function is `None` for a name that Jinja2 does not know.
    Filter(String, Option<Builtin>, Shape),
    Test(String, Option<Test>, Shape),
    Fail(&'static str),
}

impl Operator {
    #[inline]
    pub fn apply(&self, operands: &[Value]) -> Result<Value> {
        match self {
            Self::List => list(operands.to_vec()),
            Self::Tuple => tuple(operands.to_vec()),
            Self::Dict => {
                let mut entries = Dict::with_capacity(operands.len() / 2);
                for [key, value] in operands.as_chunks().0 {
                    entries.insert(key.clone(), value.clone())?;
                }
                dict(entries)
            }
            Self::Attribute(name) => lookup::attribute(&operands[0], name),
            Self::Item => lookup::item(&operands[0], &operands[1]),
            Self::Slice => lookup::slice(&operands[0], &operands[1], &operands[2], &operands[3]),
            Self::Negate => arithmetic::negate(&operands[0]),
            Self::Arithmetic(arithmetic) => arithmetic.apply(&operands[0], &operands[1]),
            Self::Sum => arithmetic::sum(operands),
            Self::Concatenate => strings::join_printed("", operands),
            Self::Compare(comparison) => comparison.holds(&operands[0], &operands[1]).map(Value::from),
            Self::Filter(_, Some(filter), shape) => {
                shape.call(&operands[1..], |args| filter(&operands[0], args))
            }
            Self::Test(_, Some(test), shape) => {
                shape.call(&operands[1..], |args| test(&operands[0], args).map(Value::from))
            }
            Self::Filter(name, None, _) => Err(failure(format_args!("no filter named '{name}'"))),
            Self::Test(name, None, _) => Err(failure(format_args!("no test named '{name}'"))),
            Self::Fail(message) => Err(failure(message)),
        }
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::List => write!(formatter, "List"),
            Self::Tuple => write!(formatter, "Tuple"),
            Self::Dict => write!(formatter, "Dict"),
            Self::Attribute(name) => write!(formatter, ".{name}"),
            Self::Item => write!(formatter, "Item"),
            Self::Slice => write!(formatter, "Slice"),
            Self::Negate => write!(formatter, "Negate"),
            Self::Arithmetic(arithmetic) => arithmetic.fmt(formatter),
            Self::Sum => write!(formatter, "Sum"),
            Self::Concatenate => write!(formatter, "Concatenate"),
            Self::Compare(comparison) => comparison.fmt(formatter),
            Self::Filter(name, ..) => write!(formatter, "|{name}"),
            Self::Test(name, ..) => write!(formatter, "is {name}"),
            Self::Fail(message) => write!(formatter, "Fail({message:?})"),
        }
    }
}

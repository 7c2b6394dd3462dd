//! The values that a later render can recognise.

use minijinja::Value;

use crate::jinja::budget;
use crate::jinja::python::{Object, Py, py};

pub(super) enum Seen {
    /// A scalar, a string, or a part of the request. Holding the last keeps its address its own.
    Data(Value),
    /// What [`Instance::identity`](crate::jinja::python::Instance::identity) gave.
    Function(usize),
}

impl Seen {
    /// `None` for what the template made, which may be or hold something that changes.
    pub fn of(value: &Value) -> Option<Self> {
        match Object::of(value).map(|object| (object.py(), object.is_given())) {
            Some((Py::Instance(instance), _)) => instance.identity().map(Self::Function),
            Some((_, false)) => None,
            _ => Some(Self::Data(value.clone())),
        }
    }

    /// Whether no template could tell the two apart. Python's `==` would take `1` for `True`.
    pub fn is(&self, value: &Value) -> bool {
        let seen = match self {
            Self::Data(seen) => seen,
            Self::Function(seen) => {
                return matches!(py(value), Py::Instance(instance) if instance.identity() == Some(*seen));
            }
        };
        match (py(seen), py(value)) {
            (Py::Undefined, Py::Undefined) | (Py::None, Py::None) => true,
            (Py::Bool(left), Py::Bool(right)) => left == right,
            (Py::Int(left), Py::Int(right)) => left == right,
            (Py::Float(left), Py::Float(right)) => left.to_bits() == right.to_bits(),
            (Py::Str(left), Py::Str(right)) => {
                seen.is_safe() == value.is_safe() && budget::copy(left.len()).is_ok() && left == right
            }
            _ => address(seen).is_some_and(|seen| address(value) == Some(seen)),
        }
    }
}

/// What tells a list or dict of the request from every other, for as long as it is held.
pub(super) fn address(value: &Value) -> Option<usize> {
    let object =
        Object::of(value).filter(|object| object.is_given() && !matches!(object.py(), Py::Instance(_)))?;
    Some(std::ptr::from_ref(object).addr())
}

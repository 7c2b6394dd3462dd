//! How Python's values are held in MiniJinja's.
//!
//! Scalars and strings are MiniJinja's own, with safe strings standing for `Markup`. Everything else is
//! one [`Object`] type, so a single downcast tells what a value is.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::value::{Enumerator, ObjectRepr, ValueKind};
use minijinja::{State, Value};

use super::iteration::{Generator, Range};
use super::namespace::Namespace;
use super::{Args, Builtin, Dict, Part, lookup};
use crate::jinja::budget::{self, LONG_STRING, MAX_NESTING};
use crate::jinja::error::{Result, failure, unsupported};

/// A value, seen by its Python type.
#[derive(Clone, Copy)]
pub(crate) enum Py<'v> {
    Undefined,
    None,
    Bool(bool),
    Int(i128),
    /// The digits of an integer past 128 bits.
    BigInt(&'v str),
    Float(f64),
    Str(&'v str),
    List(&'v [Value]),
    Tuple(&'v [Value]),
    Dict(&'v Dict),
    View(Part, &'v Dict),
    Range(Range),
    Generator(&'v Generator),
    Namespace(&'v Namespace),
    Instance(&'v dyn Instance),
}

#[inline]
pub(crate) fn py(value: &Value) -> Py<'_> {
    if let Some(text) = value.as_str() {
        return Py::Str(text);
    }
    if let Some(object) = Object::of(value) {
        return object.py();
    }
    match value.kind() {
        ValueKind::None => Py::None,
        ValueKind::Bool => Py::Bool(value.is_true()),
        ValueKind::Number if value.is_integer() => Py::Int(match value.as_usize() {
            // Counts and places, which are nearly all integers, are read without a copy.
            Some(count) => count as i128,
            None => value.clone().try_into().unwrap_or_default(),
        }),
        ValueKind::Number => Py::Float(value.clone().try_into().unwrap_or_default()),
        _ => Py::Undefined,
    }
}

impl<'v> Py<'v> {
    pub fn type_name(self) -> &'static str {
        match self {
            Py::Undefined => "Undefined",
            Py::None => "NoneType",
            Py::Bool(_) => "bool",
            Py::Int(_) | Py::BigInt(_) => "int",
            Py::Float(_) => "float",
            Py::Str(_) => "str",
            Py::List(_) => "list",
            Py::Tuple(_) => "tuple",
            Py::Dict(_) => "dict",
            Py::View(Part::Keys, _) => "dict_keys",
            Py::View(Part::Values, _) => "dict_values",
            Py::View(Part::Items, _) => "dict_items",
            Py::Range(_) => "range",
            Py::Generator(_) => "generator",
            Py::Namespace(_) => "Namespace",
            Py::Instance(instance) => instance.type_name(),
        }
    }

    /// The items of a list or tuple.
    pub fn items(self) -> Option<&'v [Value]> {
        match self {
            Py::List(items) | Py::Tuple(items) => Some(items),
            _ => None,
        }
    }

    pub fn downcast<T: Instance>(self) -> Option<&'v T> {
        let Py::Instance(instance) = self else { return None };
        (instance as &dyn Any).downcast_ref()
    }

    /// The `TypeError` for a value that cannot do what was asked, as in "'int' object is not iterable".
    pub fn error(self, complaint: &str) -> minijinja::Error {
        failure(format_args!("'{}' object {complaint}", self.type_name()))
    }
}

/// An object of a class that is not plain data: a function, a macro, a loop.
pub(crate) trait Instance: Any + Send + Sync {
    fn type_name(&self) -> &'static str;

    fn attribute(&self, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    fn method(&self, _name: &str) -> Option<Builtin> {
        None
    }

    fn repr(&self) -> Result<String> {
        Err(unsupported(format_args!("printing a {}, which shows a memory address,", self.type_name())))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, _state: &mut State, _args: Args) -> Result<Value> {
        Err(failure(format_args!("'{}' object is not callable", self.type_name())))
    }

    fn is_iterable(&self) -> bool {
        false
    }

    fn length(&self) -> Result<usize> {
        Err(failure(format_args!("'{}' object has no length", self.type_name())))
    }

    /// Hears that it was taken for true or false.
    fn note_truth_test(&self) {}

    /// The next item of a loop, for the virtual machine.
    fn advance(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Whether it is only valid while the block that made it runs.
    fn is_scoped(&self) -> bool {
        false
    }

    /// For a function that holds no values, a number that it alone has, in every render.
    fn identity(&self) -> Option<usize> {
        None
    }
}

pub(crate) enum Kind {
    BigInt(String),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    /// The named tuple that `groupby` gives.
    Group([Value; 2]),
    Dict(Dict),
    View(Part, Value),
    Range(Range),
    Generator(Generator),
    Namespace(Namespace),
    Instance(Box<dyn Instance>),
}

pub(crate) struct Object {
    pub kind: Kind,
    /// Bounded, because dropping a value recurses.
    depth: usize,
    /// The memory that it took from the budget.
    held: usize,
    pub holds_scoped: bool,
    pub holds_namespace: bool,
    /// For input, what a plain `tojson` gave. The same tools are printed for each turn of a conversation.
    json: OnceLock<Box<str>>,
}

impl Object {
    #[inline]
    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    /// Input, which the budget does not pay for.
    pub fn given(kind: Kind, depth: usize) -> Value {
        let json = OnceLock::new();
        Value::from_object(Self { kind, depth, held: 0, holds_scoped: false, holds_namespace: false, json })
    }

    pub fn is_given(&self) -> bool {
        self.held == 0
    }

    /// Where input keeps its JSON. What a template makes has no such place, as the budget would not count it.
    pub fn kept_json(&self) -> Option<&OnceLock<Box<str>>> {
        self.is_given().then_some(&self.json)
    }

    /// Makes an object, given whatever it keeps alive beyond its own items.
    pub fn create<'v>(kind: Kind, kept: impl IntoIterator<Item = &'v Value>) -> Result<Value> {
        let (mut depth, mut held) = (0, size_of::<Self>());
        let mut holds_scoped = matches!(&kind, Kind::Instance(instance) if instance.is_scoped());
        let mut holds_namespace = matches!(kind, Kind::Namespace(_));
        let mut include = |part: &Value| {
            held += size_of::<Value>() + part.as_str().map_or(0, |text| text.len().min(LONG_STRING));
            if let Some(part) = Self::of(part) {
                depth = depth.max(part.depth + 1);
                holds_scoped |= part.holds_scoped;
                holds_namespace |= part.holds_namespace;
            }
        };
        kept.into_iter().for_each(&mut include);
        let parts = match &kind {
            Kind::List(items) | Kind::Tuple(items) => items.iter().map(include).count(),
            Kind::Group(pair) => pair.iter().map(include).count(),
            Kind::Dict(dict) => {
                dict.entries().iter().flat_map(|(key, value)| [key, value]).map(include).count()
            }
            _ => 0,
        };
        if depth > MAX_NESTING {
            return Err(budget::too_deep());
        }
        budget::spend(2 + parts)?;
        budget::hold(held)?;
        Ok(Value::from_object(Self {
            kind,
            depth,
            held,
            holds_scoped,
            holds_namespace,
            json: OnceLock::new(),
        }))
    }

    #[inline]
    pub fn py(&self) -> Py<'_> {
        match &self.kind {
            Kind::BigInt(digits) => Py::BigInt(digits),
            Kind::List(items) => Py::List(items),
            Kind::Tuple(items) => Py::Tuple(items),
            Kind::Group(pair) => Py::Tuple(pair),
            Kind::Dict(dict) => Py::Dict(dict),
            Kind::View(part, dict) => match Self::of(dict).map(|dict| &dict.kind) {
                Some(Kind::Dict(dict)) => Py::View(*part, dict),
                _ => Py::Undefined,
            },
            Kind::Range(range) => Py::Range(*range),
            Kind::Generator(generator) => Py::Generator(generator),
            Kind::Namespace(namespace) => Py::Namespace(namespace),
            Kind::Instance(instance) => Py::Instance(instance.as_ref()),
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        budget::release(self.held);
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.py() {
            Py::List(items) | Py::Tuple(items) => items.fmt(formatter),
            Py::Dict(dict) => formatter.debug_map().entries(dict.entries().iter().cloned()).finish(),
            other => formatter.write_str(other.type_name()),
        }
    }
}

/// The little that the virtual machine does with an object itself: test it, read an attribute, unpack
/// a checked tuple and drive a loop. An error travels as an invalid value, which the machine raises.
impl minijinja::value::Object for Object {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn is_true(self: &Arc<Self>) -> bool {
        match self.py() {
            Py::List(items) | Py::Tuple(items) => !items.is_empty(),
            Py::Dict(dict) | Py::View(_, dict) => !dict.entries().is_empty(),
            Py::Range(range) => range.len() > 0,
            Py::Instance(instance) => {
                instance.note_truth_test();
                true
            }
            _ => true,
        }
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        match &self.kind {
            Kind::Dict(dict) if !lookup::is_dict_attribute(name) => dict.field(name).cloned(),
            Kind::Namespace(namespace) => namespace.get(name),
            Kind::Instance(instance) if instance.method(name).is_none() => {
                instance.attribute(name).unwrap_or_else(|error| Some(error.into()))
            }
            _ => Some(
                lookup::attribute(&Value::from_dyn_object(self.clone()), name).unwrap_or_else(Value::from),
            ),
        }
    }

    fn get_value(self: &Arc<Self>, index: &Value) -> Option<Value> {
        self.py().items()?.get(index.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        if let Some(items) = self.py().items() {
            return Enumerator::Seq(items.len());
        }
        let this = self.clone();
        Enumerator::Iter(Box::new(std::iter::from_fn(move || match &this.kind {
            Kind::Instance(instance) => instance.advance().unwrap_or_else(|error| Some(error.into())),
            _ => None,
        })))
    }
}

pub(crate) fn int(number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| number.into(), Value::from)
}

#[inline]
pub(crate) fn string(text: &str) -> Result<Value> {
    budget::hold_string(text.into(), text.len())
}

pub(crate) fn list(items: Vec<Value>) -> Result<Value> {
    Object::create(Kind::List(items), [])
}

pub(crate) fn tuple(items: Vec<Value>) -> Result<Value> {
    Object::create(Kind::Tuple(items), [])
}

pub(crate) fn dict(dict: Dict) -> Result<Value> {
    Object::create(Kind::Dict(dict), [])
}

pub(crate) fn instance<'v>(
    instance: impl Instance,
    kept: impl IntoIterator<Item = &'v Value>,
) -> Result<Value> {
    Object::create(Kind::Instance(Box::new(instance)), kept)
}

//! The functions that every template can call, unless the request has a variable of the same name.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jiff::civil::DateTime;
use minijinja::{State, Value};

use crate::jinja::Context;
use crate::jinja::error::{Result, failure, raised, unsupported};
use crate::jinja::python::iteration::Range;
use crate::jinja::python::methods::{self, Function};
use crate::jinja::python::{
    Args, Builtin, Dict, Instance, Kind, Object, Py, dict, instance, namespace, numbers, print, py, strftime,
    string, strings, tuple,
};

pub(crate) const GLOBALS: [&str; 8] =
    ["cycler", "dict", "joiner", "lipsum", "namespace", "raise_exception", "range", "strftime_now"];

/// The names that a template starts with.
#[derive(Debug)]
pub(crate) struct Variables {
    own: Vec<(&'static str, Value)>,
    shared: Value,
    now: Option<DateTime>,
}

impl Variables {
    pub fn of(context: &Context) -> Self {
        let own = context.own.iter().map(|(name, value)| (*name, value.inner.clone())).collect();
        Self { own, shared: context.shared.inner.clone(), now: context.now }
    }
}

impl minijinja::value::Object for Variables {
    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if let Some((_, value)) = self.own.iter().find(|(own, _)| *own == name) {
            return Some(value.clone());
        }
        if let Py::Dict(shared) = py(&self.shared)
            && let Some(value) = shared.field(name)
        {
            return Some(value.clone());
        }
        let global = |instance: Box<dyn Instance>| Some(Object::given(Kind::Instance(instance), 0));
        let function = |run| global(Box::new(Function::global(run)));
        match name {
            "namespace" => function(|_, args| namespace::create(args)),
            "range" => function(range),
            "raise_exception" => function(raise_exception),
            "cycler" => global(Box::new(CyclerClass)),
            "joiner" => function(Joiner::create),
            "lipsum" => function(|_, _| Err(unsupported("`lipsum`"))),
            "dict" => global(Box::new(DictClass)),
            "strftime_now" => global(Box::new(Clock(self.now))),
            _ => None,
        }
    }
}

fn raise_exception(_: &Value, args: Args) -> Result<Value> {
    let ([message], []) = args.bind(["message"], [])?;
    Err(raised(print::text(message)?))
}

fn range(_: &Value, args: Args) -> Result<Value> {
    let ([first], [stop, step]) = args.unnamed()?.bind(["start"], ["stop", "step"])?;
    let (first, step) = (numbers::integer(first)?, step.map_or(Ok(1), numbers::integer)?);
    let range = match stop {
        Some(stop) => Range::new(first, numbers::integer(stop)?, step)?,
        None => Range::new(0, first, 1)?,
    };
    match range.len() {
        _ if step == 0 => Err(failure("the step of a range cannot be zero")),
        ..=100_000 => Object::create(Kind::Range(range), []),
        _ => Err(failure("the range is too big: the sandbox allows 100000 items")),
    }
}

/// `strftime_now`. With no pinned time it reads the clock.
struct Clock(Option<DateTime>);

impl Instance for Clock {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn call(&self, _: &mut State, args: Args) -> Result<Value> {
        let ([format], []) = args.bind(["format"], [])?;
        string(&strftime::strftime(strings::expect(format)?, self.0.unwrap_or_else(strftime::now))?)
    }
}

/// Transformers' stand-in for `dict`, which only makes dicts.
struct DictClass;

impl Instance for DictClass {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn method(&self, name: &str) -> Option<Builtin> {
        (name == "fromkeys").then_some(methods::from_keys)
    }

    fn call(&self, _: &mut State, args: Args) -> Result<Value> {
        dict(Dict::from_args(args.besides(&["self"])?)?)
    }
}

struct CyclerClass;

impl Instance for CyclerClass {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        match name {
            "current" | "next" | "reset" => {
                Err(unsupported(format_args!("`cycler.{name}` on the class itself")))
            }
            _ => Ok(None),
        }
    }

    fn call(&self, _: &mut State, args: Args) -> Result<Value> {
        match args.unnamed()?.positional {
            [] => Err(failure("a cycler needs at least one item")),
            items => instance(Cycler { items: items.to_vec(), position: 0.into() }, items),
        }
    }
}

struct Cycler {
    items: Vec<Value>,
    position: AtomicUsize,
}

impl Cycler {
    /// Moves on, and returns the item that was current.
    fn step(this: &Value, args: Args, next: fn(usize) -> usize) -> Result<Value> {
        args.none()?;
        let Some(Self { items, position }) = py(this).downcast() else { return Ok(Value::UNDEFINED) };
        Ok(items[position.swap(next(position.load(Relaxed)) % items.len(), Relaxed)].clone())
    }
}

impl Instance for Cycler {
    fn type_name(&self) -> &'static str {
        "Cycler"
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "current" => Some(self.items[self.position.load(Relaxed)].clone()),
            "items" => Some(tuple(self.items.clone())?),
            "pos" => Some(self.position.load(Relaxed).into()),
            _ => None,
        })
    }

    fn method(&self, name: &str) -> Option<Builtin> {
        match name {
            "next" => Some(|this, args| Self::step(this, args, |position| position + 1)),
            "reset" => Some(|this, args| Self::step(this, args, |_| 0).map(|_| ().into())),
            _ => None,
        }
    }

    fn is_callable(&self) -> bool {
        false
    }
}

struct Joiner {
    separator: Value,
    calls: AtomicUsize,
}

impl Joiner {
    fn create(_: &Value, args: Args) -> Result<Value> {
        let ([], [separator]) = args.bind([], ["sep"])?;
        instance(
            Self { separator: separator.cloned().unwrap_or_else(|| ", ".into()), calls: 0.into() },
            separator,
        )
    }
}

impl Instance for Joiner {
    fn type_name(&self) -> &'static str {
        "Joiner"
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "sep" => Some(self.separator.clone()),
            "used" => Some((self.calls.load(Relaxed) > 0).into()),
            _ => None,
        })
    }

    fn call(&self, _: &mut State, args: Args) -> Result<Value> {
        args.none()?;
        Ok(if self.calls.fetch_add(1, Relaxed) > 0 { self.separator.clone() } else { "".into() })
    }
}

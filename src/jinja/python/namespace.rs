//! Jinja's namespace, the only value that a template can change. Transformers bans names that begin
//! with an underscore.

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use minijinja::Value;

use super::{Args, Dict, Kind, Object, Py, py};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

pub(crate) struct Namespace(Mutex<Dict>);

thread_local! {
    /// Namespaces that were given another namespace, and so may form a cycle or an endless chain.
    static LINKED: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

impl Namespace {
    pub fn attributes(&self) -> MutexGuard<'_, Dict> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<Value> {
        self.attributes().field(name).cloned()
    }
}

pub(crate) fn create(args: Args) -> Result<Value> {
    let attributes = Dict::from_args(args)?;
    attributes.entries().iter().filter_map(|(name, _)| name.as_str()).try_for_each(check_name)?;
    // The copies let the object measure what it keeps.
    let kept: Vec<_> = attributes.entries().iter().flat_map(|(name, value)| [name, value]).cloned().collect();
    Object::create(Kind::Namespace(Namespace(Mutex::new(attributes))), &kept)
}

pub(crate) fn expect(target: &Value) -> Result<&Namespace> {
    match py(target) {
        Py::Namespace(namespace) => Ok(namespace),
        _ => Err(failure("cannot assign attribute on non-namespace object")),
    }
}

pub(crate) fn assign(target: &Value, name: &str, value: &Value) -> Result<()> {
    let namespace = expect(target)?;
    check_name(name)?;
    if let Some(object) = Object::of(value) {
        if object.holds_scoped {
            return Err(unsupported("keeping `loop`, `caller` or an inner macro in a namespace"));
        }
        if object.holds_namespace {
            budget::hold(size_of::<Value>())?;
            LINKED.with_borrow_mut(|linked| linked.push(target.clone()));
        }
    }
    namespace.attributes().set(name, value.clone());
    Ok(())
}

/// Gives an attribute that exists some plain data, or its old value back, and returns what it had.
pub(crate) fn replace(target: &Value, name: &str, value: Value) -> Option<Value> {
    let Py::Namespace(namespace) = py(target) else { return None };
    namespace.attributes().field_mut(name).map(|held| std::mem::replace(held, value))
}

/// Empties the linked namespaces after a render, so that they are freed, and without recursion.
pub(crate) fn unlink() {
    let linked = LINKED.take();
    for namespace in linked.iter().flat_map(expect) {
        let _attributes = std::mem::take(&mut *namespace.attributes());
    }
}

fn check_name(name: &str) -> Result<()> {
    if name.starts_with('_') {
        return Err(failure(format_args!(
            "a namespace cannot store '{name}', which begins with an underscore"
        )));
    }
    Ok(())
}

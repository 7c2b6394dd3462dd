//! Python 3.11's values and the operations on them, as Jinja's immutable sandbox exposes them.

mod arguments;
pub(super) mod arithmetic;
pub(super) mod case;
pub(super) mod characters;
pub(super) mod compare;
mod dict;
pub(super) mod format;
mod format_spec;
pub(super) mod iteration;
pub(super) mod json;
pub(super) mod lookup;
pub(super) mod markup;
pub(super) mod methods;
pub(super) mod namespace;
pub(super) mod numbers;
mod object;
pub(super) mod print;
pub(super) mod printf;
pub(super) mod strftime;
pub(super) mod strings;
mod translation;

pub(super) use arguments::{Args, Builtin, Shape, first_repeated};
pub(super) use dict::{Dict, Part};
pub(super) use object::{Instance, Kind, Object, Py, dict, instance, int, list, py, string, tuple};

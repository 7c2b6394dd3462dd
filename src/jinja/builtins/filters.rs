//! The filters by name, and those that need no file of their own.

use std::cmp::Ordering;

use minijinja::Value;

use super::ordering::{self, Path};
use super::{generators, html, pretty, prose};
use crate::jinja::budget::Buffer;
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::arithmetic::Arithmetic;
use crate::jinja::python::numbers::{self, Number};
use crate::jinja::python::strings::{self, Side};
use crate::jinja::python::{
    Args, Builtin, Dict, Py, dict, int, iteration, json, list, lookup, markup, methods, print, printf, py,
    string, tuple,
};

pub(crate) fn filter(name: &str) -> Option<Builtin> {
    Some(match name {
        "abs" => absolute,
        "attr" => attribute,
        "batch" => generators::batch,
        "capitalize" => |value, args| string_method(value, "capitalize", args),
        "center" => center,
        "count" | "length" => {
            |value, args| args.none().and_then(|()| iteration::length(value).map(Value::from))
        }
        "d" | "default" => default,
        "dictsort" => ordering::sort_dict,
        "e" | "escape" => |value, args| args.none().and_then(|()| markup::escape(value)),
        "filesizeformat" => file_size,
        "first" => |value, args| args.none().and_then(|()| first(value)),
        "float" => to_float,
        "forceescape" => {
            |value, args| args.none().and_then(|()| markup::markup(&markup::escaped(&print::text(value)?)?))
        }
        "format" => format,
        "groupby" => ordering::group_by,
        "indent" => prose::indent,
        "int" => to_integer,
        "items" => generators::items,
        "join" => join,
        "last" => last,
        "list" => |value, args| args.none().and_then(|()| list(iteration::collect(value)?)),
        "lower" => |value, args| string_method(value, "lower", args),
        "map" => generators::map,
        "max" => ordering::max,
        "min" => ordering::min,
        "pprint" => pretty::pretty_print,
        "reject" => |value, args| generators::select(value, args, false),
        "rejectattr" => |value, args| generators::select_by_attribute(value, args, false),
        "replace" => replace,
        "reverse" => reverse,
        "round" => round,
        "safe" => |value, args| args.none().and_then(|()| markup::markup(&print::text(value)?)),
        "select" => |value, args| generators::select(value, args, true),
        "selectattr" => |value, args| generators::select_by_attribute(value, args, true),
        "slice" => generators::slice,
        "sort" => ordering::sort,
        "string" => |value, args| args.none().and_then(|()| as_string(value)),
        "striptags" => html::strip_tags,
        "sum" => sum,
        "title" => prose::title,
        "tojson" => to_json,
        "trim" => trim,
        "truncate" => prose::truncate,
        "unique" => generators::unique,
        "upper" => |value, args| string_method(value, "upper", args),
        "urlencode" => html::url_encode,
        "wordcount" => prose::word_count,
        "wordwrap" => super::wrap::word_wrap,
        "xmlattr" => html::attributes,
        "random" => |_, _| Err(unsupported("the filter `random`")),
        "urlize" => |_, _| Err(unsupported("the filter `urlize`")),
        _ => return None,
    })
}

/// Jinja2 never evaluates these while it compiles. `encode` stands for [`encoded_length`], which is a call.
pub(crate) fn needs_context(name: &str) -> bool {
    matches!(name, "encode" | "map" | "random" | "reject" | "rejectattr" | "select" | "selectattr")
}

/// `str(value)`, except that `Markup` stays as it is.
pub(super) fn as_string(value: &Value) -> Result<Value> {
    if value.as_str().is_some() { Ok(value.clone()) } else { string(&print::text(value)?) }
}

fn string_method(value: &Value, name: &str, args: Args) -> Result<Value> {
    let text = as_string(value)?;
    methods::find(py(&text), name).map_or(Ok(Value::UNDEFINED), |method| method(&text, args))
}

fn trim(value: &Value, args: Args) -> Result<Value> {
    let ([], [characters]) = args.bind([], ["chars"])?;
    strings::strip(&as_string(value)?, characters, Side::Both)
}

fn center(value: &Value, args: Args) -> Result<Value> {
    let ([], [width]) = args.bind([], ["width"])?;
    string_method(value, "center", Args::of(&[width.cloned().unwrap_or(int(80))]))
}

fn replace(value: &Value, args: Args) -> Result<Value> {
    let ([old, new], [most]) = args.bind(["old", "new"], ["count"])?;
    let most = most.filter(|most| !most.is_none()).map(numbers::count).transpose()?.flatten();
    let plain = if value.is_safe() { string(&print::text(value)?) } else { as_string(value) }?;
    strings::replace(&plain, &print::text(old)?, &print::text(new)?, most)
}

fn format(value: &Value, args: Args) -> Result<Value> {
    let values = match (args.positional.len(), args.keywords().len()) {
        (_, 0) => tuple(args.positional.to_vec())?,
        (0, _) => dict(Dict::from_args(args.besides(&["value"])?)?)?,
        _ => return Err(failure("`format` cannot take positional and keyword arguments together")),
    };
    printf::format(&as_string(value)?, &values)
}

fn to_json(value: &Value, args: Args) -> Result<Value> {
    let mut out = Buffer::default();
    json::write(&mut out, value, args)?;
    string(&out)
}

fn default(value: &Value, args: Args) -> Result<Value> {
    let ([], [default, boolean]) = args.bind([], ["default_value", "boolean"])?;
    let is_missing = value.is_undefined() || boolean.is_some_and(Value::is_true) && !value.is_true();
    Ok(if is_missing { default.cloned().unwrap_or_else(|| "".into()) } else { value.clone() })
}

fn attribute(value: &Value, args: Args) -> Result<Value> {
    let ([name], []) = args.bind(["name"], [])?;
    match strings::expect(name)? {
        name if name.starts_with('_') && value.is_undefined() => {
            Err(unsupported("`attr` on an undefined value with a name that begins with an underscore"))
        }
        name => lookup::own_attribute(value, name),
    }
}

fn first(value: &Value) -> Result<Value> {
    Ok(iteration::iterate(value)?.read()?.unwrap_or_default())
}

fn last(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    first(&iteration::reversed(value)?.ok_or_else(|| py(value).error("is not reversible"))?)
}

fn reverse(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    if value.as_str().is_some() {
        return lookup::slice(value, &().into(), &().into(), &int(-1));
    }
    iteration::reversed(value)?
        .map_or_else(|| list(iteration::collect(value)?.into_iter().rev().collect()), Ok)
}

fn join(value: &Value, args: Args) -> Result<Value> {
    let ([], [separator, attribute]) = args.bind([], ["d", "attribute"])?;
    let separator = separator.map(print::text).transpose()?.unwrap_or_default();
    strings::join_printed(&separator, &Path::new(attribute)?.of_each(value)?)
}

fn sum(value: &Value, args: Args) -> Result<Value> {
    let ([], [attribute, start]) = args.bind([], ["attribute", "start"])?;
    let start = start.cloned().unwrap_or(int(0));
    if start.as_str().is_some() {
        return Err(failure("`sum` cannot sum strings"));
    }
    Path::new(attribute)?
        .of_each(value)?
        .iter()
        .try_fold(start, |total, item| Arithmetic::Add.apply(&total, item))
}

fn absolute(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    match Number::expect(value)? {
        Number::Int(number) => number.checked_abs().map(int).ok_or_else(Number::too_big),
        Number::Float(number) => Ok(number.abs().into()),
    }
}

fn to_float(value: &Value, args: Args) -> Result<Value> {
    let ([], [default]) = args.bind([], ["default"])?;
    Ok(numbers::to_float(value)?.map(Value::from).or_else(|| default.cloned()).unwrap_or(0.0.into()))
}

fn to_integer(value: &Value, args: Args) -> Result<Value> {
    let ([], [default, base]) = args.bind([], ["default", "base"])?;
    let direct = match py(value) {
        Py::BigInt(_) => return Ok(value.clone()),
        Py::Str(text) if let Ok(base) = base.map_or(Ok(10), numbers::integer) => {
            numbers::parse_integer(text, base)?
        }
        Py::Float(number) if number.is_nan() => None,
        other => Number::of(other).map(Number::truncate).transpose()?,
    };
    let number = match direct {
        Some(number) => Some(number),
        None => numbers::to_float(value)?
            .filter(|float| float.is_finite())
            .map(|float| Number::Float(float).truncate())
            .transpose()?,
    };
    Ok(number.map(int).or_else(|| default.cloned()).unwrap_or(int(0)))
}

fn round(value: &Value, args: Args) -> Result<Value> {
    let ([], [precision, method]) = args.bind([], ["precision", "method"])?;
    let precision = precision.cloned().unwrap_or(int(0));
    let to_whole = match method.map_or(Some("common"), Value::as_str) {
        Some("common") => return Number::expect(value)?.round(lookup::bound(Some(&precision))?),
        Some("ceil") => f64::ceil,
        Some("floor") => f64::floor,
        _ => return Err(failure("the method of `round` must be common, ceil or floor")),
    };
    let scale = Arithmetic::Power.apply(&int(10), &precision)?;
    let whole = match Number::expect(&Arithmetic::Multiply.apply(value, &scale)?)? {
        Number::Int(number) => number,
        Number::Float(number) => Number::Float(to_whole(number)).truncate()?,
    };
    Arithmetic::Divide.apply(&int(whole), &scale)
}

fn file_size(value: &Value, args: Args) -> Result<Value> {
    let ([], [binary]) = args.bind([], ["binary"])?;
    let bytes = numbers::to_float(value)?.ok_or_else(|| py(value).error("is not a size"))?;
    let (base, prefixes, suffix) = if binary.is_some_and(Value::is_true) {
        (1024_i128, "KMGTPEZY", "iB")
    } else {
        (1000, "kMGTPEZY", "B")
    };
    let is_below =
        |power| Number::Float(bytes).order(Number::Int(base.pow(power))).is_some_and(Ordering::is_lt);
    if is_below(1) {
        let whole = Number::Float(bytes).truncate()?;
        return string(&format!("{whole} Byte{}", if bytes == 1.0 { "" } else { "s" }));
    }
    let (power, prefix) = (2..).zip(prefixes.chars()).find(|&(power, _)| is_below(power)).unwrap_or((9, 'Y'));
    let amount = base as f64 * bytes / base.pow(power) as f64;
    printf::format(&format!("%.1f {prefix}{suffix}").into(), &amount.into())
}

/// `text.encode() | length`.
pub(crate) fn encoded_length(value: &Value, _: Args) -> Result<Value> {
    match py(value) {
        Py::Str(text) => Ok(text.len().into()),
        other if lookup::attribute(value, "encode")?.is_undefined() => {
            Err(other.error("has no attribute 'encode'"))
        }
        _ => Err(unsupported("a method named `encode` on what is not a string")),
    }
}

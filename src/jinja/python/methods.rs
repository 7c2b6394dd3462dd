//! The methods of Python's built-in types. The sandbox hides those that change a list or dict.

use minijinja::{State, Value};

use super::numbers::{self, Number};
use super::strings::{self, Side, expect};
use super::{
    Args, Builtin, Dict, Instance, Kind, Object, Part, Py, case, characters, compare, dict, format, instance,
    int, iteration, list, markup, py, translation,
};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

/// A method with the value that it was read from, or a global function.
pub(crate) struct Function {
    run: Builtin,
    subject: Value,
}

impl Function {
    pub fn bound(run: Builtin, subject: &Value) -> Result<Value> {
        instance(Self { run, subject: subject.clone() }, [subject])
    }

    pub fn global(run: Builtin) -> Self {
        Self { run, subject: Value::UNDEFINED }
    }
}

impl Instance for Function {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn call(&self, _: &mut State, args: Args) -> Result<Value> {
        (self.run)(&self.subject, args)
    }

    fn identity(&self) -> Option<usize> {
        self.subject.is_undefined().then_some(self.run as usize)
    }
}

pub(crate) fn call(state: &mut State, callee: &Value, args: Args) -> Result<Value> {
    match py(callee) {
        Py::Instance(instance) => instance.call(state, args),
        Py::Undefined => Err(failure("cannot call an undefined value")),
        other => Err(other.error("is not callable")),
    }
}

/// Whether the sandbox hides this method, because it changes the value.
pub(crate) fn is_mutating(value: Py, name: &str) -> bool {
    match value {
        Py::List(_) => {
            matches!(name, "append" | "clear" | "extend" | "insert" | "pop" | "remove" | "reverse" | "sort")
        }
        Py::Dict(_) => matches!(name, "clear" | "pop" | "popitem" | "setdefault" | "update"),
        _ => false,
    }
}

#[inline]
pub(crate) fn find(value: Py, name: &str) -> Option<Builtin> {
    match value {
        Py::Str(_) => of_string(name),
        Py::Dict(_) => of_dict(name),
        Py::List(_) if name == "copy" => {
            Some(|this, args| args.none().and_then(|()| list(iteration::collect(this)?)))
        }
        Py::List(_) | Py::Tuple(_) | Py::Range(_) => of_sequence(name),
        Py::Bool(_) | Py::Int(_) | Py::BigInt(_) => of_integer(name),
        Py::Float(_) => of_float(name),
        Py::Instance(instance) => instance.method(name),
        _ => None,
    }
}

fn of_string(name: &str) -> Option<Builtin> {
    Some(match name {
        "strip" => |this, args| strip(this, args, Side::Both),
        "lstrip" => |this, args| strip(this, args, Side::Left),
        "rstrip" => |this, args| strip(this, args, Side::Right),
        "split" => |this, args| strings::split(this, args, Side::Left),
        "rsplit" => |this, args| strings::split(this, args, Side::Right),
        "splitlines" => split_lines,
        "partition" => |this, args| strings::partition(this, args, Side::Left),
        "rpartition" => |this, args| strings::partition(this, args, Side::Right),
        "startswith" => |this, args| strings::has_affix(this, args, Side::Left),
        "endswith" => |this, args| strings::has_affix(this, args, Side::Right),
        "removeprefix" => |this, args| remove(this, args, |text, affix| text.strip_prefix(affix)),
        "removesuffix" => |this, args| remove(this, args, |text, affix| text.strip_suffix(affix)),
        "find" => |this, args| Ok(strings::search(this, args, Side::Left)?.map_or(int(-1), Value::from)),
        "rfind" => |this, args| Ok(strings::search(this, args, Side::Right)?.map_or(int(-1), Value::from)),
        "index" => |this, args| found(strings::search(this, args, Side::Left)?),
        "rindex" => |this, args| found(strings::search(this, args, Side::Right)?),
        "count" => strings::count,
        "replace" => replace,
        "join" => strings::join,
        "format" => format::format,
        "format_map" => format::format_map,
        "ljust" => |this, args| strings::justify(this, args, Side::Left),
        "rjust" => |this, args| strings::justify(this, args, Side::Right),
        "center" => |this, args| strings::justify(this, args, Side::Both),
        "zfill" => strings::zero_fill,
        "expandtabs" => strings::expand_tabs,
        "lower" => |this, args| recase(this, args, case::lower),
        "upper" => |this, args| recase(this, args, case::upper),
        "capitalize" => |this, args| recase(this, args, case::capitalize),
        "title" => |this, args| recase(this, args, case::title),
        "swapcase" => |this, args| recase(this, args, case::swap),
        "casefold" => |this, args| recase(this, args, case::fold),
        "islower" => |this, args| test(this, args, case::is_all_lower),
        "isupper" => |this, args| test(this, args, case::is_all_upper),
        "istitle" => |this, args| test(this, args, case::is_all_title),
        "isascii" => |this, args| test(this, args, str::is_ascii),
        "isprintable" => |this, args| test(this, args, |text| text.chars().all(characters::is_printable)),
        "isspace" => |this, args| consists_of(this, args, characters::is_space),
        "isalpha" => |this, args| consists_of(this, args, characters::is_letter),
        "isalnum" => |this, args| consists_of(this, args, characters::is_alphanumeric),
        "isdecimal" => |this, args| consists_of(this, args, characters::is_decimal),
        "isdigit" => |this, args| consists_of(this, args, characters::is_digit),
        "isnumeric" => |this, args| consists_of(this, args, characters::is_numeric),
        "isidentifier" => is_identifier,
        "encode" => |_, _| Err(unsupported("`str.encode`, other than as `text.encode() | length`,")),
        "maketrans" => translation::make_table,
        "translate" => translation::translate,
        _ => return None,
    })
}

fn strip(this: &Value, args: Args, side: Side) -> Result<Value> {
    let ([], [characters]) = args.unnamed()?.bind([], ["chars"])?;
    strings::strip(this, characters, side)
}

fn split_lines(this: &Value, args: Args) -> Result<Value> {
    let ([], [keep_ends]) = args.bind([], ["keepends"])?;
    let lines = strings::lines(expect(this)?, numbers::flag(keep_ends)?)?;
    list(iteration::gather(lines.map(|line| markup::like(this, line)))?)
}

fn remove(this: &Value, args: Args, strip: for<'t> fn(&'t str, &str) -> Option<&'t str>) -> Result<Value> {
    let (text, affix) = (expect(this)?, expect(args.one()?)?);
    budget::copy(affix.len())?;
    markup::like(this, strip(text, affix).unwrap_or(text))
}

fn found(position: Option<usize>) -> Result<Value> {
    position.map(Value::from).ok_or_else(|| failure("`index` did not find the value"))
}

fn replace(this: &Value, args: Args) -> Result<Value> {
    let ([old, new], [most]) = args.unnamed()?.bind(["old", "new"], ["count"])?;
    let new = if this.is_safe() { &markup::escape(new)? } else { new };
    strings::replace(this, expect(old)?, expect(new)?, most.map(numbers::count).transpose()?.flatten())
}

fn recase(this: &Value, args: Args, convert: fn(&str) -> Result<String>) -> Result<Value> {
    args.none()?;
    markup::like(this, &convert(expect(this)?)?)
}

fn test(this: &Value, args: Args, holds: impl Fn(&str) -> bool) -> Result<Value> {
    args.none()?;
    let text = expect(this)?;
    budget::spend(2 * text.len()).map(|()| holds(text).into())
}

fn consists_of(this: &Value, args: Args, class: fn(char) -> bool) -> Result<Value> {
    test(this, args, |text| !text.is_empty() && text.chars().all(class))
}

fn is_identifier(this: &Value, args: Args) -> Result<Value> {
    let is_possible = |character: char| !character.is_ascii() || characters::is_word(character);
    let text = expect(this)?;
    match consists_of(this, args, is_possible)?.is_true() && !text.starts_with(characters::is_decimal) {
        true if !text.is_ascii() => Err(unsupported("`isidentifier` outside ASCII")),
        verdict => Ok(verdict.into()),
    }
}

fn of_dict(name: &str) -> Option<Builtin> {
    Some(match name {
        "get" => |this, args| {
            let ([key], [default]) = args.unnamed()?.bind(["key"], ["default"])?;
            Ok(entries(this)?.get(key)?.or(default).cloned().unwrap_or_else(|| ().into()))
        },
        "items" => |this, args| view(this, args, Part::Items),
        "keys" => |this, args| view(this, args, Part::Keys),
        "values" => |this, args| view(this, args, Part::Values),
        "copy" => |this, args| args.none().and_then(|()| dict(entries(this)?.clone())),
        "fromkeys" => from_keys,
        _ => return None,
    })
}

pub(crate) fn entries(value: &Value) -> Result<&Dict> {
    match py(value) {
        Py::Dict(dict) => Ok(dict),
        other => Err(other.error("is not a mapping")),
    }
}

pub(crate) fn view(this: &Value, args: Args, part: Part) -> Result<Value> {
    args.none()?;
    Object::create(Kind::View(part, this.clone()), [this])
}

pub(crate) fn from_keys(_: &Value, args: Args) -> Result<Value> {
    let ([keys], [value]) = args.unnamed()?.bind(["iterable"], ["value"])?;
    let mut entries = Dict::default();
    for key in iteration::iterate(keys)? {
        entries.insert(key?, value.cloned().unwrap_or_else(|| ().into()))?;
    }
    dict(entries)
}

fn of_sequence(name: &str) -> Option<Builtin> {
    Some(match name {
        "count" => |this, args| {
            let wanted = args.one()?;
            let add =
                |count: usize, item| compare::same_item(item, wanted).map(|same| count + usize::from(same));
            iteration::items(this)?.iter().try_fold(0, add).map(Value::from)
        },
        "index" => index,
        _ => return None,
    })
}

fn index(this: &Value, args: Args) -> Result<Value> {
    if let Py::Range(_) = py(this) {
        args.one()?;
    }
    let ([wanted], [start, stop]) = args.unnamed()?.bind(["value"], ["start", "stop"])?;
    let items = iteration::items(this)?;
    let length = items.len() as i128;
    let resolve = |index: i128| (if index < 0 { index + length } else { index }).clamp(0, length) as usize;
    let start = resolve(start.map_or(Ok(0), numbers::integer)?);
    let stop = resolve(stop.map_or(Ok(length), numbers::integer)?);
    found(compare::position(&items[start..stop.max(start)], wanted)?.map(|position| start + position))
}

fn of_integer(name: &str) -> Option<Builtin> {
    Some(match name {
        "bit_length" => |this, args| {
            args.none()?;
            Ok((u128::BITS - numbers::integer(this)?.unsigned_abs().leading_zeros()).into())
        },
        "as_integer_ratio" | "bit_count" | "conjugate" | "from_bytes" | "to_bytes" => rare_number_method,
        _ => return None,
    })
}

fn of_float(name: &str) -> Option<Builtin> {
    Some(match name {
        "is_integer" => |this, args| {
            args.none().and_then(|()| Ok((Number::expect(this)?.to_float().fract() == 0.0).into()))
        },
        "as_integer_ratio" | "conjugate" | "fromhex" | "hex" => rare_number_method,
        _ => return None,
    })
}

fn rare_number_method(this: &Value, _: Args) -> Result<Value> {
    Err(unsupported(format_args!("this method of '{}'", py(this).type_name())))
}

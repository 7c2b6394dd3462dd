//! `str.format`, which the sandbox runs through `string.Formatter` with its own look-ups.

use minijinja::Value;

use super::format_spec::{Reader, Spec};
use super::numbers::Number;
use super::{Args, Py, characters, lookup, markup, print, printf, py, string, strings};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};

pub(super) fn format(this: &Value, args: Args) -> Result<Value> {
    let named = |name: &str| budget::spend(args.keywords().len()).map(|()| args.keyword(name).cloned());
    Formatter::run(this, args.positional, &named)
}

pub(super) fn format_map(this: &Value, args: Args) -> Result<Value> {
    let mapping = args.one()?;
    Formatter::run(this, &[], &|name| Ok(super::methods::entries(mapping)?.field(name).cloned()))
}

struct Formatter<'a> {
    positional: &'a [Value],
    named: &'a dyn Fn(&str) -> Result<Option<Value>>,
    /// The argument that the next `{}` takes. `None` once a field has named its own number.
    automatic: Option<usize>,
    escapes: bool,
}

impl<'a> Formatter<'a> {
    fn run(
        this: &Value,
        positional: &'a [Value],
        named: &'a dyn Fn(&str) -> Result<Option<Value>>,
    ) -> Result<Value> {
        let mut formatter = Self { positional, named, automatic: Some(0), escapes: this.is_safe() };
        markup::like(this, &formatter.expand(strings::expect(this)?, 0)?)
    }

    fn expand(&mut self, mut format: &str, depth: usize) -> Result<Buffer> {
        if depth > 2 {
            return Err(failure("format fields nest too deeply"));
        }
        budget::spend(format.len() / 2)?;
        let mut out = Buffer::default();
        while let Some(at) = format.find(['{', '}']) {
            out.push(&format[..at])?;
            let (brace, rest) = format[at..].split_at(1);
            format = match rest.strip_prefix(brace) {
                Some(rest) => out.push(brace).map(|()| rest)?,
                None if brace == "{" => self.write_field(&mut out, rest, depth)?,
                None => return Err(failure("single '}' in a format")),
            };
        }
        out.push(format)?;
        Ok(out)
    }

    /// Takes what follows an opening brace, and returns what follows the field.
    fn write_field<'f>(&mut self, out: &mut Buffer, format: &'f str, depth: usize) -> Result<&'f str> {
        budget::spend(16)?;
        let malformed = || failure("malformed field in a format");
        let mut in_brackets = false;
        let name_end = format.find(|character| {
            in_brackets = character == '[' || in_brackets && character != ']';
            !in_brackets && matches!(character, '!' | ':' | '{' | '}')
        });
        let (name, rest) = format.split_at(name_end.ok_or_else(malformed)?);
        let mut reader = Reader(rest);
        let conversion = reader.one_of("!").and_then(|_| reader.next());
        let mut open = 1;
        let spec_end = match reader.one_of(":") {
            Some(_) => reader.0.find(|character| {
                open += i32::from(character == '{') - i32::from(character == '}');
                open == 0
            }),
            None => reader.0.starts_with('}').then_some(0),
        };
        let (spec, rest) = reader.0.split_at(spec_end.ok_or_else(malformed)?);

        let value = self.value(name)?;
        let value = match conversion {
            None => value,
            Some('s') => string(&print::text(&value)?)?,
            Some('r') => string(&print::repr(&value)?)?,
            Some('a') => string(&print::ascii(&value)?)?,
            Some(other) => return Err(failure(format_args!("unknown conversion '!{other}'"))),
        };
        let spec = self.expand(spec, depth + 1)?;
        if !self.escapes {
            write_value(out, &value, &spec)?;
        } else if !value.is_safe() {
            let mut plain = Buffer::default();
            write_value(&mut plain, &value, &spec)?;
            out.push(&markup::escaped(&plain)?)?;
        } else if spec.is_empty() {
            print::write(out, &value)?;
        } else {
            return Err(failure("a safe string takes no format specification"));
        }
        Ok(&rest[1..])
    }

    /// Follows a field name such as `0.role` or `tool[name]`.
    fn value(&mut self, name: &str) -> Result<Value> {
        let mixed = || failure("a format cannot mix automatic and manual field numbers");
        let (first, mut path) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
        let mut position = field_number(first)?;
        if name.is_empty() {
            position = Some(self.automatic.ok_or_else(mixed)?);
            self.automatic = position.map(|used| used + 1);
        } else if position.is_some() && path.is_empty() && self.automatic.take().is_some_and(|used| used > 0)
        {
            return Err(mixed());
        }
        let value = position
            .map_or_else(|| (self.named)(first), |position| Ok(self.positional.get(position).cloned()))?;
        let mut value = value.ok_or_else(|| failure(format_args!("no argument for the field {{{name}}}")))?;
        while !path.is_empty() {
            budget::spend(8)?;
            let malformed = || failure(format_args!("malformed field name '{name}'"));
            let key;
            if let Some(rest) = path.strip_prefix('.') {
                (key, path) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                value = lookup::attribute(&value, key)?;
            } else {
                (key, path) =
                    path.strip_prefix('[').and_then(|rest| rest.split_once(']')).ok_or_else(malformed)?;
                value = lookup::item(&value, &field_number(key)?.map_or_else(|| key.into(), Value::from))?;
            }
            if key.is_empty() {
                return Err(malformed());
            }
        }
        Ok(value)
    }
}

fn field_number(name: &str) -> Result<Option<usize>> {
    match name {
        _ if !name.chars().all(characters::is_digit) => Ok(None),
        _ if name.is_ascii() => Reader(name).number(),
        _ => Err(unsupported("a field number outside ASCII")),
    }
}

/// Python's `format(value, spec)`.
fn write_value(out: &mut Buffer, value: &Value, written: &str) -> Result<()> {
    if written.is_empty() {
        return print::write(out, value);
    }
    let view = py(value);
    let invalid = || view.error(&format!("cannot be formatted as '{written}'"));
    let spec = read_spec(written, value.as_str().is_none())?.ok_or_else(invalid)?;
    if let Py::Str(text) = view {
        let fits =
            matches!(spec, Spec { kind: None | Some('s'), sign: None, alternate: false, grouping: None, .. });
        return if fits && !spec.drops_negative_zero && spec.align != Some('=') {
            spec.write_text(out, text)
        } else {
            Err(invalid())
        };
    }
    match (Number::expect(value)?, spec.kind, spec.grouping) {
        (_, Some('n' | 'c'), Some(_)) | (_, Some('b' | 'o' | 'x' | 'X'), Some(',')) => Err(invalid()),
        (number, Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%'), _)
        | (number @ Number::Float(_), None | Some('n'), _) => spec.write_float(out, number.to_float()),
        _ if spec.precision.is_some() || spec.drops_negative_zero => Err(invalid()),
        (Number::Int(number), None | Some('b' | 'd' | 'n' | 'o' | 'x' | 'X'), _) => {
            spec.write_integer(out, number)
        }
        (Number::Int(_), Some('c'), _) if spec.sign.is_none() && !spec.alternate => {
            Spec { align: spec.align.or(Some('>')), ..spec }.write_text(out, &printf::character(value)?)
        }
        _ => Err(invalid()),
    }
}

/// `[[fill]align][sign][#][0][width][grouping][.precision][kind]`, or `None` if it is malformed.
fn read_spec(written: &str, is_number: bool) -> Result<Option<Spec>> {
    let (mut reader, mut spec) = (Reader(written), Spec::default());
    if written.chars().nth(1).is_some_and(|second| "<>^=".contains(second)) {
        spec.fill = reader.next();
    }
    spec.align = reader.one_of("<>^=");
    spec.sign = reader.one_of("+- ");
    spec.drops_negative_zero = reader.one_of("z").is_some();
    if reader.0.contains(|digit: char| !digit.is_ascii() && characters::is_decimal(digit)) {
        return Err(unsupported(format_args!("the format specification '{written}'")));
    }
    spec.alternate = reader.one_of("#").is_some();
    if spec.fill.is_none() && reader.one_of("0").is_some() {
        spec.fill = Some('0');
        spec.align = spec.align.or(is_number.then_some('='));
    }
    spec.width = reader.number()?.unwrap_or(0);
    spec.grouping = reader.one_of(",_");
    if reader.one_of(".").is_some() {
        let Some(precision) = reader.number()? else { return Ok(None) };
        spec.precision = Some(precision);
    }
    spec.kind = reader.next();
    Ok(reader.0.is_empty().then_some(spec))
}

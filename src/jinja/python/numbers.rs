//! Python's numbers: conversion, comparison and rounding.

use std::cmp::Ordering;

use minijinja::{Error, Value};

use super::{Py, characters, int, py};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

#[derive(Clone, Copy)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn of(value: Py) -> Option<Self> {
        match value {
            Py::Bool(flag) => Some(Self::Int(flag.into())),
            Py::Int(number) => Some(Self::Int(number)),
            Py::Float(number) => Some(Self::Float(number)),
            _ => None,
        }
    }

    pub fn expect(value: &Value) -> Result<Self> {
        match py(value) {
            Py::BigInt(_) => Err(Self::too_big()),
            other => Self::of(other).ok_or_else(|| other.error("is not a number")),
        }
    }

    pub fn too_big() -> Error {
        unsupported("arithmetic past 128 bits")
    }

    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    /// Python's `int`, which rounds towards zero.
    pub fn truncate(self) -> Result<i128> {
        match self {
            Self::Int(number) => Ok(number),
            Self::Float(number) if !number.is_finite() => {
                Err(failure("cannot convert infinity or NaN to an integer"))
            }
            Self::Float(number) if number.abs() >= 2_f64.powi(127) => Err(Self::too_big()),
            Self::Float(number) => Ok(number as i128),
        }
    }

    /// Exact, even where the integer has no equal among the floats.
    pub fn order(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(&right)),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(&right),
            (Self::Int(left), Self::Float(right)) => {
                let tie = if right >= 2_f64.powi(127) { Ordering::Less } else { left.cmp(&(right as i128)) };
                Some((left as f64).partial_cmp(&right)?.then(tie))
            }
            (Self::Float(_), Self::Int(_)) => other.order(self).map(Ordering::reverse),
        }
    }

    /// Python's `round`: to the nearest, with ties to even.
    pub fn round(self, digits: Option<i128>) -> Result<Value> {
        Ok(match (self, digits) {
            (Self::Int(number), None | Some(0..)) => int(number),
            (Self::Int(number), Some(digits)) => int(round_to_tens(number, false, digits)?),
            (Self::Float(number), None) => int(Self::Float(number.round_ties_even()).truncate()?),
            (Self::Float(number), Some(digits)) if !number.is_finite() || digits > 323 => number.into(),
            (Self::Float(number), Some(digits @ 0..)) => {
                budget::spend(400)?;
                format!("{number:.*}", digits as usize).parse().unwrap_or(number).into()
            }
            (Self::Float(number), Some(digits)) => {
                (round_to_tens(self.truncate()?, number.fract() != 0.0, digits)? as f64)
                    .copysign(number)
                    .into()
            }
        })
    }
}

/// How an integer past 128 bits compares with another value. `None` for NaN and for what is not a number.
pub(super) fn order_long(digits: &str, other: Py) -> Result<Option<Ordering>> {
    budget::spend(40 + digits.len())?;
    let other = match other {
        Py::BigInt(other) => other.into(),
        Py::Float(float) if !float.is_finite() => return Ok(0.0.partial_cmp(&float)),
        Py::Float(float) => budget::spend(400).map(|()| format!("{float:.0}"))?,
        Py::Bool(_) | Py::Int(_) => "0".into(),
        _ => return Ok(None),
    };
    let by_size = (digits.len(), digits).cmp(&(other.len(), &other));
    Ok(Some(match (digits.starts_with('-'), other.starts_with('-')) {
        (false, false) => by_size,
        (true, true) => by_size.reverse(),
        (is_negative, other_is_negative) => other_is_negative.cmp(&is_negative),
    }))
}

fn round_to_tens(number: i128, has_fraction: bool, digits: i128) -> Result<i128> {
    let unit = u32::try_from(digits.unsigned_abs()).ok().and_then(|power| 10_u128.checked_pow(power));
    let Some(unit) = unit else { return Ok(0) };
    let (whole, rest) = (number.unsigned_abs() / unit, number.unsigned_abs() % unit);
    let up = rest > unit / 2 || rest == unit / 2 && (has_fraction || whole % 2 == 1);
    let magnitude = i128::try_from((whole + u128::from(up)) * unit).map_err(|_| Number::too_big())?;
    Ok(magnitude * number.signum())
}

/// A value used as an index or count, which a float cannot be.
pub(crate) fn integer(value: &Value) -> Result<i128> {
    match py(value) {
        Py::Int(number) => Ok(number),
        Py::Bool(flag) => Ok(flag.into()),
        Py::BigInt(_) => Err(Number::too_big()),
        other => Err(other.error("cannot be interpreted as an integer")),
    }
}

/// An [`integer`] that must fit a machine word. It is `None` when negative.
pub(crate) fn count(value: &Value) -> Result<Option<usize>> {
    let number =
        i64::try_from(integer(value)?).map_err(|_| failure("the integer is too large for a size"))?;
    Ok(number.try_into().ok())
}

/// An [`integer`] that stands for true or false, as in `sorted(reverse=…)`.
pub(crate) fn flag(value: Option<&Value>) -> Result<bool> {
    let number = i32::try_from(value.map_or(Ok(0), integer)?);
    number.map(|number| number != 0).map_err(|_| failure("the integer is too large for a flag"))
}

/// Python's `float(value)`, or `None` where that raises a `TypeError` or `ValueError`.
pub(crate) fn to_float(value: &Value) -> Result<Option<f64>> {
    match py(value) {
        Py::Str(text) => Ok(without_underscores(&numeral(text)?, 10).and_then(|text| text.parse().ok())),
        Py::Undefined => Number::expect(value).map(|_| None),
        Py::BigInt(digits) => {
            budget::scan(digits)?;
            let float = digits.parse().ok().filter(|float: &f64| float.is_finite());
            float.map(Some).ok_or_else(|| failure("the integer is too large for a float"))
        }
        other => Ok(Number::of(other).map(Number::to_float)),
    }
}

/// Python's `int(text, base)`, or `None` where that raises a `ValueError`.
pub(crate) fn parse_integer(text: &str, base: i128) -> Result<Option<i128>> {
    let text = numeral(text)?.to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0b", 2), ("0o", 8), ("0x", 16)].into_iter().find_map(|(prefix, radix)| {
        let digits = unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == i128::from(radix))?;
        Some((digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = match (prefixed, base) {
        (Some(prefixed), _) => prefixed,
        (None, 0) if unsigned.starts_with('0') && unsigned.contains(|digit| !matches!(digit, '0' | '_')) => {
            return Ok(None);
        }
        (None, 0) => (unsigned, 10),
        (None, 2..=36) => (unsigned, base as u32),
        _ => return Ok(None),
    };
    let digits = without_underscores(digits, radix);
    let Some(digits) = digits.filter(|all| !all.is_empty() && all.chars().all(|one| one.is_digit(radix)))
    else {
        return Ok(None);
    };
    let magnitude = i128::from_str_radix(&digits, radix).map_err(|_| Number::too_big())?;
    Ok(Some(if text.starts_with('-') { -magnitude } else { magnitude }))
}

/// The text without its surrounding space, and with the digits of every script in ASCII.
fn numeral(text: &str) -> Result<String> {
    budget::spend(8 + text.len())?;
    Ok(text.trim().chars().map(|character| characters::ascii_digit(character).unwrap_or(character)).collect())
}

/// An underscore may stand between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |character: char| character.is_digit(radix);
    let is_between = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(is_between).then(|| text.replace('_', ""))
}

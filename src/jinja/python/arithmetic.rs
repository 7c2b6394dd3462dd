//! Python's operators. Division and remainder round down, `+` joins only sequences of one type, `*`
//! repeats them, and `%` formats a string.

use minijinja::Value;

use super::numbers::{self, Number};
use super::{Kind, Object, Part, Py, int, list, markup, printf, py, string, tuple};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Remainder => "%",
            Self::Power => "**",
        }
    }

    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        let (left_view, right_view) = (py(left), py(right));
        match (Number::of(left_view), Number::of(right_view)) {
            (Some(Number::Int(left)), Some(Number::Int(right))) => return self.on_integers(left, right),
            (Some(left), Some(right)) => {
                return self.on_floats(left.to_float(), right.to_float()).map(Value::from);
            }
            _ => {}
        }
        match (self, left_view, right_view) {
            (Self::Add, Py::Str(_), Py::Str(_)) if left.is_safe() || right.is_safe() => {
                markup::join("", [left, right])
            }
            (Self::Add, Py::Str(left), Py::Str(right)) => concatenate([left, right].into_iter()),
            (Self::Add, Py::List(left), Py::List(right)) => list(repeated(&[left, right], 1)?),
            (Self::Add, Py::Tuple(left), Py::Tuple(right)) => tuple(repeated(&[left, right], 1)?),
            (Self::Multiply, Py::Str(_) | Py::List(_) | Py::Tuple(_), _) => repeat(left, right),
            (Self::Multiply, _, Py::Str(_) | Py::List(_) | Py::Tuple(_)) => repeat(right, left),
            (Self::Remainder, Py::Str(_), _) => printf::format(left, right),
            (_, Py::BigInt(_), Py::Bool(_) | Py::Int(_) | Py::BigInt(_) | Py::Float(_))
            | (_, Py::Bool(_) | Py::Int(_) | Py::Float(_), Py::BigInt(_)) => Err(Number::too_big()),
            (Self::Subtract, Py::View(Part::Keys | Part::Items, _), _)
            | (Self::Subtract, _, Py::View(Part::Keys | Part::Items, _)) => {
                Err(unsupported("subtracting dict views as sets"))
            }
            _ => Err(failure(format_args!(
                "unsupported operand types for {}: '{}' and '{}'",
                self.symbol(),
                left_view.type_name(),
                right_view.type_name()
            ))),
        }
    }

    fn on_integers(self, left: i128, right: i128) -> Result<Value> {
        let overshoots = |rest: i128| rest != 0 && (rest < 0) != (right < 0);
        let result = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::FloorDivide | Self::Remainder if right == 0 => return Err(failure("division by zero")),
            Self::FloorDivide => {
                left.checked_rem(right).map(|rest| left / right - i128::from(overshoots(rest)))
            }
            Self::Remainder => {
                left.checked_rem(right).map(|rest| if overshoots(rest) { rest + right } else { rest })
            }
            Self::Power if right >= 0 => right.try_into().ok().and_then(|power| left.checked_pow(power)),
            Self::Divide if left != 0 && right != 0 => return divide_exactly(left, right).map(Value::from),
            Self::Divide | Self::Power => return self.on_floats(left as f64, right as f64).map(Value::from),
        };
        result.map(int).ok_or_else(Number::too_big)
    }

    fn on_floats(self, left: f64, right: f64) -> Result<f64> {
        let are_finite = left.is_finite() && right.is_finite();
        Ok(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide | Self::FloorDivide | Self::Remainder if right == 0.0 => {
                return Err(failure("division by zero"));
            }
            Self::Divide => left / right,
            Self::FloorDivide => divide_with_remainder(left, right)?.0,
            Self::Remainder => divide_with_remainder(left, right)?.1,
            Self::Power if are_finite && left < 0.0 && right.fract() != 0.0 => {
                return Err(unsupported("a complex number"));
            }
            Self::Power => match left.powf(right) {
                power if are_finite && power.is_infinite() => {
                    return Err(failure("the power is out of range"));
                }
                power => power,
            },
        })
    }
}

/// Python rounds the exact quotient once, even where the integers have no equals among the floats.
fn divide_exactly(left: i128, right: i128) -> Result<f64> {
    let (dividend, divisor) = (left.unsigned_abs(), right.unsigned_abs());
    if dividend.max(divisor) >> f64::MANTISSA_DIGITS == 0 {
        return Ok(left as f64 / right as f64);
    }
    budget::spend(32)?;
    let (mut quotient, mut rest, mut unit) = (dividend / divisor, dividend % divisor, 1.0);
    while quotient >> 64 == 0 {
        quotient = 2 * quotient + u128::from(2 * rest >= divisor);
        rest = 2 * rest % divisor;
        unit /= 2.0;
    }
    // The lowest bit stands for the rest, so that a near tie does not round as a tie.
    Ok((quotient | u128::from(rest != 0)) as f64 * unit * (left.signum() * right.signum()) as f64)
}

fn divide_with_remainder(left: f64, right: f64) -> Result<(f64, f64)> {
    // The remainder of floats of very unlike size is found by long division.
    budget::spend(32)?;
    let mut rest = left % right;
    let mut quotient = (left - rest) / right;
    if rest == 0.0 {
        rest = 0_f64.copysign(right);
    } else if (rest < 0.0) != (right < 0.0) {
        rest += right;
        quotient -= 1.0;
    }
    let floor = quotient.floor() + if quotient - quotient.floor() > 0.5 { 1.0 } else { 0.0 };
    Ok((if quotient == 0.0 { 0_f64.copysign(left / right) } else { floor }, rest))
}

pub(crate) fn negate(value: &Value) -> Result<Value> {
    if let Py::BigInt(digits) = py(value) {
        budget::hold(digits.len())?;
        let digits = digits.strip_prefix('-').map_or_else(|| format!("-{digits}"), String::from);
        return digits
            .parse()
            .map_or_else(|_| Object::create(Kind::BigInt(digits.clone()), []), |number| Ok(int(number)));
    }
    match Number::expect(value)? {
        Number::Int(number) => number.checked_neg().map(int).ok_or_else(Number::too_big),
        Number::Float(number) => Ok((-number).into()),
    }
}

/// Whether `+` merely joins this value to its like.
#[inline]
pub(crate) fn is_plain_string(value: &Value) -> bool {
    value.as_str().is_some() && !value.is_safe()
}

/// `a + b + c`, with one allocation when they are strings.
pub(crate) fn sum(terms: &[Value]) -> Result<Value> {
    match terms {
        _ if terms.iter().all(is_plain_string) => concatenate(terms.iter().filter_map(Value::as_str)),
        [first, rest @ ..] => {
            rest.iter().try_fold(first.clone(), |total, term| Arithmetic::Add.apply(&total, term))
        }
        [] => Ok(Value::UNDEFINED),
    }
}

fn concatenate<'t>(mut parts: impl Iterator<Item = &'t str> + Clone) -> Result<Value> {
    let mut joined = Buffer::default();
    joined.reserve(parts.clone().map(str::len).sum())?;
    parts.try_for_each(|part| joined.push(part))?;
    string(&joined)
}

fn repeat(sequence: &Value, times: &Value) -> Result<Value> {
    let times = numbers::count(times)?.unwrap_or(0);
    match py(sequence) {
        Py::List(items) => list(repeated(&[items], times)?),
        Py::Tuple(items) => tuple(repeated(&[items], times)?),
        _ => {
            let mut text = Buffer::default();
            text.repeat(sequence.as_str().unwrap_or_default(), times)?;
            markup::like(sequence, &text)
        }
    }
}

fn repeated(parts: &[&[Value]], times: usize) -> Result<Vec<Value>> {
    let length = parts.iter().map(|part| part.len()).sum::<usize>().saturating_mul(times);
    budget::afford(length.saturating_mul(size_of::<Value>()))?;
    let mut items = Vec::with_capacity(length);
    while items.len() < length {
        parts.iter().for_each(|part| items.extend_from_slice(part));
    }
    Ok(items)
}

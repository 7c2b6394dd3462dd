//! Evaluating expressions while compiling, exactly where Jinja2 does.
//!
//! It is more than a saving. Jinja2 pastes the results into Python source, so what was folded decides
//! whether an unknown filter is noticed, and an infinite float turns into a name that is not defined.

use minijinja::Value;

use super::tree::{Expression, Form};
use crate::jinja::python::{Py, lookup, py};
use crate::jinja::runtime::Operator;
use crate::jinja::syntax::Line;
use crate::jinja::{budget, builtins};

impl<'s> Expression<'s> {
    pub fn new(line: Line, form: Form<'s>) -> Self {
        let has_call = matches!(form, Form::Call(..)) || form.operands().any(|operand| operand.has_call);
        Self { line, known: evaluate(&form, |operand| operand.known.clone()), has_call, form }
    }

    /// Its value, if Jinja2 puts that in its place, and whether the value holds an infinity or NaN.
    pub fn constant(&self) -> Option<(&Value, bool)> {
        let value = self.known.as_ref()?;
        Some((value, has_non_finite(value)?))
    }
}

/// The value of a form, given what is known of its operands. An error leaves it to the render.
pub(super) fn evaluate(form: &Form, mut known: impl FnMut(&Expression) -> Option<Value>) -> Option<Value> {
    match form {
        Form::Literal(value) => Some(value.clone()),
        Form::Name(_) | Form::Call(..) | Form::Captured | Form::Caller(_) => None,
        Form::Attribute(parent, name) => lookup::attribute(&known(parent)?, name).ok(),
        Form::Field(parent, name) => lookup::item(&known(parent)?, &(*name).into()).ok(),
        Form::Apply(Operator::Filter(name, ..), _) if builtins::needs_context(name) => None,
        Form::Apply(operator, operands) => {
            let operands: Vec<_> = operands.iter().map(known).collect::<Option<_>>()?;
            match operator {
                // A constant slice goes through the sandbox's look-up, which forgives a wrong type.
                Operator::Slice
                    if !operands[0].is_undefined() && !lookup::can_slice(&operands[0], &operands[1..]) =>
                {
                    Some(Value::UNDEFINED)
                }
                _ => operator.apply(&operands).ok(),
            }
        }
        Form::Not(operand) => Some((!known(operand)?.is_true()).into()),
        Form::And(pair) | Form::Or(pair) => {
            let left = known(&pair[0])?;
            if left.is_true() == matches!(form, Form::And(_)) { known(&pair[1]) } else { Some(left) }
        }
        Form::Chain(comparisons, operands) => {
            let mut left = known(&operands[0])?;
            for (comparison, right) in comparisons.iter().zip(&operands[1..]) {
                let right = known(right)?;
                if !comparison.holds(&left, &right).ok()? {
                    return Some(false.into());
                }
                left = right;
            }
            Some(true.into())
        }
        Form::Choice(condition, branches) => {
            let is_true = known(&condition.test)?.is_true();
            known(branches.get(usize::from(!is_true))?)
        }
    }
}

/// `None` for a value that Python source cannot spell.
fn has_non_finite(value: &Value) -> Option<bool> {
    fn any<'v>(mut values: impl Iterator<Item = &'v Value>) -> Option<bool> {
        values.try_fold(false, |found, value| {
            Some(found | budget::spend(1).ok().and_then(|()| has_non_finite(value))?)
        })
    }
    match py(value) {
        Py::None | Py::Bool(_) | Py::Int(_) | Py::BigInt(_) | Py::Str(_) => Some(false),
        Py::Float(number) => Some(!number.is_finite()),
        Py::List(items) | Py::Tuple(items) if !lookup::is_group(value) => any(items.iter()),
        Py::Dict(dict) => any(dict.entries().iter().flat_map(|(key, value)| [key, value])),
        _ => None,
    }
}

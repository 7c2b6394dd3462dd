//! Everything that a lowered template does in place of one of MiniJinja's own instructions.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use minijinja::{State, Value};

use super::loops::{self, Loop, LoopPlan};
use super::macros::{Macro, Signature};
use super::{Operator, Transcript};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::coverage::Site;
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::compare::Comparison;
use crate::jinja::python::{
    Args, Py, Shape, arithmetic, iteration, json, lookup, methods, namespace, print, py, tuple,
};
use crate::jinja::replay::Step;
use crate::jinja::syntax::Line;

/// It takes its operands from the stack and leaves one value, which may be of no use.
#[derive(Debug)]
pub(crate) enum Operation {
    Apply(Operator),
    Call(Shape),
    CallMethod(String, Shape),
    /// A link of `a < b < c`. It gives the pair of the verdict and `b`.
    Link(Comparison),
    /// Checks the length of a value that is assigned to several names.
    Unpack(usize),
    ExpectNamespace,
    /// `ns.name = value`, from the value and the namespace.
    Assign(String),
    /// The same for a set block, where Jinja2 forgets to check for a namespace.
    AssignBlock(String),
    Refuse(&'static str),

    Write(Writing),
    /// Writes the result of a call. A macro writes straight into the transcript.
    WriteCall(Shape),
    /// Writes the result of `tojson` straight into the transcript.
    WriteJson(Shape),
    /// Checks the result of a filter or call block, which Jinja2 does not convert.
    ExpectString,
    /// Gives the place at which a block's text starts.
    Open,
    /// Takes the text from that place on out of the transcript.
    Cut,
    EndGeneration(Line),

    /// Wraps MiniJinja's macro, which has enclosed this many variables.
    Macro(Arc<Signature>, usize),
    StartLoop(LoopPlan),
    /// Runs the loop's test until an item passes. It and the next give the loop back.
    PrepareLoop,
    CompleteLoop,
    HasCompletedLoop,
    Accept,
    Replay(Step),

    /// Records whether its operand is true, and gives it back.
    Trace(Arc<Site>),
    /// Records whether a loop that has ended had any item, and gives it back.
    TraceLoop(Arc<Site>),
    TraceLine(Line),
}

/// Fixed text around one expression, or around the terms of a chain, which is then never built.
#[derive(Debug, Default)]
pub(crate) struct Writing {
    pub before: String,
    pub parts: Vec<Part>,
    /// Whether the parts are added, and so must all be plain strings to be written one by one.
    pub is_sum: bool,
    pub after: String,
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(String),
    Operand,
}

impl Writing {
    #[inline]
    fn write(&self, out: &mut Buffer, operands: &[Value]) -> Result<()> {
        out.push(&self.before)?;
        if self.is_sum && !operands.iter().all(arithmetic::is_plain_string) {
            print::write(out, &self.sum(operands)?)?;
        } else {
            let mut operands = operands.iter();
            for part in &self.parts {
                match part {
                    Part::Text(text) => out.push(text)?,
                    Part::Operand => print::write(out, operands.next().unwrap_or(&Value::UNDEFINED))?,
                }
            }
        }
        out.push(&self.after)
    }

    fn sum(&self, operands: &[Value]) -> Result<Value> {
        let mut operands = operands.iter().cloned();
        let terms = self
            .parts
            .iter()
            .filter_map(|part| if let Part::Text(text) = part { Some(text.into()) } else { operands.next() });
        arithmetic::sum(&terms.collect::<Vec<_>>())
    }
}

impl Operation {
    #[inline]
    pub fn run(&self, state: &mut State, operands: &[Value]) -> Result<Value> {
        let (first, rest) = operands.split_first().unwrap_or((&Value::UNDEFINED, &[]));
        let nothing = |()| Value::UNDEFINED;
        let as_loop = || py(first).downcast::<Loop>();
        match self {
            Self::Apply(operator @ Operator::Attribute(name)) if let Some(this) = as_loop() => {
                this.prepare(state, name).and_then(|()| operator.apply(operands))
            }
            Self::Apply(Operator::Item) if let Some(this) = as_loop() => this
                .prepare(state, rest[0].as_str().unwrap_or_default())
                .and_then(|()| lookup::item(first, &rest[0])),
            Self::Apply(operator) => operator.apply(operands),
            Self::Call(shape) => shape.call(rest, |args| methods::call(state, first, args)),
            Self::CallMethod(name, shape) => shape.call(rest, |args| call_method(state, first, name, args)),
            Self::Link(comparison) => tuple(vec![comparison.holds(first, &rest[0])?.into(), rest[0].clone()]),
            Self::Unpack(count) if py(first).items().is_some_and(|items| items.len() == *count) => {
                Ok(first.clone())
            }
            Self::Unpack(count) => tuple(iteration::unpack(first, *count)?.into_owned()),
            Self::ExpectNamespace => namespace::expect(first).map(|_| Value::UNDEFINED),
            Self::AssignBlock(_) if matches!(py(&rest[0]), Py::Dict(_)) => {
                Err(unsupported("changing a dict with a set block"))
            }
            Self::Assign(name) | Self::AssignBlock(name) => {
                namespace::assign(&rest[0], name, first).map(nothing)
            }
            Self::Refuse(construct) => Err(unsupported(construct)),

            Self::Write(writing) => Transcript::with(|it| writing.write(&mut it.text, operands)).map(nothing),
            Self::WriteCall(shape) => shape.call(rest, |args| write_call(state, first, args)).map(nothing),
            Self::WriteJson(shape) => shape
                .call(rest, |args| Transcript::with(|it| json::write(&mut it.text, first, args)))
                .map(nothing),
            Self::ExpectString => {
                first.as_str().map(|_| first.clone()).ok_or_else(|| py(first).error("is not a string"))
            }
            Self::Open => Ok(Transcript::with(Transcript::open).into()),
            Self::Cut => Transcript::with(|it| it.cut(first.as_usize().unwrap_or(0))),
            Self::EndGeneration(line) => {
                Transcript::with(|it| it.end_generation(first.as_usize().unwrap_or(0), *line)).map(nothing)
            }

            Self::Macro(signature, enclosed) => Macro::create(first, signature, *enclosed),
            Self::StartLoop(plan) => Loop::start(*plan, operands),
            Self::PrepareLoop => {
                as_loop().map_or(Ok(()), |this| this.prepare(state, "nextitem")).map(|()| first.clone())
            }
            Self::CompleteLoop => {
                as_loop().inspect(|this| this.has_completed.store(true, Relaxed));
                Ok(first.clone())
            }
            Self::HasCompletedLoop => {
                Ok(as_loop().is_some_and(|this| this.has_completed.load(Relaxed)).into())
            }
            Self::Accept => {
                loops::accept(state, first);
                Ok(Value::UNDEFINED)
            }
            Self::Replay(step) => step.run(state, first),

            Self::Trace(site) => {
                site.record(first.is_true());
                Ok(first.clone())
            }
            Self::TraceLoop(site) => {
                site.record(lookup::attribute(first, "index")?.is_true());
                Ok(first.clone())
            }
            Self::TraceLine(line) => Transcript::with(|it| it.attribute(*line)).map(nothing),
        }
    }
}

fn call_method(state: &mut State, subject: &Value, name: &str, args: Args) -> Result<Value> {
    let view = py(subject);
    if let Some(method) = methods::find(view, name) {
        return budget::spend(2).and_then(|()| method(subject, args));
    }
    match lookup::attribute(subject, name)? {
        _ if methods::is_mutating(view, name) => Err(failure(format_args!(
            "`{}.{name}` is unsafe: a template cannot change a value",
            view.type_name()
        ))),
        callee if callee.is_undefined() => Err(view.error(&format!("has no attribute '{name}'"))),
        callee => methods::call(state, &callee, args),
    }
}

fn write_call(state: &mut State, callee: &Value, args: Args) -> Result<()> {
    if let Some(callee) = py(callee).downcast::<Macro>() {
        return callee.run(state, args).map(|_| Transcript::with(Transcript::keep));
    }
    let result = methods::call(state, callee, args)?;
    Transcript::with(|it| print::write(&mut it.text, &result))
}

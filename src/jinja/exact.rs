//! A template lowered to run as Transformers runs it.

use std::sync::Arc;

use minijinja::machinery::Instruction;

use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::builtins::Variables;
use super::coverage::Site;
use super::lower::{self, DISPATCH};
use super::program::{Code, Program};
use super::python::{lookup, namespace};
use super::runtime::{Operation, Transcript};
use super::{Context, Output, TemplateError};

pub(super) struct Exact {
    program: Program,
    environment: Environment<'static>,
    pub sites: Vec<Arc<Site>>,
}

impl Exact {
    pub fn compile(prepared: String, is_traced: bool) -> Result<Self, TemplateError> {
        let (mut operations, mut sites) = (Vec::new(), Vec::new());
        let program = Program::try_new(prepared, |source| {
            let lowered = lower::lower(source, is_traced)?;
            (operations, sites) = (lowered.operations, lowered.sites);
            Ok(Code { instructions: lowered.instructions, blocks: Default::default() })
        })?;
        Ok(Self { program, environment: environment(operations), sites })
    }

    pub fn render(&self, context: &Context) -> Result<Output, TemplateError> {
        let variables =
            Value::from_object(Variables { request: context.variables.inner.clone(), now: context.now });
        context.variables.allowance().run(|| {
            let finish = |state: &mut State, _| std::mem::take(Transcript::of(state)).finish();
            let output = self.program.run(&self.environment, variables, finish);
            namespace::unlink();
            output.map_err(|error| self.explain(error))
        })
    }

    /// The one error that the machine raises itself does not say what was being read.
    fn explain(&self, error: Error) -> TemplateError {
        let instructions = &self.program.borrow_dependent().instructions;
        match error.range().and_then(|place| instructions.get(place.start as u32)) {
            Some(Instruction::GetAttr(name)) if error.kind() == ErrorKind::UndefinedError => {
                TemplateError { line: error.line(), ..TemplateError::of(lookup::undefined_parent(name)) }
            }
            _ => TemplateError::of(error),
        }
    }
}

/// An environment with nothing in it but the way to our operations. Our budget stands in for its limits.
fn environment(operations: Vec<Operation>) -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.set_debug(false);
    environment.set_recursion_limit(usize::MAX);
    environment.add_filter(DISPATCH, move |state: &mut State, arguments: &[Value]| {
        let (index, operands) = arguments.split_last().ok_or(ErrorKind::MissingArgument)?;
        index
            .as_usize()
            .and_then(|index| operations.get(index))
            .ok_or(ErrorKind::UnknownFilter)?
            .run(state, operands)
    });
    environment
}

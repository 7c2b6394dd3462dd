//! A template lowered to run as Transformers runs it.

use std::sync::{Arc, OnceLock};

use minijinja::machinery::Instruction;
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::builtins::Variables;
use super::coverage::Site;
use super::lower::{self, DISPATCH, Purpose};
use super::program::{Code, Program, with_deep_stack};
use super::python::{lookup, namespace};
use super::replay::{Accesses, Passes};
use super::runtime::{Operation, Transcript};
use super::{Context, Output, TemplateError};

pub(super) struct Exact {
    program: Program,
    environment: Environment<'static>,
    pub sites: Vec<Arc<Site>>,
    accesses: Arc<Accesses>,
    purpose: Purpose,
    /// The same source lowered for replay, on first use.
    replaying: OnceLock<Option<Box<Self>>>,
}

impl Exact {
    pub fn compile(prepared: String, purpose: Purpose) -> Result<Self, TemplateError> {
        let (mut operations, mut sites, mut accesses) = Default::default();
        let program = Program::try_new(prepared, |source| {
            let lowered = lower::lower(source, purpose)?;
            (operations, sites, accesses) = (lowered.operations, lowered.sites, lowered.accesses.into());
            Ok(Code { instructions: lowered.instructions, blocks: Default::default() })
        })?;
        let environment = environment(operations);
        Ok(Self { program, environment, sites, accesses, purpose, replaying: OnceLock::new() })
    }

    pub fn render(&self, context: &Context) -> Result<Output, TemplateError> {
        let variables = Value::from_object(Variables::of(context));
        context.allowance().run(|| {
            let output = Transcript::record(|| self.program.run(&self.environment, variables).map(drop));
            namespace::unlink();
            output.map_err(|error| self.explain(error))
        })
    }

    /// `None` if the template fails, as only [`render`](Self::render) tells why and where, or is traced.
    pub fn replay(&self, context: &Context, passes: &mut Passes) -> Option<Output> {
        let lower = || Self::compile(self.program.borrow_owner().clone(), Purpose::Replay).ok().map(Box::new);
        let replaying = self
            .replaying
            .get_or_init(|| (self.purpose == Purpose::Plain).then(|| with_deep_stack(lower))?);
        let replaying = replaying.as_ref()?;
        passes.lend(&replaying.accesses, || replaying.render(context).ok())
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

//! MiniJinja as Rust servers wire it: its own parser, code and built-ins, pycompat's methods, a
//! Python-style `tojson`, and generation blocks run as call blocks.

mod guard;
mod json;

use std::panic::{AssertUnwindSafe, catch_unwind};

use minijinja::machinery::{CodeGenerator, parse};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Kwargs;
use minijinja::{Environment, State, Value};

use super::error::{Result, failure, raised, unsupported};
use super::program::{Code, Program, with_deep_stack};
use super::python::{Py, py, strftime};
use super::syntax::{self, GENERATION, Prepared};
use super::{Context, Output, TemplateError};

pub(super) struct Stock {
    program: Program,
    environment: Environment<'static>,
}

fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().unwrap_or_default()
}

impl Stock {
    pub fn prepare(source: &str) -> Result<Prepared, TemplateError> {
        syntax::prepare_stock(source, syntax())
    }

    pub fn compile(prepared: String) -> Result<Self, TemplateError> {
        let program = survive(|| {
            Program::try_new(prepared, |source| {
                guard::check_imports(source, syntax())?;
                let mut generator = CodeGenerator::new("template", source);
                generator.compile_stmt(&parse(source, "template", syntax())?);
                let (mut instructions, mut blocks) = generator.finish();
                blocks.values_mut().chain([&mut instructions]).for_each(guard::protect);
                Ok(Code { instructions, blocks })
            })
        })?;
        Ok(Self { program, environment: environment() })
    }

    pub fn render(&self, context: &Context) -> Result<Output, TemplateError> {
        let allowance = context.allowance();
        let mut environment = self.environment.clone();
        // MiniJinja's fuel buys 64 bytes a unit, and its instructions are slower than our steps.
        environment.set_fuel(Some(allowance.steps / 4));
        let variables = native(context);
        let text =
            allowance.run(|| with_deep_stack(|| survive(|| self.program.run(&environment, variables))))?;
        let spans = Err(TemplateError::of(unsupported("a mask from stock MiniJinja")));
        Ok(Output { text, spans, lines: Vec::new() })
    }
}

/// A server would lose the request to a panic. We lose no more than that.
fn survive<T>(work: impl FnOnce() -> Result<T>) -> Result<T, TemplateError> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(failure("MiniJinja panicked")))
        .map_err(TemplateError::of)
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_debug(false);
    guard::install(&mut environment);
    environment.set_unknown_method_callback(|state, value, name, args| {
        guard::check_method(value, name, args)?;
        minijinja_contrib::pycompat::unknown_method_callback(state, value, name, args)
    });
    environment.add_filter("tojson", json::to_json);
    environment.add_function("raise_exception", |message: String| Err::<Value, _>(raised(message)));
    environment.add_function(GENERATION, |state: &mut State, options: Kwargs| {
        options.get::<Value>("caller")?.call(state, &[])
    });
    environment
}

/// The variables as MiniJinja's own maps and lists, with `strftime_now`.
fn native(&Context { shared, ref own, now }: &Context) -> Value {
    fn convert(value: &Value) -> Value {
        match py(value) {
            Py::List(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
            Py::Dict(dict) => {
                Value::from_pairs(dict.entries().iter().map(|(key, value)| (key.clone(), convert(value))))
            }
            Py::BigInt(digits) => digits.parse().unwrap_or(f64::NAN).into(),
            _ => value.clone(),
        }
    }
    let clock = Value::from_function(move |format: &str| {
        strftime::strftime(format, now.unwrap_or_else(strftime::now)).map(|text| text.into_string())
    });
    let entries = if let Py::Dict(dict) = py(&shared.inner) { dict.entries() } else { &[] };
    let entries = entries.iter().map(|(name, value)| (name.clone(), convert(value)));
    let own = own.iter().map(|(name, value)| ((*name).into(), convert(&value.inner)));
    Value::from_pairs([("strftime_now".into(), clock)].into_iter().chain(entries).chain(own))
}

//! Lowering statements. Each leaves the stack as it found it.

use minijinja::Value;
use minijinja::machinery::Instruction;

use super::assembler::{Assembler, Open};
use super::outside::Block;
use super::scope::Scope;
use super::tree::{Body, Condition, Expression, Form, Function, Statement, Target};
use super::{Purpose, Result, functions};
use crate::jinja::TemplateError;
use crate::jinja::error::{bad_syntax, unsupported};
use crate::jinja::runtime::{Operation, Operator};

impl<'s> Assembler<'s> {
    pub fn body(&mut self, body: &[Statement<'s>]) -> Result<()> {
        let mut outputs = Vec::new();
        for statement in body {
            match statement {
                Statement::Output(output) => outputs.push(output),
                other => {
                    self.outputs(&std::mem::take(&mut outputs))?;
                    self.statement(other)?;
                }
            }
        }
        self.outputs(&outputs)
    }

    fn statement(&mut self, statement: &Statement<'s>) -> Result<()> {
        match statement {
            Statement::Output(output) => self.outputs(&[output]),
            Statement::Call(call) => self.expression(call).map(|()| self.write_verbatim(call)),
            Statement::If(arms, otherwise) => self.under_if(true, |this| this.branches(arms, otherwise)),
            Statement::For(for_loop) => self.for_loop(for_loop),
            Statement::Set(target, value) => self.set(target, value),
            Statement::Capture { target, body, result } => self.capture(target.as_ref(), body, result),
            Statement::With { line, targets, values, body } => {
                // All the values are those of the block around.
                values.iter().try_for_each(|value| self.expression(value))?;
                self.line = *line;
                self.operate(Operation::Apply(Operator::Tuple), values.len());
                self.framed(
                    Scope::of_body(targets.iter().flat_map(Target::names), &self.scopes, body),
                    |this| {
                        this.emit(Instruction::UnpackList(targets.len()));
                        targets.iter().for_each(|target| this.assign(target, Operation::Assign));
                        this.body(body)
                    },
                )
            }
            // It would hide the `loop` that accesses read.
            Statement::Macro("loop", _) if self.purpose == Purpose::Replay => {
                Err(TemplateError::at(self.line, unsupported("replaying beside a macro named `loop`")))
            }
            Statement::Macro(name, function) => self
                .watching(Block::Macro, |this| this.define(Some(name), function))
                .map(|()| self.emit(Instruction::StoreLocal(name))),
            Statement::Generation(block) => self.generation(block),
            Statement::Break(line) => self.leave(*line, true),
            Statement::Continue(line) => self.leave(*line, false),
        }
    }

    fn branches(&mut self, arms: &[(Condition<'s>, Body<'s>)], otherwise: &[Statement<'s>]) -> Result<()> {
        let (mut ends, mut costliest) = (Vec::new(), 0);
        for (position, (condition, body)) in arms.iter().enumerate() {
            let next = self.unless(condition)?;
            costliest = costliest.max(self.measure(|this| this.body(body))?);
            if position + 1 < arms.len() || !otherwise.is_empty() {
                ends.push(self.jump(Instruction::Jump));
            }
            self.land_all(next);
        }
        self.cost += costliest.max(self.measure(|this| this.body(otherwise))?);
        self.land_all(ends);
        Ok(())
    }

    fn set(&mut self, target: &Target<'s>, value: &Expression<'s>) -> Result<()> {
        self.line = value.line;
        // Jinja2 checks each namespace first. Only a call or an earlier target can tell.
        if value.has_call || matches!(target, Target::Tuple(_)) {
            for leaf in target.leaves() {
                if let Target::Attribute(namespace, _) = leaf
                    && !self.is_outside(namespace)
                {
                    self.emit(Instruction::Lookup(namespace));
                    self.perform(Operation::ExpectNamespace, 1);
                }
            }
        }
        self.expression(value)?;
        self.assign(target, Operation::Assign);
        Ok(())
    }

    /// Takes the value off the stack.
    pub fn assign(&mut self, target: &Target<'s>, to_attribute: fn(String) -> Operation) {
        match target {
            Target::Name(name) => self.emit(Instruction::StoreLocal(name)),
            Target::Attribute(namespace, name) if self.assign_outside(namespace, name).is_some() => {
                self.emit(Instruction::DiscardTop);
            }
            Target::Attribute(namespace, name) => {
                self.emit(Instruction::Lookup(namespace));
                self.perform(to_attribute((*name).into()), 2);
                self.cost += 2 + name.len() / 16;
            }
            Target::Tuple(targets) => {
                self.operate(Operation::Unpack(targets.len()), 1);
                self.emit(Instruction::UnpackList(targets.len()));
                targets.iter().for_each(|target| self.assign(target, to_attribute));
            }
        }
    }

    fn capture(
        &mut self,
        target: Option<&Target<'s>>,
        body: &[Statement<'s>],
        result: &Expression<'s>,
    ) -> Result<()> {
        self.framed(Scope::of_body([], &self.scopes, body), |this| {
            this.operate(Operation::Open, 0);
            this.open.push(Open::Capture);
            this.body(body)?;
            this.open.pop();
            this.operate(Operation::Cut, 1);
            this.expect_known_names(result)?;
            this.expression(result)
        })?;
        match target {
            Some(target) => self.assign(target, Operation::AssignBlock),
            None => self.write_verbatim(result),
        }
        Ok(())
    }

    /// Jinja2 overlooks the names in a set block's filter, and fails on one that nothing else mentions.
    fn expect_known_names(&self, filter: &Expression<'s>) -> Result<()> {
        match filter.form {
            Form::Name(name) if !self.scopes.iter().any(|scope| scope.mentioned.contains(name)) => {
                let message = format_args!("Jinja2 cannot resolve '{name}' in the filter of a set block");
                Err(TemplateError::at(filter.line, bad_syntax(message)))
            }
            _ if filter.constant().is_some() => Ok(()),
            _ => filter.form.operands().try_for_each(|operand| self.expect_known_names(operand)),
        }
    }

    /// Transformers runs the block as a macro that takes no arguments. Running it in place is the same.
    fn generation(&mut self, block: &Function<'s>) -> Result<()> {
        let variables: Vec<_> = functions::signature(block)?.variables().collect();
        self.line = block.line;
        self.operate(Operation::Open, 0);
        self.open.push(Open::Function);
        self.framed(Scope::of_body(variables.iter().copied(), &self.scopes, &block.body), |this| {
            for name in variables {
                match name {
                    "kwargs" => drop(this.operate(Operation::Apply(Operator::Dict), 0)),
                    "varargs" => drop(this.operate(Operation::Apply(Operator::Tuple), 0)),
                    _ => this.constant(Value::UNDEFINED),
                }
                this.emit(Instruction::StoreLocal(name));
            }
            this.body(&block.body)
        })?;
        self.open.pop();
        self.perform(Operation::EndGeneration(block.line), 1);
        Ok(())
    }
}

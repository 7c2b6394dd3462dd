//! Lowering expressions. Each leaves its value on the stack.

use minijinja::Value;
use minijinja::machinery::Instruction;

use super::Result;
use super::assembler::Assembler;
use super::tree::{Condition, Expression, Form};
use crate::jinja::TemplateError;
use crate::jinja::error::bad_syntax;
use crate::jinja::python::compare::Comparison;
use crate::jinja::python::{Shape, lookup};
use crate::jinja::runtime::{LOOKS_AHEAD, Operation, Operator};

impl<'s> Assembler<'s> {
    pub fn expression(&mut self, expression: &Expression<'s>) -> Result<()> {
        self.line = expression.line;
        match expression.constant() {
            Some((value, false)) => self.constant(value),
            Some((_, true)) => drop(self.operate(
                Operation::Apply(Operator::Fail("Jinja2 cannot use infinity or NaN as a constant")),
                0,
            )),
            None if self.read_outside(expression).is_some() => {}
            None => self.form(expression)?,
        }
        Ok(())
    }

    /// Leaves the operands on the stack, and the line at that of the expression that takes them.
    pub fn operands<'e>(
        &mut self,
        whole: &Expression,
        operands: impl IntoIterator<Item = &'e Expression<'s>>,
    ) -> Result<usize>
    where
        's: 'e,
    {
        let count =
            operands.into_iter().try_fold(0, |count, operand| self.expression(operand).map(|()| count + 1));
        self.line = whole.line;
        count
    }

    fn form(&mut self, whole: &Expression<'s>) -> Result<()> {
        match &whole.form {
            Form::Literal(value) => self.constant(value),
            Form::Name("self") if !self.scopes.iter().any(|scope| scope.stored.contains("self")) => {
                self.operate(Operation::Refuse("`self`"), 0);
            }
            Form::Name(name) => self.emit(Instruction::Lookup(name)),
            Form::Attribute(parent, name) | Form::Field(parent, name) => {
                self.operands(whole, [&**parent])?;
                self.member(name, matches!(whole.form, Form::Field(..)));
            }
            Form::Apply(operator, operands) => self.apply(whole, operator, operands)?,
            Form::Call(shape, operands) => self.call(whole, shape, operands)?,
            Form::Not(operand) => {
                self.expression(operand)?;
                self.emit(Instruction::Not);
            }
            Form::And(pair) | Form::Or(pair) => {
                self.expression(&pair[0])?;
                let is_and = matches!(whole.form, Form::And(_));
                let settled = self.jump(if is_and {
                    Instruction::JumpIfFalseOrPop
                } else {
                    Instruction::JumpIfTrueOrPop
                });
                self.expression(&pair[1])?;
                self.land(settled);
            }
            Form::Chain(comparisons, operands) => self.chain(whole, comparisons, operands)?,
            Form::Choice(condition, branches) => {
                self.under_if(true, |this| this.choice(condition, branches))?
            }
            Form::Captured => {}
            Form::Caller(function) => self.in_frame(|this| this.define(None, function))?,
        }
        Ok(())
    }

    /// For most names, `a.name` and `a['name']` are the same, and only an object can have them.
    fn member(&mut self, name: &'s str, is_field: bool) {
        let is_special = lookup::is_scalar_attribute(name) || LOOKS_AHEAD.contains(&name);
        if is_field && (is_special || lookup::is_dict_attribute(name)) {
            self.constant(name);
            self.operate(Operation::Apply(Operator::Item), 2);
        } else if is_special {
            self.operate(Operation::Apply(Operator::Attribute(name.into())), 1);
        } else {
            self.emit(Instruction::GetAttr(name));
        }
    }

    fn apply(&mut self, whole: &Expression, operator: &Operator, operands: &[Expression<'s>]) -> Result<()> {
        if let Operator::Filter(_, None, _) | Operator::Test(_, None, _) = operator
            && !self.is_under_if
            && let Err(unknown) = operator.apply(&[])
        {
            return Err(TemplateError::at(whole.line, bad_syntax(unknown.detail().unwrap_or_default())));
        }
        let count = self.operands(whole, operands)?;
        let has_string =
            operands.iter().any(|operand| operand.known.as_ref().and_then(Value::as_str).is_some());
        match operator {
            // With a string on one side, MiniJinja's equality is Python's.
            Operator::Compare(Comparison::Equal) if has_string => self.emit(Instruction::Eq),
            Operator::Compare(Comparison::NotEqual) if has_string => self.emit(Instruction::Ne),
            Operator::Test(name, ..) if count == 1 && matches!(name.as_str(), "defined" | "undefined") => {
                self.emit(Instruction::IsUndefined);
                if name == "defined" {
                    self.emit(Instruction::Not);
                }
            }
            _ => drop(self.operate(Operation::Apply(operator.clone()), count)),
        }
        Ok(())
    }

    fn call(&mut self, whole: &Expression, shape: &Shape, operands: &[Expression<'s>]) -> Result<()> {
        let (callee, arguments) = (&operands[0], &operands[1..]);
        let (operation, first) = match &callee.form {
            // The method can be looked up after the arguments, unless those can raise or change it.
            Form::Attribute(subject, name)
                if callee.known.is_none() && !arguments.iter().any(|argument| argument.has_call) =>
            {
                (Operation::CallMethod((*name).into(), shape.clone()), &**subject)
            }
            _ => (Operation::Call(shape.clone()), callee),
        };
        let count = self.operands(whole, [first].into_iter().chain(arguments))?;
        self.operate(operation, count);
        Ok(())
    }

    fn chain(
        &mut self,
        whole: &Expression,
        comparisons: &[Comparison],
        operands: &[Expression<'s>],
    ) -> Result<()> {
        self.expression(&operands[0])?;
        let mut broken = Vec::new();
        for (comparison, right) in comparisons.iter().zip(&operands[1..]) {
            self.operands(whole, [right])?;
            self.operate(Operation::Link(*comparison), 2);
            self.emit(Instruction::UnpackList(2));
            broken.push(self.jump(Instruction::JumpIfFalseOrPop));
        }
        self.constant(true);
        self.land_all(broken);
        // The last operand lies under the verdict.
        self.emit(Instruction::Swap);
        self.emit(Instruction::DiscardTop);
        Ok(())
    }

    fn choice(&mut self, condition: &Condition<'s>, branches: &[Expression<'s>]) -> Result<()> {
        let otherwise = self.unless(condition)?;
        self.expression(&branches[0])?;
        let end = self.jump(Instruction::Jump);
        self.land_all(otherwise);
        match branches.get(1) {
            Some(branch) => self.expression(branch)?,
            None => self.constant(Value::UNDEFINED),
        }
        self.land(end);
        Ok(())
    }
}

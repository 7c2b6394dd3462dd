//! Lowering conditions. Only their truth matters, so `and`, `or` and `not` become bare jumps.

use minijinja::machinery::Instruction;

use super::Result;
use super::assembler::{Assembler, Jump};
use super::tree::{Condition, Expression, Form};
use crate::jinja::runtime::Operation;

impl<'s> Assembler<'s> {
    /// Goes on if the condition holds, and returns the jumps that are taken if it does not.
    pub fn unless(&mut self, condition: &Condition<'s>) -> Result<Vec<Jump>> {
        let mut jumps = Vec::new();
        if let Some(site) = &condition.site {
            self.expression(&condition.test)?;
            self.operate(Operation::Trace(site.clone()), 1);
            jumps.push(self.jump_if(false));
        } else {
            self.jumps_if(false, &condition.test, &mut jumps)?;
        }
        Ok(jumps)
    }

    fn jumps_if(&mut self, truth: bool, test: &Expression<'s>, jumps: &mut Vec<Jump>) -> Result<()> {
        match &test.form {
            Form::Not(operand) if test.known.is_none() => self.jumps_if(!truth, operand, jumps),
            Form::And(pair) | Form::Or(pair) if test.known.is_none() => {
                let (settling, mut past) = (matches!(test.form, Form::Or(_)), Vec::new());
                self.jumps_if(settling, &pair[0], if settling == truth { jumps } else { &mut past })?;
                self.jumps_if(truth, &pair[1], jumps)?;
                self.land_all(past);
                Ok(())
            }
            _ => self.expression(test).map(|()| jumps.push(self.jump_if(truth))),
        }
    }

    /// Takes a value off the stack, and jumps if it has this truth.
    pub fn jump_if(&mut self, truth: bool) -> Jump {
        let if_false = self.jump(Instruction::JumpIfFalse);
        if !truth {
            return if_false;
        }
        let if_true = self.jump(Instruction::Jump);
        self.land(if_false);
        if_true
    }
}

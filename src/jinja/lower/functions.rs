//! Lowering the code that runs as one of MiniJinja's macros: macros, the bodies of call blocks, the
//! tests of loops and recursive loops.
//!
//! MiniJinja's own analysis misses some of the variables that a closure needs, so we name them.

use std::sync::Arc;

use minijinja::Value;
use minijinja::machinery::Instruction;

use super::Result;
use super::assembler::{Assembler, Open};
use super::scope::{Place, Scope, reads_implicitly};
use super::tree::Function;
use crate::jinja::TemplateError;
use crate::jinja::error::bad_syntax;
use crate::jinja::runtime::{Operation, Signature};

impl<'s> Assembler<'s> {
    /// Leaves a macro on the stack. With no name, it is the body of a call block.
    pub fn define(&mut self, name: Option<&str>, function: &Function<'s>) -> Result<()> {
        let signature = Signature {
            name: name.map(Into::into),
            is_inner: name.is_none() || self.scopes.len() > 1,
            ..signature(function)?
        };
        let variables: Vec<_> = function.parameters.iter().copied().chain(signature.variables()).collect();
        let scope = Scope::new(variables.iter().copied(), &self.scopes, |walk| {
            function.defaults.iter().for_each(|default| walk.expression(default, Place::Direct));
            walk.body(&function.body, Place::Direct);
        });
        self.line = function.line;
        let free = scope.read.iter().copied().filter(|name| !variables.contains(name)).collect();
        self.closure(signature, free, |this| {
            this.scoped(scope, |this| {
                variables.iter().rev().for_each(|name| this.emit(Instruction::StoreLocal(name)));
                let defaulted = &function.parameters[function.parameters.len() - function.defaults.len()..];
                for (name, default) in defaulted.iter().zip(&function.defaults) {
                    let given = this.jump(Instruction::JumpIfFalse);
                    this.expression(default)?;
                    this.emit(Instruction::StoreLocal(name));
                    this.land(given);
                }
                this.body(&function.body)
            })
        })
    }

    /// Leaves a macro on the stack whose body finds its arguments there, and can read the `free` names.
    pub fn closure(
        &mut self,
        mut signature: Signature,
        mut free: Vec<&'s str>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (line, past) = (self.line, self.jump(Instruction::Jump));
        let start = self.here();
        self.open.push(Open::Function);
        signature.cost = self.measure(write)?;
        self.open.pop();
        self.emit(Instruction::Return);
        self.land(past);

        self.line = line;
        // The request's variables are in reach anyway.
        free.retain(|name| self.scopes.iter().any(|scope| scope.stored.contains(name)));
        free.iter().for_each(|name| self.emit(Instruction::Enclose(name)));
        self.emit(Instruction::GetClosure);
        let arguments = signature.defaults + signature.parameters.len() + signature.variables().count();
        self.constant(vec![Value::from(""); arguments]);
        self.emit(Instruction::BuildMacro("", start, 0));
        self.cost += 12 + arguments;
        self.operate(Operation::Macro(Arc::new(signature), free.len()), 1);
        Ok(())
    }
}

pub(super) fn signature(function: &Function) -> Result<Signature> {
    let Function { parameters, defaults, body, .. } = function;
    let takes = |name| !parameters.contains(&name) && reads_implicitly(body, name);
    let reads_caller = reads_implicitly(body, "caller");
    if reads_caller && parameters[..parameters.len() - defaults.len()].contains(&"caller") {
        return Err(TemplateError::at(
            function.line,
            bad_syntax("a parameter named `caller` needs a default"),
        ));
    }
    Ok(Signature {
        parameters: parameters.iter().map(|&name| name.into()).collect(),
        defaults: defaults.len(),
        reads_caller,
        takes_kwargs: takes("kwargs"),
        takes_varargs: takes("varargs"),
        ..Signature::default()
    })
}

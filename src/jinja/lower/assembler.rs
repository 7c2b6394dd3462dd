//! Writing instructions: jumps, operations, lines and what they cost.

use minijinja::Value;
use minijinja::machinery::{Instruction, Instructions, Span};

use super::outside::Watch;
use super::scope::Scope;
use super::tree::Statement;
use super::{Purpose, Result};
use crate::jinja::runtime::Operation;
use crate::jinja::syntax::Line;

/// The one filter that lowered code applies. Its last argument is the index of an [`Operation`].
/// The machine looks it up by name, and with AVX-512 an empty name is slow to compare.
pub(crate) const DISPATCH: &str = "_";

pub(super) struct Assembler<'s> {
    pub instructions: Instructions<'s>,
    pub operations: Vec<Operation>,
    pub purpose: Purpose,
    pub watch: Watch<'s>,
    pub line: Line,
    /// The steps on the longest path so far through the loop body or macro being written.
    pub cost: usize,
    pub scopes: Vec<Scope<'s>>,
    /// What `break` and `continue` would have to close, innermost last.
    pub open: Vec<Open>,
    /// Under an `if`, Jinja2 lets an unknown filter or test be until it is reached.
    pub is_under_if: bool,
    next: u32,
}

pub(super) enum Open {
    Frame,
    /// Its start is on the stack.
    Capture,
    Loop {
        head: u32,
        breaks: Vec<Jump>,
    },
    /// Nothing can jump out of it.
    Function,
}

/// A jump that has no target yet.
#[must_use]
pub(super) struct Jump(u32, fn(u32) -> Instruction<'static>);

impl<'s> Assembler<'s> {
    pub fn new(source: &'s str, purpose: Purpose) -> Self {
        Self {
            instructions: Instructions::new("template", source),
            operations: Vec::new(),
            purpose,
            watch: Watch::default(),
            line: 1,
            cost: 0,
            scopes: Vec::new(),
            open: Vec::new(),
            is_under_if: false,
            next: 0,
        }
    }

    pub fn template(&mut self, body: &[Statement<'s>]) -> Result<()> {
        self.scoped(Scope::of_body([], &[], body), |this| this.body(body))
    }

    pub fn here(&self) -> u32 {
        self.next
    }

    pub fn emit(&mut self, instruction: Instruction<'s>) {
        match instruction {
            Instruction::StoreLocal(name) => self.watch.note_assignment(name),
            Instruction::Lookup(name) => self.watch.note_lookup(name),
            _ => {}
        }
        self.cost += match &instruction {
            Instruction::Lookup(name) | Instruction::Enclose(name) => {
                1 + self.scopes.len() * (1 + name.len() / 64) / 2
            }
            Instruction::StoreLocal(name) | Instruction::GetAttr(name) => 2 + name.len() / 16,
            Instruction::LoadConst(value) => 1 + value.as_str().map_or(0, |text| text.len() / 64),
            _ => 1,
        };
        // An error carries its span, so the offset lets it lead back to the instruction.
        let (line, place) = (self.line, self.next);
        let span = Span {
            start_line: line,
            end_line: line,
            start_offset: place,
            end_offset: place,
            ..Span::default()
        };
        self.next = self.instructions.add_with_span(instruction, span) + 1;
    }

    pub fn constant(&mut self, value: impl Into<Value>) {
        self.emit(Instruction::LoadConst(value.into()));
    }

    /// Replaces the operands on the stack with the operation's result, and returns its index.
    pub fn operate(&mut self, operation: Operation, operands: usize) -> usize {
        self.constant(self.operations.len());
        self.operations.push(operation);
        let count = u16::try_from(operands + 1).ok();
        if count.is_none() {
            self.constant(operands + 1);
        }
        self.emit(Instruction::ApplyFilter(DISPATCH, count, 0));
        self.cost += 1;
        self.operations.len() - 1
    }

    /// The same, for an operation whose result is of no use.
    pub fn perform(&mut self, operation: Operation, operands: usize) {
        self.operate(operation, operands);
        self.emit(Instruction::DiscardTop);
    }

    pub fn jump(&mut self, kind: fn(u32) -> Instruction<'static>) -> Jump {
        self.emit(kind(0));
        Jump(self.next - 1, kind)
    }

    /// Makes the jump lead to the next instruction.
    pub fn land(&mut self, Jump(place, kind): Jump) {
        if let Some(instruction) = self.instructions.get_mut(place) {
            *instruction = kind(self.next);
        }
    }

    pub fn land_all(&mut self, jumps: Vec<Jump>) {
        jumps.into_iter().for_each(|jump| self.land(jump));
    }

    /// Writes code that may not run, and so is paid for apart from the code around it. Returns its cost.
    pub fn measure(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<usize> {
        let outer = std::mem::take(&mut self.cost);
        self.forgetting_assignments(write)?;
        Ok(std::mem::replace(&mut self.cost, outer))
    }

    pub fn under_if<T>(&mut self, is_under_if: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_under_if, is_under_if);
        let result = write(self);
        self.is_under_if = outer;
        result
    }

    /// Writes a block whose variables go into the frame that is on top.
    pub fn scoped(&mut self, scope: Scope<'s>, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.forgetting_assignments(|this| {
            for name in &scope.hidden {
                this.constant(Value::UNDEFINED);
                this.emit(Instruction::StoreLocal(name));
            }
            this.scopes.push(scope);
            this.under_if(false, write)?;
            this.scopes.pop();
            Ok(())
        })
    }

    /// Writes a block, in a frame of its own if it has any variable.
    pub fn framed(&mut self, scope: Scope<'s>, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if scope.stored.is_empty() {
            self.scoped(scope, write)
        } else {
            self.in_frame(|this| this.scoped(scope, write))
        }
    }

    pub fn in_frame(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.emit(Instruction::PushWith);
        self.open.push(Open::Frame);
        write(self)?;
        self.open.pop();
        self.emit(Instruction::PopFrame);
        Ok(())
    }
}

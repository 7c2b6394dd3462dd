//! Lowering `for`, `break` and `continue`. The loop object stays on the stack while its loop runs.

use minijinja::machinery::Instruction;

use super::Result;
use super::assembler::{Assembler, Open};
use super::outside::Block;
use super::scope::{Place, Scope, reads_implicitly};
use super::tree::{Condition, For, Statement, Target};
use crate::jinja::TemplateError;
use crate::jinja::error::bad_syntax;
use crate::jinja::python::Shape;
use crate::jinja::replay::Step;
use crate::jinja::runtime::{LoopPlan, Operation, Operator, Signature};
use crate::jinja::syntax::Line;

impl<'s> Assembler<'s> {
    pub fn for_loop(&mut self, for_loop: &For<'s>) -> Result<()> {
        if !for_loop.is_recursive {
            self.expression(&for_loop.items)?;
            return match self.replayed_loop(for_loop) {
                Some(number) => self.replayed_passes(for_loop, number),
                None => self.passes(for_loop),
            };
        }
        let inside = Scope::new([], &[], |walk| {
            walk.body(&for_loop.body, Place::Direct);
            walk.body(&for_loop.otherwise, Place::Direct);
            for_loop.test.iter().for_each(|condition| walk.expression(&condition.test, Place::Direct));
        });
        self.line = for_loop.line;
        self.hidden_macro(3, &inside, |this| this.passes(for_loop))?;
        // Calls the macro with the items, the depth and itself.
        self.emit(Instruction::DupTop);
        self.expression(&for_loop.items)?;
        self.emit(Instruction::Swap);
        self.constant(0);
        self.emit(Instruction::Swap);
        self.perform(Operation::WriteCall(Shape::default()), 4);
        Ok(())
    }

    /// Leaves a macro on the stack that the template cannot name.
    fn hidden_macro(
        &mut self,
        arguments: usize,
        inside: &Scope<'s>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let signature =
            Signature { parameters: vec![String::new(); arguments], is_inner: true, ..Signature::default() };
        self.in_frame(|this| this.closure(signature, inside.read.iter().copied().collect(), write))
    }

    /// Runs the loop over the operands of [`Operation::StartLoop`], of which the test is still to come.
    fn passes(&mut self, for_loop: &For<'s>) -> Result<()> {
        let For { line, target, test, is_recursive, body, otherwise, site, .. } = for_loop;
        if let Some(test) = test {
            self.test(target, test)?;
        }
        let is_visible = *is_recursive || reads_implicitly(body, "loop");
        let mut plan =
            LoopPlan { has_test: test.is_some(), is_recursive: *is_recursive, is_visible, cost: 0 };
        self.line = *line;
        let start = self.operate(
            Operation::StartLoop(plan),
            1 + 2 * usize::from(*is_recursive) + usize::from(plan.has_test),
        );
        self.emit(Instruction::DupTop);
        self.emit(Instruction::PushLoop(0));
        plan.cost = self.measure(|this| this.pass(for_loop, plan))?;
        self.operations[start] = Operation::StartLoop(plan);
        self.emit(Instruction::PopLoopFrame);

        if let Some(site) = site {
            self.operate(Operation::TraceLoop(site.clone()), 1);
        }
        if otherwise.is_empty() {
            self.emit(Instruction::DiscardTop);
            return Ok(());
        }
        self.operate(Operation::HasCompletedLoop, 1);
        let end = self.jump_if(true);
        self.framed(Scope::of_body([], &self.scopes, otherwise), |this| this.body(otherwise))?;
        self.land(end);
        Ok(())
    }

    fn pass(&mut self, for_loop: &For<'s>, plan: LoopPlan) -> Result<()> {
        let head = self.here();
        if plan.has_test {
            self.operate(Operation::PrepareLoop, 1);
        }
        let exhausted = self.jump(Instruction::Iterate);
        self.open.push(Open::Loop { head, breaks: vec![exhausted] });
        let parameters = for_loop.target.names().chain(plan.is_visible.then_some("loop"));
        let scope = Scope::of_body(parameters, &self.scopes, &for_loop.body);
        let write = |this: &mut Self| {
            this.assign(&for_loop.target, Operation::Assign);
            if plan.is_visible {
                this.emit(Instruction::DupTop);
                this.emit(Instruction::StoreLocal("loop"));
            }
            this.body(&for_loop.body)
        };
        // MiniJinja empties the loop's frame for each pass, but not the closure of a macro in it.
        if defines_macro(&for_loop.body) { self.framed(scope, write) } else { self.scoped(scope, write) }?;
        if !for_loop.otherwise.is_empty() {
            self.operate(Operation::CompleteLoop, 1);
        }
        self.close_loop();
        Ok(())
    }

    /// Goes back to the head of the innermost loop. Its `break`s lead to what comes next.
    fn close_loop(&mut self) {
        if let Some(Open::Loop { head, breaks }) = self.open.pop() {
            self.emit(Instruction::Jump(head));
            self.land_all(breaks);
        }
    }

    /// Runs a loop whose passes may be skipped. Each has a frame of its own, so that between them only
    /// the top level's variables are in sight. `loop` is not among its own: it is read as an access.
    fn replayed_passes(&mut self, for_loop: &For<'s>, number: usize) -> Result<()> {
        let mut plan =
            LoopPlan { is_visible: reads_implicitly(&for_loop.body, "loop"), ..LoopPlan::default() };
        self.line = for_loop.line;
        let start = self.operate(Operation::Replay(Step::Enter(number, plan)), 1);
        self.emit(Instruction::DiscardTop);
        let head = self.here();
        let parameters = for_loop.target.names().chain(plan.is_visible.then_some("loop"));
        let scope = Scope::of_body(parameters, &self.scopes, &for_loop.body);
        let pass = |this: &mut Self| {
            this.operate(Operation::Replay(Step::Next), 0);
            this.emit(Instruction::DupTop);
            this.emit(Instruction::IsUndefined);
            let exhausted = this.jump_if(true);
            this.open.push(Open::Loop { head, breaks: Vec::new() });
            this.framed(scope, |this| {
                this.assign(&for_loop.target, Operation::Assign);
                this.body(&for_loop.body)
            })?;
            this.close_loop();
            this.operate(Operation::Replay(Step::Break), 0);
            this.land(exhausted);
            this.emit(Instruction::DiscardTop);
            Ok(())
        };
        plan.cost = self.measure(|this| this.watching(Block::Loop(number), pass))?;
        self.operations[start] = Operation::Replay(Step::Enter(number, plan));
        Ok(())
    }

    /// The test of `for … if`. It passes on the target, so a tuple is packed again.
    fn test(&mut self, target: &Target<'s>, condition: &Condition<'s>) -> Result<()> {
        let scope = |outer: &[_]| {
            Scope::new(target.names(), outer, |walk| walk.expression(&condition.test, Place::Direct))
        };
        self.hidden_macro(1, &scope(&[]), |this| {
            this.scoped(scope(&this.scopes), |this| {
                this.assign(target, Operation::Assign);
                let rejected = this.unless(condition)?;
                this.pack(target);
                this.perform(Operation::Accept, 1);
                this.land_all(rejected);
                Ok(())
            })
        })
    }

    fn pack(&mut self, target: &Target<'s>) {
        match target {
            Target::Name(name) | Target::Attribute(name, _) => self.emit(Instruction::Lookup(name)),
            Target::Tuple(targets) => {
                targets.iter().for_each(|target| self.pack(target));
                self.operate(Operation::Apply(Operator::Tuple), targets.len());
            }
        }
    }

    /// `break` or `continue`. The blocks that it leaves are closed, and their text is dropped.
    pub fn leave(&mut self, line: Line, is_break: bool) -> Result<()> {
        for position in (0..self.open.len()).rev() {
            match self.open[position] {
                Open::Frame => self.emit(Instruction::PopFrame),
                Open::Capture => self.perform(Operation::Cut, 1),
                Open::Function => break,
                Open::Loop { head, .. } if !is_break => {
                    self.emit(Instruction::Jump(head));
                    return Ok(());
                }
                Open::Loop { .. } => {
                    let jump = self.jump(Instruction::Jump);
                    if let Open::Loop { breaks, .. } = &mut self.open[position] {
                        breaks.push(jump);
                    }
                    return Ok(());
                }
            }
        }
        Err(TemplateError::at(line, bad_syntax("`break` and `continue` must be inside a loop")))
    }
}

fn defines_macro(body: &[Statement]) -> bool {
    body.iter().any(|statement| match statement {
        Statement::If(arms, otherwise) => {
            arms.iter().any(|(_, body)| defines_macro(body)) || defines_macro(otherwise)
        }
        other => matches!(other, Statement::Macro(..)),
    })
}

//! Lowering for [replay](crate::jinja::replay): what a top-level loop or macro takes from outside
//! itself becomes an [`Access`].

use std::collections::{BTreeSet, HashMap};

use super::Purpose;
use super::assembler::Assembler;
use super::tree::{Expression, For, Form};
use crate::jinja::python::Shape;
use crate::jinja::python::arithmetic::Arithmetic;
use crate::jinja::python::compare::Comparison;
use crate::jinja::replay::{Access, Accesses, Reading, Step};
use crate::jinja::runtime::{Operation, Operator};

/// How far back to look for a variable's assignment. One that is missed only counts as shadowed.
const RECENT_ASSIGNMENTS: usize = 256;

#[derive(Default)]
pub(super) struct Watch<'s> {
    /// What is being written, if a pass can run it.
    inside: Option<Block>,
    /// The variables of that block which are surely set by now.
    assigned: Vec<&'s str>,
    accesses: Accesses,
    /// The number of each variable's steady reading.
    numbers: HashMap<&'s str, usize>,
    shadowed: BTreeSet<(Block, &'s str)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Block {
    /// With its number.
    Loop(usize),
    Macro,
}

impl<'s> Watch<'s> {
    pub fn finish(mut self) -> Accesses {
        for (block, name) in std::mem::take(&mut self.shadowed) {
            let variable = self.variable(name);
            match block {
                Block::Loop(number) => self.accesses.shadowed[number].push(variable),
                Block::Macro => self.accesses.shadowed_in_macros.push(variable),
            }
        }
        self.accesses
    }

    pub fn note_assignment(&mut self, name: &'s str) {
        self.assigned.extend(self.inside.map(|_| name));
    }

    /// Hears of a variable that the machine looks up, as some block around may have set it.
    pub fn note_lookup(&mut self, name: &'s str) {
        let is_set = || self.assigned.iter().rev().take(RECENT_ASSIGNMENTS).any(|set| *set == name);
        self.shadowed.extend(self.inside.filter(|_| !is_set()).map(|block| (block, name)));
    }

    fn variable(&mut self, name: &'s str) -> Reading {
        let number = self.numbers.get(name).copied().unwrap_or_else(|| self.next_steady());
        self.numbers.insert(name, number);
        Reading::Steady(number, Reading::Variable(name.into()).into())
    }

    fn next_steady(&mut self) -> usize {
        self.accesses.steady += 1;
        self.accesses.steady - 1
    }
}

impl<'s> Assembler<'s> {
    /// Numbers the loop that is about to be written, if its passes are to be replayed.
    pub fn replayed_loop(&mut self, for_loop: &For) -> Option<usize> {
        let is_plain = for_loop.test.is_none() && for_loop.otherwise.is_empty() && !for_loop.is_recursive;
        (self.can_watch() && is_plain).then(|| {
            self.watch.accesses.shadowed.push(Vec::new());
            self.watch.accesses.shadowed.len() - 1
        })
    }

    fn can_watch(&self) -> bool {
        self.purpose == Purpose::Replay && self.scopes.len() == 1 && self.open.is_empty()
    }

    /// Writes a loop or a macro, and its accesses if it stands at the top level.
    pub fn watching<T>(&mut self, block: Block, write: impl FnOnce(&mut Self) -> T) -> T {
        if !self.can_watch() {
            return write(self);
        }
        self.watch.inside = Some(block);
        let result = write(self);
        self.watch.inside = None;
        result
    }

    /// Writes code whose assignments the code after it cannot count on.
    pub fn forgetting_assignments<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.watch.assigned.len();
        let result = write(self);
        self.watch.assigned.truncate(count);
        result
    }

    /// Writes the expression as a read, if it is one.
    pub fn read_outside(&mut self, expression: &Expression<'s>) -> Option<()> {
        self.watch.inside?;
        let read = Access::Read(self.reading(expression)?);
        self.access(read, 0);
        Some(())
    }

    /// Whether the variable is one of the top level, seen from a block whose accesses are written.
    pub fn is_outside(&mut self, name: &'s str) -> bool {
        self.watch.inside.is_some() && self.outside_variable(name).is_some()
    }

    /// Writes the assignment of the value on the stack, if the namespace is outside. It leaves a value.
    pub fn assign_outside(&mut self, namespace: &'s str, name: &str) -> Option<()> {
        self.watch.inside?;
        let assignment = Access::Assign(self.outside_variable(namespace)?, name.into());
        self.access(assignment, 1);
        Some(())
    }

    fn access(&mut self, access: Access, operands: usize) {
        self.operate(Operation::Replay(Step::Access(self.watch.accesses.list.len())), operands);
        self.watch.accesses.list.push(access);
    }

    fn outside_variable(&mut self, name: &'s str) -> Option<Reading> {
        match self.scopes.iter().rposition(|scope| scope.stored.contains(name)) {
            None | Some(0) if name != "self" => Some(self.watch.variable(name)),
            Some(1) if name == "loop" && self.watch.inside != Some(Block::Macro) => Some(Reading::Loop),
            _ => None,
        }
    }

    fn reading(&mut self, expression: &Expression<'s>) -> Option<Reading> {
        if let Some((value, has_non_finite)) = expression.constant() {
            return (!has_non_finite).then(|| Reading::Constant(value.clone()));
        }
        Some(match &expression.form {
            Form::Name(name) => self.outside_variable(name)?,
            Form::Attribute(parent, name) => Reading::Attribute(self.reading(parent)?.into(), (*name).into()),
            Form::Field(parent, name) => Reading::Binary(
                Operator::Item,
                [self.reading(parent)?, Reading::Constant((*name).into())].into(),
            ),
            Form::Apply(operator, operands) if has_no_effect(operator) => self.applied(operator, operands)?,
            _ => return None,
        })
    }

    fn applied(&mut self, operator: &Operator, operands: &[Expression<'s>]) -> Option<Reading> {
        let operands: Vec<_> = operands.iter().map(|operand| self.reading(operand)).collect::<Option<_>>()?;
        // These never look into a namespace. They make up `messages | length - 1`.
        let is_steady = matches!(operator, Operator::Filter(..) | Operator::Arithmetic(Arithmetic::Subtract))
            && operands.iter().all(|operand| matches!(operand, Reading::Constant(_) | Reading::Steady(..)));
        let reading = match <[_; 1]>::try_from(operands) {
            Ok([only]) => Reading::Unary(operator.clone(), only.into()),
            Err(more) => Reading::Binary(operator.clone(), more.try_into().ok()?),
        };
        Some(if is_steady { Reading::Steady(self.watch.next_steady(), reading.into()) } else { reading })
    }
}

/// Any other may iterate over a generator, which uses it up.
fn has_no_effect(operator: &Operator) -> bool {
    let is_plain = |shape: &Shape| !shape.star && !shape.double_star;
    match operator {
        Operator::Item | Operator::Negate | Operator::Arithmetic(_) | Operator::Sum => true,
        Operator::Compare(comparison) => !matches!(comparison, Comparison::In | Comparison::NotIn),
        Operator::Filter(name, _, shape) => matches!(name.as_str(), "length" | "count") && is_plain(shape),
        Operator::Test(name, _, shape) => name != "in" && is_plain(shape),
        _ => false,
    }
}

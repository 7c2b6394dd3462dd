//! Lowering for [replay](crate::jinja::replay): what a top-level loop or macro takes from outside
//! itself becomes an [`Access`].

use std::collections::{BTreeSet, HashMap};

use super::Purpose;
use super::assembler::Assembler;
use super::tree::{Expression, For, Form};
use crate::jinja::python::Shape;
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
    list: Vec<Access>,
    places: HashMap<&'s str, usize>,
    names: Vec<String>,
    shadowed: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Block {
    Loop,
    Macro,
}

impl<'s> Watch<'s> {
    pub fn finish(self) -> Accesses {
        Accesses { list: self.list, names: self.names, shadowed: self.shadowed.into_iter().collect() }
    }

    pub fn note_assignment(&mut self, name: &'s str) {
        self.assigned.extend(self.inside.map(|_| name));
    }

    /// Hears of a variable that the machine looks up, as some block around may have set it.
    pub fn note_lookup(&mut self, name: &'s str) {
        if self.inside.is_some()
            && !self.assigned.iter().rev().take(RECENT_ASSIGNMENTS).any(|set| *set == name)
        {
            let place = self.place(name);
            self.shadowed.insert(place);
        }
    }

    fn place(&mut self, name: &'s str) -> usize {
        *self.places.entry(name).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }
}

impl<'s> Assembler<'s> {
    /// Whether this loop, which is about to be written, gets its passes replayed.
    pub fn replays(&self, for_loop: &For) -> bool {
        let is_plain = for_loop.test.is_none() && for_loop.otherwise.is_empty() && !for_loop.is_recursive;
        self.can_watch() && is_plain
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
        self.operate(Operation::Replay(Step::Access(self.watch.list.len())), operands);
        self.watch.list.push(access);
    }

    fn outside_variable(&mut self, name: &'s str) -> Option<Reading> {
        match self.scopes.iter().rposition(|scope| scope.stored.contains(name)) {
            None | Some(0) if name != "self" => Some(Reading::Variable(self.watch.place(name))),
            Some(1) if name == "loop" && self.watch.inside == Some(Block::Loop) => Some(Reading::Loop),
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
            Form::Apply(operator, operands) if has_no_effect(operator) => match &operands[..] {
                [only] => Reading::Unary(operator.clone(), self.reading(only)?.into()),
                [left, right] => {
                    Reading::Binary(operator.clone(), [self.reading(left)?, self.reading(right)?].into())
                }
                _ => return None,
            },
            _ => return None,
        })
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

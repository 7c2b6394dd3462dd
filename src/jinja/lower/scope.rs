//! Which block a name belongs to.
//!
//! Every block but `if` has its own variables, and sees those of the blocks around it. Jinja2 settles
//! this while compiling, so a name that a block sets before reading it hides the request's variable
//! from the very start of that block.

use std::collections::BTreeSet;

use super::tree::{Expression, Form, Function, Statement, Target};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    /// The name appears as a target. It comes before the value in the source, and [`Use::Store`] after it.
    Declare,
    Store,
}

/// Where a name is, seen from the block being walked.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Place {
    Direct,
    UnderIf,
    InnerBlock,
}

/// Calls `visit` for each name, in the order in which Jinja2 meets them.
pub(super) struct Walk<'v, 's>(pub &'v mut dyn FnMut(&'s str, Use, Place));

impl<'s> Walk<'_, 's> {
    pub fn body(&mut self, body: &[Statement<'s>], place: Place) {
        body.iter().for_each(|statement| self.statement(statement, place));
    }

    fn statement(&mut self, statement: &Statement<'s>, place: Place) {
        let inner = Place::InnerBlock;
        match statement {
            Statement::Output(expression) | Statement::Call(expression) => self.expression(expression, place),
            Statement::If(arms, otherwise) => {
                let under_if = if place == Place::Direct { Place::UnderIf } else { place };
                for (condition, body) in arms {
                    self.expression(&condition.test, place);
                    self.body(body, under_if);
                }
                self.body(otherwise, under_if);
            }
            Statement::For(for_loop) => {
                self.target(&for_loop.target, Use::Declare, inner);
                self.expression(&for_loop.items, place);
                self.body(&for_loop.body, inner);
                self.body(&for_loop.otherwise, inner);
                for_loop.test.iter().for_each(|condition| self.expression(&condition.test, inner));
            }
            Statement::Set(target, value) => {
                self.target(target, Use::Declare, place);
                self.expression(value, place);
                self.target(target, Use::Store, place);
            }
            Statement::Capture { target: Some(target), body, result } => {
                self.target(target, Use::Declare, place);
                self.expression(result, inner);
                self.body(body, inner);
                self.target(target, Use::Store, place);
            }
            Statement::Capture { target: None, body, result } => {
                self.body(body, inner);
                self.expression(result, place);
            }
            Statement::With { targets, values, body, .. } => {
                targets.iter().for_each(|target| self.target(target, Use::Declare, inner));
                values.iter().for_each(|value| self.expression(value, place));
                self.body(body, inner);
            }
            Statement::Macro(name, function) => {
                self.function(function);
                (self.0)(name, Use::Store, place);
            }
            Statement::Generation(function) => self.function(function),
            Statement::Break(_) | Statement::Continue(_) => {}
        }
    }

    fn function(&mut self, function: &Function<'s>) {
        function.parameters.iter().for_each(|name| (self.0)(name, Use::Declare, Place::InnerBlock));
        function.defaults.iter().for_each(|default| self.expression(default, Place::InnerBlock));
        self.body(&function.body, Place::InnerBlock);
    }

    fn target(&mut self, target: &Target<'s>, role: Use, place: Place) {
        match target {
            Target::Name(name) => (self.0)(name, role, place),
            Target::Attribute(namespace, _) if role == Use::Store => (self.0)(namespace, Use::Read, place),
            Target::Attribute(..) => {}
            Target::Tuple(targets) => targets.iter().for_each(|target| self.target(target, role, place)),
        }
    }

    pub fn expression(&mut self, expression: &Expression<'s>, place: Place) {
        match &expression.form {
            Form::Name(name) => (self.0)(name, Use::Read, place),
            Form::Caller(function) => self.function(function),
            form => form.operands().for_each(|operand| self.expression(operand, place)),
        }
    }
}

/// Whether a body reads `loop`, `caller` or the like before anything in it declares that name.
pub(super) fn reads_implicitly(body: &[Statement], wanted: &str) -> bool {
    let mut first = None;
    let mut visit =
        |name: &str, role, _| first = first.or((name == wanted && role != Use::Store).then_some(role));
    Walk(&mut visit).body(body, Place::Direct);
    first == Some(Use::Read)
}

#[derive(Default)]
pub(super) struct Scope<'s> {
    /// The names that the block itself reads or sets.
    pub mentioned: BTreeSet<&'s str>,
    pub stored: BTreeSet<&'s str>,
    /// The names that it or a block inside it reads.
    pub read: BTreeSet<&'s str>,
    /// The names that must start undefined, because an inner block reads them before they are set.
    pub hidden: Vec<&'s str>,
}

impl<'s> Scope<'s> {
    pub fn new(
        parameters: impl IntoIterator<Item = &'s str>,
        outer: &[Self],
        contents: impl FnOnce(&mut Walk<'_, 's>),
    ) -> Self {
        let stored: BTreeSet<_> = parameters.into_iter().collect();
        let mut scope = Self { mentioned: stored.clone(), stored, ..Self::default() };
        contents(&mut Walk(&mut |name, role, place| {
            let is_first = role != Use::Declare && place != Place::InnerBlock && scope.mentioned.insert(name);
            if role == Use::Read {
                scope.read.insert(name);
            } else if role == Use::Store && place != Place::InnerBlock {
                scope.stored.insert(name);
                let is_fresh = is_first
                    && place == Place::Direct
                    && !outer.iter().any(|outer| outer.mentioned.contains(name));
                scope.hidden.extend((is_fresh && scope.read.contains(name)).then_some(name));
            }
        }));
        scope
    }

    pub fn of_body(
        parameters: impl IntoIterator<Item = &'s str>,
        outer: &[Self],
        body: &[Statement<'s>],
    ) -> Self {
        Self::new(parameters, outer, |walk| walk.body(body, Place::Direct))
    }
}

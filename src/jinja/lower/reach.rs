//! What a template can do on some request: which outcomes its branches can have, and which of the
//! request's variables it can read.
//!
//! It follows constants through assignments, knows the variables that every request has, and stops at
//! `break`, `continue` and `raise_exception`. Whatever it cannot rule out counts as possible.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::Value;

use super::fold;
use super::scope::{Place, Scope, Use, Walk};
use super::tree::{Body, Condition, Expression, For, Form, Function, Statement, Target};
use crate::jinja::builtins::GLOBALS;
use crate::jinja::python::{Py, compare, iteration, py};
use crate::jinja::runtime::Operator;

/// Marks the possible outcomes of each site, and returns the variables.
pub(super) fn explore<'s>(body: &[Statement<'s>]) -> BTreeSet<&'s str> {
    let mut explorer = Explorer::default();
    let mut note = |name, role, _| {
        let names = if role == Use::Read { &mut explorer.read } else { &mut explorer.assigned };
        names.insert(name);
    };
    Walk(&mut note).body(body, Place::Direct);
    explorer.top_level = Scope::of_body([], &[], body).stored;
    explorer.layer([], |explorer| explorer.body(body));
    explorer.free
}

/// What is known of a variable that the template has surely set.
#[derive(Clone)]
enum Fact {
    Value(Value),
    Defined,
    Set,
    /// Set on only some of the paths to here.
    Perhaps,
}

impl Fact {
    fn either(left: Option<&Self>, right: Option<&Self>) -> Self {
        match (left, right) {
            (None | Some(Self::Perhaps), _) | (_, None | Some(Self::Perhaps)) => Self::Perhaps,
            (Some(Self::Set), _) | (_, Some(Self::Set)) => Self::Set,
            (Some(Self::Value(left)), Some(Self::Value(right)))
                if compare::identical(left, right).unwrap_or(false) =>
            {
                Self::Value(left.clone())
            }
            _ => Self::Defined,
        }
    }
}

type Facts<'s> = BTreeMap<&'s str, Fact>;

#[derive(Default)]
struct Explorer<'s> {
    /// What each open block or branch has set, innermost last.
    layers: Vec<Facts<'s>>,
    /// A macro can run at any time, so inside one the layers below this say only that a name is set.
    macro_layer: usize,
    read: BTreeSet<&'s str>,
    assigned: BTreeSet<&'s str>,
    top_level: BTreeSet<&'s str>,
    free: BTreeSet<&'s str>,
}

impl<'s> Explorer<'s> {
    fn fact(&self, name: &str) -> Option<&Fact> {
        let (layer, fact) =
            self.layers.iter().enumerate().rev().find_map(|(at, facts)| Some((at, facts.get(name)?)))?;
        Some(if layer < self.macro_layer && !matches!(fact, Fact::Perhaps) { &Fact::Set } else { fact })
    }

    fn learn(&mut self, name: &'s str, fact: Fact) {
        if let Some(facts) = self.layers.last_mut() {
            facts.insert(name, fact);
        }
    }

    /// Explores a block or branch, and returns what it set if its end can be reached.
    fn layer(
        &mut self,
        names: impl IntoIterator<Item = &'s str>,
        explore: impl FnOnce(&mut Self) -> bool,
    ) -> Option<Facts<'s>> {
        self.layers.push(names.into_iter().map(|name| (name, Fact::Set)).collect());
        let goes_on = explore(self);
        self.layers.pop().filter(|_| goes_on)
    }

    /// Returns whether its end can be reached.
    fn body(&mut self, body: &[Statement<'s>]) -> bool {
        body.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement<'s>) -> bool {
        match statement {
            Statement::Output(output) | Statement::Call(output) => {
                self.value(output);
                return !matches!(&output.form, Form::Call(_, operands) if self.is_request_variable(&operands[0], "raise_exception"));
            }
            Statement::If(arms, otherwise) => return self.branches(arms, otherwise),
            Statement::For(for_loop) => self.for_loop(for_loop),
            Statement::Set(target, value) => {
                let fact = match self.value(value) {
                    Some(known) if is_plain(&known) => Fact::Value(known),
                    _ if self.is_defined(value) => Fact::Defined,
                    _ => Fact::Set,
                };
                self.assign(target, fact);
            }
            Statement::Capture { target, body, result } => {
                self.layer([], |this| this.body(body) && this.value(result).is_none());
                target.iter().for_each(|target| self.assign(target, Fact::Set));
            }
            Statement::With { targets, values, body, .. } => {
                values.iter().for_each(|value| drop(self.value(value)));
                return self.layer(targets.iter().flat_map(Target::names), |this| this.body(body)).is_some();
            }
            Statement::Macro(name, function) => {
                self.learn(name, Fact::Defined);
                if self.read.contains(name) {
                    self.function(function);
                }
            }
            Statement::Generation(block) => {
                return self.layer(IMPLICIT, |this| this.body(&block.body)).is_some();
            }
            Statement::Break(_) | Statement::Continue(_) => return false,
        }
        true
    }

    fn assign(&mut self, target: &Target<'s>, fact: Fact) {
        match target {
            Target::Name(name) => self.learn(name, fact),
            Target::Attribute(namespace, _) => drop(self.variable(namespace)),
            Target::Tuple(targets) => targets.iter().for_each(|target| self.assign(target, Fact::Set)),
        }
    }

    fn branches(&mut self, arms: &[(Condition<'s>, Body<'s>)], otherwise: &[Statement<'s>]) -> bool {
        let mut endings = Vec::new();
        let falls_through = arms.iter().all(|(condition, body)| {
            let verdict = self.condition(condition);
            if verdict != Some(false) {
                endings.extend(self.layer([], |this| this.body(body)));
            }
            verdict != Some(true)
        });
        if falls_through {
            endings.extend(self.layer([], |this| this.body(otherwise)));
        }
        for name in endings.iter().flat_map(Facts::keys).copied().collect::<BTreeSet<_>>() {
            let before = self.fact(name);
            let mut facts = endings.iter().map(|facts| facts.get(name).or(before));
            let first = facts.next().flatten().cloned().unwrap_or(Fact::Perhaps);
            self.learn(name, facts.fold(first, |merged, fact| Fact::either(Some(&merged), fact)));
        }
        !endings.is_empty()
    }

    fn for_loop(&mut self, for_loop: &For<'s>) {
        let For { target, items, test, body, otherwise, .. } = for_loop;
        // Transformers refuses a conversation with no messages.
        let length = self.value(items).and_then(|items| iteration::length(&items).ok());
        let has_items =
            length.map(|length| length > 0).or(self.is_request_variable(items, "messages").then_some(true));
        let has_items = has_items.filter(|&has_items| !has_items || test.is_none() && !for_loop.is_recursive);
        for outcome in [true, false].into_iter().filter(|&outcome| has_items != Some(!outcome)) {
            for_loop.site.iter().for_each(|site| site.allow(outcome));
        }
        if has_items != Some(false) {
            self.layer(target.names(), |this| {
                if let Some(test) = test {
                    this.condition(test);
                }
                this.learn("loop", Fact::Defined);
                this.body(body)
            });
        }
        self.layer([], |this| this.body(otherwise));
    }

    fn function(&mut self, function: &Function<'s>) {
        let outer = std::mem::replace(&mut self.macro_layer, self.layers.len());
        self.layer(function.parameters.iter().copied().chain(IMPLICIT), |this| {
            function.defaults.iter().for_each(|default| drop(this.value(default)));
            this.body(&function.body)
        });
        self.macro_layer = outer;
    }

    fn condition(&mut self, condition: &Condition<'s>) -> Option<bool> {
        let verdict = self.truth(&condition.test);
        for outcome in [true, false].into_iter().filter(|&outcome| verdict != Some(!outcome)) {
            condition.site.iter().for_each(|site| site.allow(outcome));
        }
        verdict
    }

    /// Explores an expression, and returns whether it is true if every request agrees.
    fn truth(&mut self, expression: &Expression<'s>) -> Option<bool> {
        match &expression.form {
            _ if expression.known.is_some() => expression.known.as_ref().map(Value::is_true),
            Form::Not(operand) => self.truth(operand).map(|verdict| !verdict),
            Form::And(pair) | Form::Or(pair) => {
                let decisive = Some(matches!(expression.form, Form::Or(_)));
                let left = self.truth(&pair[0]);
                if left == decisive {
                    left
                } else {
                    self.truth(&pair[1]).filter(|&right| Some(right) == decisive || left.is_some())
                }
            }
            _ => self
                .value(expression)
                .map(|value| value.is_true())
                .or(self.is_request_variable(expression, "messages").then_some(true)),
        }
    }

    /// Explores an expression, and returns its value if every request agrees.
    fn value(&mut self, expression: &Expression<'s>) -> Option<Value> {
        match &expression.form {
            _ if expression.known.is_some() => expression.known.clone().filter(is_plain),
            Form::Name(name) => self.variable(name),
            Form::And(_) | Form::Or(_) => self.truth(expression).and(None),
            Form::Choice(condition, branches) => match self.condition(condition) {
                Some(verdict) => self.value(branches.get(usize::from(!verdict))?),
                None => branches.iter().fold(None, |_, branch| self.value(branch).and(None)),
            },
            Form::Caller(function) => {
                self.function(function);
                None
            }
            form => {
                let values: Vec<_> = form.operands().map(|operand| self.value(operand)).collect();
                if let Form::Apply(Operator::Test(name, ..), operands) = form
                    && matches!((name.as_str(), operands.as_slice()), ("defined" | "undefined", [subject]) if self.is_defined(subject))
                {
                    return Some((name == "defined").into());
                }
                let mut values = values.into_iter();
                fold::evaluate(form, |_| values.next().flatten()).filter(is_plain)
            }
        }
    }

    fn variable(&mut self, name: &'s str) -> Option<Value> {
        match self.fact(name) {
            Some(Fact::Value(value)) => return Some(value.clone()),
            // A macro usually runs after the top level has set the name.
            None if self.macro_layer > 0 && self.top_level.contains(name) => {}
            None | Some(Fact::Perhaps) if !GLOBALS.contains(&name) => drop(self.free.insert(name)),
            _ => {}
        }
        None
    }

    /// Whether this is the name, with the value that the render began with.
    fn is_request_variable(&self, expression: &Expression, wanted: &str) -> bool {
        matches!(expression.form, Form::Name(name) if name == wanted)
            && !self.assigned.contains(wanted)
            && self.fact(wanted).is_none()
    }

    fn is_defined(&self, expression: &Expression) -> bool {
        const ALWAYS_GIVEN: [&str; 4] = ["messages", "tools", "documents", "add_generation_prompt"];
        match &expression.form {
            Form::Name(name) if let Some(fact) = self.fact(name) => {
                matches!(fact, Fact::Value(_) | Fact::Defined)
            }
            Form::Name(_) => {
                ALWAYS_GIVEN.iter().chain(&GLOBALS).any(|name| self.is_request_variable(expression, name))
            }
            Form::Apply(operator, _) => {
                !matches!(operator, Operator::Item | Operator::Attribute(_) | Operator::Filter(..))
            }
            _ => false,
        }
    }
}

const IMPLICIT: [&str; 3] = ["caller", "kwargs", "varargs"];

/// Whether a value reads the same every time.
fn is_plain(value: &Value) -> bool {
    match py(value) {
        Py::List(items) | Py::Tuple(items) => items.iter().all(|item| item.as_object().is_none()),
        _ => !value.is_undefined() && value.as_object().is_none(),
    }
}

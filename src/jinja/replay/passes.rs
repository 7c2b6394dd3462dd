//! Noting passes as they run, and replaying them.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use minijinja::{State, Value};

use super::access::{Access, Accesses, Outside};
use super::paths::{Followed, Fork, Key, Paths};
use super::seen::{self, Seen};
use crate::jinja::budget;
use crate::jinja::error::{Result, unsupported};
use crate::jinja::python::{Instance, namespace, py};
use crate::jinja::runtime::{Loop, LoopPlan, Position, Transcript};

thread_local! {
    /// Lent to the render that this thread is running, since the machine takes no state from its caller.
    static LENT: RefCell<Passes> = RefCell::default();
}

/// What the renders of one template on one conversation have in common.
#[derive(Default)]
pub(crate) struct Passes {
    accesses: Arc<Accesses>,
    /// For each loop, its shadowed variables as they were when it first ran.
    shadowed: Vec<Option<Vec<Seen>>>,
    paths: Paths,
    running: Running,
    noting: Option<Noting>,
    #[cfg(test)]
    pub(super) replayed: usize,
}

/// The top-level loop that is running.
#[derive(Default)]
struct Running {
    this: Value,
    /// `None` if its passes can only be run.
    number: Option<usize>,
    steady: Vec<OnceCell<Value>>,
}

impl Running {
    fn outside<'a>(&'a self, state: &'a State) -> Outside<'a> {
        Outside { state, running: &self.this, steady: &self.steady }
    }
}

/// The pass that is running, for as long as it can be noted.
struct Noting {
    key: Key,
    item: Value,
    fork: Fork,
    start: Position,
}

/// What a lowering for replay adds to the operations.
#[derive(Debug)]
pub(crate) enum Step {
    /// Starts the loop with this number over its operand.
    Enter(usize, LoopPlan),
    /// Replays as many passes as it can, and gives the next item, or an undefined value at the end.
    Next,
    Break,
    /// One of the [`Accesses`]. An assignment takes its value.
    Access(usize),
}

impl Step {
    pub fn run(&self, state: &State, operand: &Value) -> Result<Value> {
        LENT.with_borrow_mut(|passes| match *self {
            Self::Enter(number, plan) => {
                let this = Loop::start(plan, std::slice::from_ref(operand))?;
                passes.enter(state, number, this).map(|()| Value::UNDEFINED)
            }
            Self::Next => Transcript::with(|transcript| passes.next(state, transcript)),
            Self::Break => {
                passes.leave();
                Ok(Value::UNDEFINED)
            }
            Self::Access(index) => passes.access(state, index, operand),
        })
    }
}

impl Passes {
    /// Runs a render of the lowering that made these accesses.
    pub(in crate::jinja) fn lend<T>(&mut self, accesses: &Arc<Accesses>, render: impl FnOnce() -> T) -> T {
        if !Arc::ptr_eq(&self.accesses, accesses) {
            let shadowed = accesses.shadowed.iter().map(|_| None).collect();
            *self = Self { accesses: accesses.clone(), shadowed, paths: Paths::new(), ..Self::default() };
        }
        LENT.with_borrow_mut(|lent| std::mem::swap(lent, self));
        let result = render();
        LENT.with_borrow_mut(|lent| std::mem::swap(lent, self));
        self.leave();
        result
    }

    fn enter(&mut self, state: &State, number: usize, this: Value) -> Result<()> {
        let Accesses { steady, shadowed, shadowed_in_macros, .. } = &*self.accesses;
        budget::spend(*steady)?;
        self.running.this = this;
        self.running.steady.resize_with(*steady, OnceCell::new);

        let outside = self.running.outside(state);
        let mut values =
            shadowed[number].iter().chain(shadowed_in_macros).map(|name| outside.read(name).ok());
        let is_as_before = match &mut self.shadowed[number] {
            Some(before) => {
                before.iter().all(|seen| values.next().flatten().is_some_and(|now| seen.is(&now)))
            }
            first => {
                *first = values.map(|value| self.paths.hold(&*value?)).collect();
                first.is_some()
            }
        };
        self.running.number = is_as_before.then_some(number);
        Ok(())
    }

    /// A pass that is still being noted has ended in a `break` or an error.
    fn leave(&mut self) {
        self.give_up();
        self.running.this = Value::UNDEFINED;
        self.running.steady.clear();
    }

    fn give_up(&mut self) {
        self.noting = None;
        self.paths.abandon();
    }

    fn access(&mut self, state: &State, index: usize, assigned: &Value) -> Result<Value> {
        let outside = self.running.outside(state);
        let value = match &self.accesses.list[index] {
            Access::Read(reading) => outside.read(reading)?.into_owned(),
            Access::Assign(target, name) => {
                namespace::assign(&*outside.read(target)?, name, assigned).map(|()| assigned.clone())?
            }
        };
        match &mut self.noting {
            Some(Noting { fork: Fork { shared: shared @ 1.., .. }, .. }) => *shared -= 1,
            Some(_) if self.paths.note(index, &value).is_none() => self.give_up(),
            _ => {}
        }
        Ok(value)
    }

    fn next(&mut self, state: &State, transcript: &mut Transcript) -> Result<Value> {
        if let Some(Noting { key, item, fork, start }) = self.noting.take() {
            match transcript.since(start) {
                Some((text, spans)) => self.paths.finish(key, item, fork, text, spans),
                None => self.paths.abandon(),
            }
        }
        let Some(this) = py(&self.running.this).downcast::<Loop>() else { return Ok(Value::UNDEFINED) };
        this.skip_while(|item| {
            let Some(key) = self.running.number.zip(seen::address(item)) else { return Ok(false) };
            match self.paths.follow(key, &self.accesses.list, &self.running.outside(state)) {
                Followed::ToTheEnd(text, spans) => {
                    #[cfg(test)]
                    (self.replayed += 1);
                    transcript.repeat(text, spans).map(|()| true)
                }
                Followed::Partly(fork) => {
                    let start = transcript.position();
                    self.noting = fork.map(|fork| Noting { key, item: item.clone(), fork, start });
                    Ok(false)
                }
            }
        })?;
        match this.advance()? {
            Some(item) if item.is_undefined() => Err(unsupported("replaying a loop over an undefined item")),
            Some(item) => Ok(item),
            None => {
                self.leave();
                Ok(Value::UNDEFINED)
            }
        }
    }
}

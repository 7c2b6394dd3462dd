//! Jinja2's `loop`. It reads its items one at a time, and further ahead only when the body asks for
//! `last` or `length`, so the test in `for … if` sees what earlier passes did to a namespace.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use minijinja::{State, Value};

use super::Transcript;
use super::macros::Macro;
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::iteration::{self, Iter};
use crate::jinja::python::{Args, Builtin, Instance, Object, Py, compare, instance, methods, py, tuple};

/// The attributes that may have to run the loop's test.
pub(crate) const LOOKS_AHEAD: [&str; 5] = ["last", "nextitem", "length", "revindex", "revindex0"];

/// What is known of a loop before it runs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopPlan {
    pub has_test: bool,
    pub is_recursive: bool,
    /// Whether the body can see `loop`.
    pub is_visible: bool,
    /// The most steps that one pass through the body takes.
    pub cost: usize,
}

pub(crate) struct Loop {
    plan: LoopPlan,
    source: Value,
    /// A macro that [`accept`]s the items that pass.
    test: Option<Value>,
    /// The macro that runs a recursive loop, given its items, its depth and itself.
    recursion: Option<Value>,
    depth: usize,
    index: AtomicUsize,
    /// Whether any pass reached the end of the body. If none did, `else` runs.
    pub(super) has_completed: AtomicBool,
    /// Python finds the truth of `loop` from its length, and so reads all the items at once.
    was_truth_tested: AtomicBool,
    /// Never made for items that are [`listed`](Self::listed), unless the body calls `loop.changed`.
    items: OnceLock<Box<Mutex<Items>>>,
}

struct Items {
    unread: Iter,
    ahead: VecDeque<Value>,
    length: Option<usize>,
    previous: Value,
    current: Value,
    last_changed: Option<Value>,
}

/// The item that a loop's test has just passed.
#[derive(Default)]
struct Accepted(Option<Value>);

pub(super) fn accept(state: &mut State, item: &Value) {
    state.get_or_insert_extension_with(Accepted::default).0 = Some(item.clone());
}

impl Loop {
    /// The operands are the items, then a recursive loop's depth and macro, then the test.
    pub fn start(plan: LoopPlan, operands: &[Value]) -> Result<Value> {
        budget::spend(12)?;
        iteration::expect_iterable(&operands[0])?;
        let this = Self {
            plan,
            source: operands[0].clone(),
            test: operands.last().filter(|_| plan.has_test).cloned(),
            recursion: plan.is_recursive.then(|| operands[2].clone()),
            depth: if plan.is_recursive { operands[1].as_usize().unwrap_or(0) } else { 0 },
            index: 0.into(),
            has_completed: false.into(),
            was_truth_tested: false.into(),
            items: OnceLock::new(),
        };
        instance(this, operands)
    }

    fn items(&self) -> MutexGuard<'_, Items> {
        let start = || Items {
            unread: Iter::lazy(&self.source),
            ahead: VecDeque::new(),
            length: None,
            previous: Value::UNDEFINED,
            current: Value::UNDEFINED,
            last_changed: None,
        };
        self.items.get_or_init(|| Mutex::new(start()).into()).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All the items, where they lie in a row and none is left out. The index then says all the rest.
    #[inline]
    fn listed(&self) -> Option<&[Value]> {
        Object::of(&self.source).filter(|_| self.test.is_none())?.py().items()
    }

    /// Moves past the listed items that `is_done` deals with. It sees the loop as each one's pass would.
    pub fn skip_while(&self, mut is_done: impl FnMut(&Value) -> Result<bool>) -> Result<()> {
        for (index, item) in
            self.listed().unwrap_or_default().iter().enumerate().skip(self.index.load(Relaxed))
        {
            budget::spend(8)?;
            self.index.store(index + 1, Relaxed);
            if !is_done(item)? {
                self.index.store(index, Relaxed);
                break;
            }
        }
        Ok(())
    }

    /// Runs the test on as many items as this attribute needs.
    pub fn prepare(&self, state: &mut State, attribute: &str) -> Result<()> {
        let Some(test) = self.test.as_ref().and_then(|test| py(test).downcast::<Macro>()) else {
            return Ok(());
        };
        let wanted = match attribute {
            "last" | "nextitem" => 1,
            _ if LOOKS_AHEAD.contains(&attribute) => usize::MAX,
            _ => 0,
        };
        // The test cannot see this loop, so it cannot wait for the lock.
        let mut items = self.items();
        while items.ahead.len() < wanted {
            let Some(item) = items.unread.read()? else {
                items.length = Some(self.index.load(Relaxed) + items.ahead.len());
                break;
            };
            test.run(state, Args::of(&[item]))?;
            Transcript::with(Transcript::keep);
            budget::afford(items.ahead.len() * size_of::<Value>())?;
            items.ahead.extend(state.get_extension_mut::<Accepted>().and_then(|accepted| accepted.0.take()));
        }
        Ok(())
    }

    fn peek(&self) -> Result<Option<Value>> {
        if let Some(all) = self.listed() {
            return Ok(all.get(self.index.load(Relaxed)).cloned());
        }
        let mut items = self.items();
        if items.ahead.is_empty() && self.test.is_none() {
            let next = items.unread.read()?;
            items.ahead.extend(next);
        } else if items.ahead.is_empty() && items.length.is_none() {
            return Err(Self::unprepared());
        }
        Ok(items.ahead.front().cloned())
    }

    fn len(&self) -> Result<usize> {
        if let Some(all) = self.listed() {
            return Ok(all.len());
        }
        let items = &mut *self.items();
        let length = match (items.length, py(&self.source)) {
            (Some(length), _) => length,
            _ if self.test.is_some() => return Err(Self::unprepared()),
            (None, Py::Generator(_)) => {
                items.ahead.extend(iteration::gather(&mut items.unread)?);
                self.index.load(Relaxed) + items.ahead.len()
            }
            (None, _) => iteration::length(&self.source)?,
        };
        Ok(*items.length.insert(length))
    }

    fn is_last(&self) -> Result<bool> {
        match self.listed() {
            Some(all) => Ok(self.index.load(Relaxed) == all.len()),
            None => self.peek().map(|next| next.is_none()),
        }
    }

    fn previous(&self) -> Value {
        match (self.listed(), self.index.load(Relaxed).checked_sub(2)) {
            (Some(all), before) => before.map(|before| all[before].clone()).unwrap_or_default(),
            (None, _) => self.items().previous.clone(),
        }
    }

    fn read(&self) -> Result<Option<Value>> {
        let mut items = self.items();
        if self.was_truth_tested.load(Relaxed)
            && (self.test.is_some() || matches!(py(&self.source), Py::Generator(_)))
        {
            return Err(unsupported("`loop` itself as a condition, in `for … if` or over a generator,"));
        }
        let item = match items.ahead.pop_front() {
            None if self.test.is_none() => items.unread.read()?,
            item => item,
        };
        if let Some(item) = item.as_ref().filter(|_| self.plan.is_visible) {
            items.previous = std::mem::replace(&mut items.current, item.clone());
        }
        Ok(item)
    }

    fn unprepared() -> minijinja::Error {
        unsupported("looking ahead in `for … if` other than by an attribute such as `loop.last`")
    }

    fn cycle(this: &Value, args: Args) -> Result<Value> {
        let choices = args.unnamed()?.positional;
        let index = py(this).downcast::<Self>().map_or(0, |this| this.index.load(Relaxed).saturating_sub(1));
        index
            .checked_rem(choices.len())
            .map(|at| choices[at].clone())
            .ok_or_else(|| failure("no items to cycle through"))
    }

    fn changed(this: &Value, args: Args) -> Result<Value> {
        let values = tuple(args.unnamed()?.positional.to_vec())?;
        if Object::of(&values).is_some_and(|values| values.holds_scoped) {
            return Err(unsupported("`loop.changed` on a loop or an inner macro"));
        }
        let last =
            py(this).downcast::<Self>().and_then(|this| this.items().last_changed.replace(values.clone()));
        last.map_or(Ok(false), |last| compare::equal(&last, &values)).map(|is_same| (!is_same).into())
    }
}

impl Instance for Loop {
    fn type_name(&self) -> &'static str {
        "LoopContext"
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        let index = self.index.load(Relaxed);
        Ok(Some(match name {
            "index" => index.into(),
            "index0" => index.saturating_sub(1).into(),
            "first" => (index == 1).into(),
            "last" => self.is_last()?.into(),
            "length" => self.len()?.into(),
            "revindex" => (self.len()? + 1).saturating_sub(index).into(),
            "revindex0" => self.len()?.saturating_sub(index).into(),
            "previtem" => self.previous(),
            "nextitem" => return self.peek(),
            "depth" => (self.depth + 1).into(),
            "depth0" => self.depth.into(),
            _ => return Ok(None),
        }))
    }

    fn method(&self, name: &str) -> Option<Builtin> {
        match name {
            "cycle" => Some(Self::cycle),
            "changed" => Some(Self::changed),
            _ => None,
        }
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<LoopContext {}/{}>", self.index.load(Relaxed), self.len()?))
    }

    fn call(&self, state: &mut State, args: Args) -> Result<Value> {
        let ([items], []) = args.bind(["iterable"], [])?;
        let recursion =
            self.recursion.as_ref().ok_or_else(|| failure("only a loop marked `recursive` can be called"))?;
        methods::call(
            state,
            recursion,
            Args::of(&[items.clone(), (self.depth + 1).into(), recursion.clone()]),
        )
    }

    fn is_iterable(&self) -> bool {
        true
    }

    fn length(&self) -> Result<usize> {
        self.len()
    }

    fn note_truth_test(&self) {
        self.was_truth_tested.store(true, Relaxed);
    }

    fn advance(&self) -> Result<Option<Value>> {
        let index = self.index.load(Relaxed);
        let item = self.listed().map_or_else(|| self.read(), |all| Ok(all.get(index).cloned()))?;
        if item.is_some() {
            budget::spend(5 + self.plan.cost)?;
            self.index.store(index + 1, Relaxed);
        }
        Ok(item)
    }

    fn is_scoped(&self) -> bool {
        true
    }
}

//! Noting passes as they run, and replaying them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use minijinja::{State, Value};

use super::access::{Access, Accesses, Outside};
use super::seen::{self, Seen};
use crate::jinja::budget;
use crate::jinja::error::Result;
use crate::jinja::python::{namespace, py};
use crate::jinja::runtime::{Loop, Position, Transcript};

/// A turn reads one way while it is the last, another while its round lasts, and a third as history.
/// An item that keeps reading differently is not worth noting.
const MOST_VERSIONS: usize = 4;

/// Past this much, passes are only run. It is well within a render's own allowance.
const MOST_BYTES: usize = 32 << 20;

thread_local! {
    /// Lent to the render that this thread is running, since the machine takes no state from its caller.
    static LENT: RefCell<Passes> = RefCell::default();
}

/// What the renders of one template on one conversation have in common.
#[derive(Default)]
pub(crate) struct Passes {
    accesses: Arc<Accesses>,
    /// For each loop, the shadowed variables as they were when it first ran.
    shadowed: BTreeMap<usize, Vec<Seen>>,
    /// For each loop and the address of an item, its newest pass.
    newest: BTreeMap<(usize, usize), usize>,
    passes: Vec<Pass>,
    notes: Vec<Note>,
    text: String,
    bytes: usize,
    running: Running,
    #[cfg(test)]
    pub(super) replayed: usize,
}

struct Pass {
    _item: Value,
    /// The pass that the same item took before, and how many there are with this one.
    older: Option<usize>,
    versions: usize,
    notes: Range<usize>,
    text: Range<usize>,
    /// Its generation blocks, from the start of its text.
    spans: Vec<Range<usize>>,
}

/// An access, and the value that it read or assigned.
struct Note(usize, Seen);

/// The top-level loop that is running.
#[derive(Default)]
struct Running {
    this: Value,
    /// `None` if its passes can only be run.
    number: Option<usize>,
    variables: Vec<OnceCell<Value>>,
    noting: Option<Noting>,
}

/// The pass that is running, for as long as it can be noted.
struct Noting {
    item: Value,
    key: (usize, usize),
    older: Option<usize>,
    start: Position,
}

/// What a lowering for replay adds to the operations.
#[derive(Debug)]
pub(crate) enum Step {
    /// Takes the loop with this number, and gives it back.
    Enter(usize),
    /// Comes before each pass, and takes the loop past the items that it can replay.
    Skip,
    Leave,
    /// One of the [`Accesses`]. An assignment takes its value.
    Access(usize),
}

impl Step {
    pub fn run(&self, state: &mut State, operand: &Value) -> Result<Value> {
        LENT.with_borrow_mut(|passes| match *self {
            Self::Enter(number) => passes.enter(state, number, operand).map(|()| operand.clone()),
            Self::Skip => passes.skip(state).map(|()| Value::UNDEFINED),
            Self::Leave => {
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
            *self = Self { accesses: accesses.clone(), ..Self::default() };
        }
        LENT.with_borrow_mut(|lent| std::mem::swap(lent, self));
        let result = render();
        LENT.with_borrow_mut(|lent| std::mem::swap(lent, self));
        self.leave();
        result
    }

    fn outside<'a>(&'a self, state: &'a State) -> Outside<'a> {
        let Running { this, variables, .. } = &self.running;
        Outside { state, names: &self.accesses.names, variables, running: this }
    }

    fn enter(&mut self, state: &State, number: usize, this: &Value) -> Result<()> {
        let Accesses { names, shadowed, .. } = &*self.accesses;
        budget::spend(names.len() + 8 * shadowed.len())?;
        self.running.this = this.clone();
        self.running.variables.resize(names.len(), OnceCell::new());

        let outside = self.outside(state);
        let mut values = shadowed.iter().map(|place| outside.variable(*place));
        let is_as_before = match self.shadowed.get(&number) {
            Some(before) => before.iter().zip(&mut values).all(|(seen, value)| seen.is(&value)),
            None => (values.map(|value| Seen::of(&value)).collect::<Option<_>>())
                .is_some_and(|first| self.shadowed.insert(number, first).is_none()),
        };
        self.running.number = is_as_before.then_some(number);
        Ok(())
    }

    /// A pass that is still being noted has ended in a `break` or an error.
    fn leave(&mut self) {
        self.give_up();
        self.running.this = Value::UNDEFINED;
        self.running.variables.clear();
    }

    fn give_up(&mut self) {
        self.running.noting = None;
        self.notes.truncate(self.notes_kept());
    }

    fn notes_kept(&self) -> usize {
        self.passes.last().map_or(0, |pass| pass.notes.end)
    }

    fn access(&mut self, state: &State, index: usize, assigned: &Value) -> Result<Value> {
        let outside = self.outside(state);
        let value = match &self.accesses.list[index] {
            Access::Read(reading) => outside.read(reading)?.into_owned(),
            Access::Assign(target, name) => {
                namespace::assign(&*outside.read(target)?, name, assigned).map(|()| assigned.clone())?
            }
        };
        if self.running.noting.is_some() {
            match Seen::of(&value).filter(|seen| self.has_room(seen.bytes())) {
                Some(seen) => self.notes.push(Note(index, seen)),
                None => self.give_up(),
            }
        }
        Ok(value)
    }

    fn has_room(&mut self, bytes: usize) -> bool {
        self.bytes += bytes;
        self.bytes <= MOST_BYTES
    }

    fn skip(&mut self, state: &mut State) -> Result<()> {
        if let Some(ended) = self.running.noting.take() {
            self.keep(ended, Transcript::of(state));
        }
        let (Some(number), this) = (self.running.number, self.running.this.clone()) else { return Ok(()) };
        let Some(this) = py(&this).downcast::<Loop>() else { return Ok(()) };
        this.skip_while(|item| {
            let Some(key) = seen::address(item).map(|address| (number, address)) else { return Ok(false) };
            let older = self.newest.get(&key).copied();
            let mut versions = std::iter::successors(older, |pass| self.passes[*pass].older);
            let Some(pass) = versions.find(|pass| self.repeats(state, &self.passes[*pass])) else {
                if older.is_none_or(|pass| self.passes[pass].versions < MOST_VERSIONS) {
                    let start = Transcript::of(state).position();
                    self.running.noting = Some(Noting { item: item.clone(), key, older, start });
                }
                return Ok(false);
            };
            #[cfg(test)]
            (self.replayed += 1);
            let Pass { text, spans, .. } = &self.passes[pass];
            Transcript::of(state).repeat(&self.text[text.clone()], spans).map(|()| true)
        })
    }

    fn keep(&mut self, Noting { item, key, older, start }: Noting, transcript: &Transcript) {
        let written = transcript.since(start);
        let Some((text, spans)) = written.filter(|(text, spans)| {
            self.has_room(size_of::<Pass>() + text.len() + size_of_val(spans.as_slice()))
        }) else {
            return self.give_up();
        };
        let versions = older.map_or(0, |pass| self.passes[pass].versions) + 1;
        let notes = self.notes_kept()..self.notes.len();
        let place = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        self.newest.insert(key, self.passes.len());
        self.passes.push(Pass { _item: item, older, versions, notes, text: place, spans });
    }

    /// Whether the pass would go as it did. If so, its assignments have been made.
    fn repeats(&self, state: &State, pass: &Pass) -> bool {
        let outside = self.outside(state);
        let mut replaced = Vec::new();
        let is_alike = self.notes[pass.notes.clone()].iter().all(|Note(index, seen)| {
            match (&self.accesses.list[*index], seen) {
                (Access::Read(reading), _) => outside.read(reading).is_ok_and(|value| seen.is(&value)),
                // Later reads must see it, so it is made now, and undone if one of them differs.
                (Access::Assign(target, name), Seen::Data(value)) => (outside.read(target).ok())
                    .and_then(|target| Some((namespace::replace(&target, name, value.clone())?, target)))
                    .map(|(before, target)| replaced.push((target, name, before)))
                    .is_some(),
                (Access::Assign(..), Seen::Function(_)) => false,
            }
        });
        if !is_alike {
            for (target, name, before) in replaced.into_iter().rev() {
                namespace::replace(&target, name, before);
            }
        }
        is_alike
    }
}

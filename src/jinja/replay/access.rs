//! The ways in which a pass reaches outside itself.

use std::borrow::Cow;
use std::cell::OnceCell;

use minijinja::{State, Value};

use crate::jinja::budget;
use crate::jinja::error::Result;
use crate::jinja::python::lookup;
use crate::jinja::runtime::Operator;

/// All the accesses of one template.
#[derive(Debug, Default)]
pub(crate) struct Accesses {
    pub list: Vec<Access>,
    /// How many readings are [`Reading::Steady`].
    pub steady: usize,
    /// For each loop, the variables that it may read before it sets its own of that name. Such a read
    /// cannot be told from a local one, so passes are replayed only while these stay as they first were.
    pub shadowed: Vec<Vec<Reading>>,
    /// The same for all the macros, which any loop may call.
    pub shadowed_in_macros: Vec<Reading>,
}

#[derive(Debug)]
pub(crate) enum Access {
    Read(Reading),
    /// A namespace and its attribute.
    Assign(Reading, String),
}

/// An expression that has no effect and uses none of the pass's own variables.
///
/// The larger it is, the more passes are alike: `loop.index0 > last_question` keeps its value for an
/// old turn, while `last_question` changes with each round.
#[derive(Debug)]
pub(crate) enum Reading {
    Constant(Value),
    Variable(String),
    Loop,
    Attribute(Box<Self>, String),
    Unary(Operator, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    /// One that cannot change while a top-level loop runs, with its number.
    Steady(usize, Box<Self>),
}

/// What readings see.
pub(super) struct Outside<'a> {
    pub state: &'a State<'a, 'a>,
    pub running: &'a Value,
    /// Empty unless a top-level loop is running.
    pub steady: &'a [OnceCell<Value>],
}

impl<'a> Outside<'a> {
    #[inline]
    pub fn read(&self, reading: &'a Reading) -> Result<Cow<'a, Value>> {
        match reading {
            Reading::Constant(value) => Ok(Cow::Borrowed(value)),
            Reading::Loop => Ok(Cow::Borrowed(self.running)),
            Reading::Steady(number, _)
                if let Some(value) = self.steady.get(*number).and_then(OnceCell::get) =>
            {
                Ok(Cow::Borrowed(value))
            }
            _ => self.work_out(reading).map(Cow::Owned),
        }
    }

    fn work_out(&self, reading: &'a Reading) -> Result<Value> {
        budget::spend(4)?;
        let owned = |operand| self.read(operand).map(Cow::into_owned);
        match reading {
            Reading::Constant(_) | Reading::Loop => owned(reading),
            Reading::Variable(name) => Ok(self.state.lookup(name).unwrap_or_default()),
            Reading::Attribute(parent, name) => lookup::attribute(&*self.read(parent)?, name),
            Reading::Unary(operator, operand) => operator.apply(std::slice::from_ref(&*self.read(operand)?)),
            Reading::Binary(operator, pair) => operator.apply(&[owned(&pair[0])?, owned(&pair[1])?]),
            Reading::Steady(number, reading) => {
                let value = self.work_out(reading)?;
                self.steady.get(*number).inspect(|kept| drop(kept.set(value.clone())));
                Ok(value)
            }
        }
    }
}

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
    /// The top-level variables, which a [`Reading`] knows by their place here.
    pub names: Vec<String>,
    /// The variables that a block may read before it sets its own of that name. Such a read cannot be
    /// told from a local one, so passes are replayed only while these stay as they first were.
    pub shadowed: Vec<usize>,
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
    Variable(usize),
    Loop,
    Attribute(Box<Self>, String),
    Unary(Operator, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
}

/// What readings see.
pub(super) struct Outside<'a> {
    pub state: &'a State<'a, 'a>,
    pub names: &'a [String],
    /// Empty unless a top-level loop is running, when no top-level variable can be set.
    pub variables: &'a [OnceCell<Value>],
    pub running: &'a Value,
}

impl<'a> Outside<'a> {
    pub fn variable(&self, place: usize) -> Cow<'a, Value> {
        let look_up = || self.state.lookup(&self.names[place]).unwrap_or_default();
        self.variables
            .get(place)
            .map_or_else(|| Cow::Owned(look_up()), |known| Cow::Borrowed(known.get_or_init(look_up)))
    }

    pub fn read(&self, reading: &'a Reading) -> Result<Cow<'a, Value>> {
        budget::spend(2)?;
        let owned = |operand| self.read(operand).map(Cow::into_owned);
        match reading {
            Reading::Constant(value) => return Ok(Cow::Borrowed(value)),
            Reading::Variable(place) => return Ok(self.variable(*place)),
            Reading::Loop => return Ok(Cow::Borrowed(self.running)),
            Reading::Attribute(parent, name) => lookup::attribute(&*self.read(parent)?, name),
            Reading::Unary(operator, operand) => operator.apply(std::slice::from_ref(&*self.read(operand)?)),
            Reading::Binary(operator, pair) => operator.apply(&[owned(&pair[0])?, owned(&pair[1])?]),
        }
        .map(Cow::Owned)
    }
}

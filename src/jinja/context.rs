//! What one render can see.

use jiff::civil::DateTime;

use super::Value;
use super::budget::Allowance;
use super::python::py;

pub(crate) struct Context<'v> {
    /// A [`Value::dict`] of the variables that all the renders of a conversation share.
    pub shared: &'v Value,
    /// Those of this render alone, which hide any of the others.
    pub own: Vec<(&'static str, Value)>,
    /// `None` reads the clock.
    pub now: Option<DateTime>,
}

impl Context<'_> {
    /// What this render may use.
    pub(super) fn allowance(&self) -> Allowance {
        let messages = self.own.iter().find(|(name, _)| *name == "messages");
        let messages = messages.and_then(|(_, messages)| py(&messages.inner).items());
        let bytes = self.own.iter().map(|(_, value)| value.bytes).sum::<usize>() + self.shared.bytes;
        Allowance::for_input(bytes, messages.map_or(0, <[_]>::len))
    }
}

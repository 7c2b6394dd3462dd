//! Instructions for MiniJinja's virtual machine, kept together with the text that they borrow from.

use std::collections::BTreeMap;

use minijinja::machinery::{Instructions, eval, make_string_output};
use minijinja::{AutoEscape, Environment, Value};

use super::error::Result;

pub(super) struct Code<'s> {
    pub instructions: Instructions<'s>,
    pub blocks: BTreeMap<&'s str, Instructions<'s>>,
}

self_cell::self_cell!(
    pub(super) struct Program {
        owner: String,
        #[covariant]
        dependent: Code,
    }
);

impl Program {
    /// Runs it, and gives what the machine's own instructions wrote.
    pub fn run(&self, environment: &Environment, variables: Value) -> Result<String> {
        let (Code { instructions, blocks }, mut text) = (self.borrow_dependent(), String::new());
        eval(
            environment,
            instructions,
            variables,
            blocks,
            &mut make_string_output(&mut text),
            AutoEscape::None,
        )?;
        Ok(text)
    }
}

/// Runs work that recurses over a template, on a stack that fits any that is within the limits.
/// Only the pages that are touched take memory.
pub(super) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(64 << 20, work)
}

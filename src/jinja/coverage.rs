//! Which way each condition in a template has gone.

/// One outcome of a condition or a loop.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Branch {
    /// The line in the user's source, from 1.
    pub line: usize,
    /// The condition or loop, as source.
    pub condition: String,
    /// For a condition its value; for a loop, whether the body ran.
    pub outcome: bool,
    pub taken: bool,
}

/// Every branch of a template, in source order.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Coverage {
    pub branches: Vec<Branch>,
}

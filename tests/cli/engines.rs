//! Outside engines.

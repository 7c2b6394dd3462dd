//! Engines side by side.

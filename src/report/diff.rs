//! The differences between two templates, in the terminal.

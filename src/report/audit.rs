//! An audit in the terminal.

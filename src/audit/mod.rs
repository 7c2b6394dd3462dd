//! Finds the faults of a template itself.

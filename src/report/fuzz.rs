//! The result of a fuzzing run.

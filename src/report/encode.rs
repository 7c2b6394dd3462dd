//! The summary of an encoding run.

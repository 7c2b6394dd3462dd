//! `check` and `record`.

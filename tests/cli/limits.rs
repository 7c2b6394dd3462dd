//! Runaway templates.

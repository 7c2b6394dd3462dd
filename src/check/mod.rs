//! Runs trials and compares them with their goldens.

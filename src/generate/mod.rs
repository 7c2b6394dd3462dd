//! Seeded conversations, tool schemas and toggles.

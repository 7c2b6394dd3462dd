//! Compares two templates on the same conversations.

//! Searches for a conversation on which two engines disagree.

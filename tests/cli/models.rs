//! Loading models.

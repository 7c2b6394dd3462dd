//! Decoders. Each can `measure` a file cheaply, and `decode` it. Formats go by content, never by name.

pub(super) mod audio;
pub(super) mod image;
pub(super) mod video;

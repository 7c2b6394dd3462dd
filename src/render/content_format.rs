//! Whether a template takes `content` as a string or as parts, and conversion to match.

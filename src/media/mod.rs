//! Images, video and audio become placeholders and features.

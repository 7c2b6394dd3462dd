//! Images, video and audio.

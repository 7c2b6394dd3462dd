//! Images, video and audio become placeholders and features.
//!
//! A [`Processor`] finds the media blocks of a request and has the model's family plan each one
//! from its header. The plans are enough to expand the text; files are decoded only for tensors.

mod block;
mod decode;
mod digest;
mod error;
mod expansion;
mod family;
mod features;
mod item;
mod log_mel;
mod memo;
mod picture;
mod processor;
mod sampling;
mod settings;
mod source;
mod tensor;
#[cfg(test)]
mod tests;

pub use block::MediaKind;
pub(crate) use block::as_processors_see;
pub use error::MediaError;
pub(crate) use expansion::Media;
pub use features::Features;
pub use item::MediaItem;
pub(crate) use processor::Processor;
pub use tensor::Tensor;

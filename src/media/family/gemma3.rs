//! Gemma 3: every image is squeezed to one size and takes the same number of tokens.

use std::sync::Arc;

use fast_image_resize::FilterType;

use super::{Family, MAX_ITEM_TOKENS, Plan, Tokens};
use crate::media::MediaKind;
use crate::media::decode::image;
use crate::media::error::Result;
use crate::media::features::Features;
use crate::media::picture::{PixelSettings, Size};
use crate::media::sampling::Sampling;
use crate::media::settings::Config;
use crate::media::source::Source;
use crate::media::tensor::{Tensor, Values};

#[derive(Debug)]
struct Gemma3 {
    tokens: Tokens,
    closing_token: String,
    image_tokens: usize,
    size: Size,
    pixels: PixelSettings,
}

pub(super) fn load(config: &Config) -> Result<Arc<dyn Family>> {
    let image = &config.image;
    image.of_class("image_processor_type", &["Gemma3ImageProcessor"])?;
    image.only("do_pan_and_scan", false)?;
    let token = |name| config.tokens.get(name)?.ok_or_else(|| config.tokens.refuse(name));
    let side = |key| image.count(key, 224, Size::MAX_SIDE);
    Ok(Arc::new(Gemma3 {
        tokens: Tokens { placeholder: token("boi_token")?, ..Tokens::repeated(token("image_token")?) },
        closing_token: token("eoi_token")?,
        image_tokens: config.processor.count("image_seq_length", 256, MAX_ITEM_TOKENS)?,
        size: Size { width: side("size.width")?, height: side("size.height")? },
        pixels: PixelSettings::read(image, FilterType::Bilinear, [0.5; 3], [0.5; 3])?,
    }))
}

impl Family for Gemma3 {
    fn tokens(&self, kind: MediaKind) -> Option<&Tokens> {
        (kind == MediaKind::Image).then_some(&self.tokens)
    }

    fn plan(&self, _: MediaKind, source: &Source, _: Sampling) -> Result<Plan> {
        // The size changes nothing, but a file that is no image must not get tokens.
        image::measure(source)?;
        let Self { size, pixels: PixelSettings { filter, normalization }, .. } = *self;
        let features = self.tokens.features(self.image_tokens)?;
        let expansion = format!("\n\n{}{features}{}\n\n", self.tokens.placeholder, self.closing_token);
        Ok(Plan::new(expansion, self.image_tokens, move |source| {
            let mut levels = Vec::new();
            image::decode(source)?.resized(size, filter)?.append_planes(0, 0, size, &mut levels);
            let values = Values::Pixels { levels, run: size.area(), normalization };
            Ok(Features::new([("pixel_values", Tensor::new(&[1, 3, size.height, size.width], values))]))
        }))
    }
}

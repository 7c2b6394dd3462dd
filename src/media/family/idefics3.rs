//! Idefics3 and SmolVLM: an image is stretched to whole tiles, and a small view of all of it follows them.

use std::sync::Arc;

use fast_image_resize::FilterType;

use super::{Family, MAX_ITEM_TOKENS, Plan, Tokens, within_limit};
use crate::media::MediaKind;
use crate::media::decode::image;
use crate::media::error::Result;
use crate::media::features::Features;
use crate::media::picture::{PixelSettings, Size};
use crate::media::sampling::Sampling;
use crate::media::settings::Config;
use crate::media::source::Source;
use crate::media::tensor::{Tensor, Values};

const IMAGE_TOKEN: &str = "<image>";
const SEPARATOR: &str = "<fake_token_around_image>";
const GLOBAL_TAG: &str = "<global-img>";
/// Past this side Transformers scales an image down again.
const MAX_SIDE: usize = 4096;

#[derive(Debug)]
struct Idefics3 {
    tokens: Tokens,
    separator: String,
    global_tag: String,
    tile_tokens: usize,
    long_side: usize,
    tile_side: usize,
    splits: bool,
    pixels: PixelSettings,
}

pub(super) fn load(config: &Config) -> Result<Arc<dyn Family>> {
    Ok(Arc::new(Idefics3::read(config)?))
}

/// SmolVLM lets the tokenizer name the tokens, and marks only the features.
pub(super) fn load_smolvlm(config: &Config) -> Result<Arc<dyn Family>> {
    Ok(Arc::new(Idefics3 {
        tokens: Tokens::repeated(config.tokens.or("image_token", IMAGE_TOKEN.into())?),
        separator: config.tokens.or("fake_image_token", SEPARATOR.into())?,
        global_tag: config.tokens.or("global_image_token", GLOBAL_TAG.into())?,
        ..Idefics3::read(config)?
    }))
}

impl Idefics3 {
    fn read(config: &Config) -> Result<Self> {
        let image = &config.image;
        image.of_class("image_processor_type", &["Idefics3ImageProcessor", "SmolVLMImageProcessor"])?;
        image.only("do_pad", true)?;
        Ok(Self {
            tokens: Tokens { marks_whole_expansion: true, ..Tokens::repeated(IMAGE_TOKEN.into()) },
            separator: SEPARATOR.into(),
            global_tag: GLOBAL_TAG.into(),
            tile_tokens: config.processor.count("image_seq_len", 169, MAX_ITEM_TOKENS)?,
            long_side: image.count("size.longest_edge", 4 * 364, MAX_SIDE)?,
            tile_side: image.count("max_image_size.longest_edge", 364, MAX_SIDE)?,
            splits: image.or("do_image_splitting", true)?,
            pixels: PixelSettings::read(image, FilterType::Lanczos3, [0.5; 3], [0.5; 3])?,
        })
    }
}

impl Family for Idefics3 {
    fn tokens(&self, kind: MediaKind) -> Option<&Tokens> {
        (kind == MediaKind::Image).then_some(&self.tokens)
    }

    fn plan(&self, _: MediaKind, source: &Source, _: Sampling) -> Result<Plan> {
        let Self { tile_side, pixels: PixelSettings { filter, normalization }, .. } = *self;
        let tile = Size::square(tile_side);
        let scaled =
            with_long_side(image::measure(source)?, self.long_side, |short| short.next_multiple_of(2));
        let tiled_side = scaled.width.max(scaled.height).next_multiple_of(tile_side);
        let tiled = match self.splits {
            true => with_long_side(scaled, tiled_side, |short| short.max(1).next_multiple_of(tile_side)),
            false => tile,
        };
        let (rows, columns) =
            if tiled == tile { (0, 0) } else { (tiled.height / tile_side, tiled.width / tile_side) };
        let tiles = rows * columns + 1;
        let feature_tokens = within_limit(tiles * self.tile_tokens)?;

        let (separator, features) = (&self.separator, self.tokens.features(self.tile_tokens)?);
        let mut expansion = String::new();
        for row in 1..=rows {
            expansion
                .extend((1..=columns).map(|column| format!("{separator}<row_{row}_col_{column}>{features}")));
            expansion += if row == rows { "\n\n" } else { "\n" };
        }
        expansion += &format!("{separator}{}{features}{separator}", self.global_tag);

        Ok(Plan::new(expansion, feature_tokens, move |source| {
            let picture = image::decode(source)?.resized(scaled, filter)?.resized(tiled, filter)?;
            let mut levels = Vec::with_capacity(tiles * 3 * tile.area());
            for index in 0..rows * columns {
                picture.append_planes(
                    index % columns * tile_side,
                    index / columns * tile_side,
                    tile,
                    &mut levels,
                );
            }
            picture.resized(tile, filter)?.append_planes(0, 0, tile, &mut levels);
            let values = Values::Pixels { levels, run: tile.area(), normalization };
            Ok(Features::new([
                ("pixel_values", Tensor::new(&[tiles, 3, tile_side, tile_side], values).in_batch()),
                (
                    "pixel_attention_mask",
                    Tensor::new(&[tiles, tile_side, tile_side], Values::Ones).in_batch(),
                ),
            ]))
        }))
    }
}

/// Scales to a long side, and rounds the other up. The order of the float operations is Transformers'.
fn with_long_side(size: Size, long: usize, round_up: impl Fn(usize) -> usize) -> Size {
    let aspect = size.width as f64 / size.height as f64;
    let short = |exact: f64| round_up(exact as usize).max(1);
    match size.width >= size.height {
        true => Size { width: long, height: short(long as f64 / aspect) },
        false => Size { width: short(long as f64 * aspect), height: long },
    }
}

//! Qwen2-VL and Qwen2.5-VL: pictures keep about their size, and each block of patches is one token.

use std::sync::Arc;

use fast_image_resize::FilterType;

use super::{Family, Plan, Tokens};
use crate::media::MediaKind;
use crate::media::decode::{image, video};
use crate::media::error::{MediaError, Result};
use crate::media::features::Features;
use crate::media::picture::{Picture, PixelSettings, Size};
use crate::media::sampling::{FrameBounds, Sampling};
use crate::media::settings::{Config, Settings};
use crate::media::source::Source;
use crate::media::tensor::{Tensor, Values};

const CLIP_MEAN: [f32; 3] = [0.481_454_66, 0.457_827_5, 0.408_210_73];
const CLIP_DEVIATION: [f32; 3] = [0.268_629_54, 0.261_302_6, 0.275_777_1];
const MAX_ASPECT_RATIO: usize = 200;

#[derive(Debug)]
struct Qwen2Vl {
    image_tokens: Tokens,
    video_tokens: Tokens,
    image: Patching,
    /// A video setting that we lack does not stand in the way of images.
    video: Result<(Patching, Sampling, FrameBounds)>,
    /// Qwen2.5-VL is also told how long each step of a video lasts.
    timed: bool,
}

pub(super) fn load(config: &Config) -> Result<Arc<dyn Family>> {
    Ok(Arc::new(Qwen2Vl::read(config)?))
}

pub(super) fn load_timed(config: &Config) -> Result<Arc<dyn Family>> {
    Ok(Arc::new(Qwen2Vl { timed: true, ..Qwen2Vl::read(config)? }))
}

impl Qwen2Vl {
    fn read(config: &Config) -> Result<Self> {
        config
            .image
            .of_class("image_processor_type", &["Qwen2VLImageProcessor", "Qwen2_5_VLImageProcessor"])?;
        let read_video = |video: &Settings| {
            video.of_class("video_processor_type", &["Qwen2VLVideoProcessor"])?;
            video.only("cap_pixels_per_frame", false)?;
            let patching = Patching::read(video, 128 * 28 * 28, 768 * 28 * 28)?;
            let (least, most) = (video.or("min_frames", 4)?, video.or("max_frames", 768)?);
            Ok((patching, Sampling::read(video)?, FrameBounds { least, most, step: patching.depth }))
        };
        Ok(Self {
            image_tokens: Tokens::repeated(config.tokens.or("image_token", "<|image_pad|>".into())?),
            video_tokens: Tokens::repeated(config.tokens.or("video_token", "<|video_pad|>".into())?),
            image: Patching::read(&config.image, 4 * 28 * 28, 1280 * 28 * 28)?,
            video: read_video(&config.video),
            timed: false,
        })
    }

    fn plan_image(&self, source: &Source) -> Result<Plan> {
        let patching = self.image;
        let size = patching.fit(image::measure(source)?)?;
        let tokens = patching.tokens(size, 1);
        Ok(Plan::new(self.image_tokens.features(tokens)?, tokens, move |source| {
            let mut patches = Patches::new(patching, size, 1);
            patches.push(image::decode(source)?)?;
            Ok(Features::new(patches.finish(["pixel_values", "image_grid_thw"])))
        }))
    }

    fn plan_video(&self, source: &Source, requested: Sampling) -> Result<Plan> {
        let (patching, configured, bounds) = self.video.clone()?;
        let stream = video::measure(source)?;
        let size = patching.fit(stream.size)?;
        let mut frames = requested.or(configured).indices(stream.frames, stream.rate, bounds)?;
        let sampled_rate = frames.len() as f64 / stream.frames as f64 * stream.rate;
        let seconds = self.timed.then_some((patching.depth as f64 / sampled_rate) as f32);
        frames.retain(|index| *index < stream.frames);
        let tokens = patching.tokens(size, frames.len());
        Ok(Plan::new(self.video_tokens.features(tokens)?, tokens, move |source| {
            let mut patches = Patches::new(patching, size, frames.len());
            video::decode(source, stream, &frames, |frame| patches.push(frame))?;
            let seconds =
                seconds.map(|step| ("second_per_grid_ts", Tensor::new(&[1], Values::Floats(vec![step]))));
            Ok(Features::new(
                patches.finish(["pixel_values_videos", "video_grid_thw"]).into_iter().chain(seconds),
            ))
        }))
    }
}

impl Family for Qwen2Vl {
    fn tokens(&self, kind: MediaKind) -> Option<&Tokens> {
        match kind {
            MediaKind::Image => Some(&self.image_tokens),
            MediaKind::Video => Some(&self.video_tokens),
            MediaKind::Audio => None,
        }
    }

    fn plan(&self, kind: MediaKind, source: &Source, sampling: Sampling) -> Result<Plan> {
        if kind == MediaKind::Video { self.plan_video(source, sampling) } else { self.plan_image(source) }
    }
}

/// How pictures are cut into patches.
#[derive(Clone, Copy, Debug)]
struct Patching {
    side: usize,
    /// Frames in a patch.
    depth: usize,
    /// Patches along each side of a block.
    merge: usize,
    least_area: usize,
    most_area: usize,
    pixels: PixelSettings,
}

impl Patching {
    fn read(settings: &Settings, least_area: usize, most_area: usize) -> Result<Self> {
        let area = |older, newer, default| {
            settings.count(if settings.has(older) { older } else { newer }, default, usize::MAX)
        };
        Ok(Self {
            side: settings.count("patch_size", 14, 64)?,
            depth: settings.count("temporal_patch_size", 2, 16)?,
            merge: settings.count("merge_size", 2, 16)?,
            least_area: area("min_pixels", "size.shortest_edge", least_area)?,
            most_area: area("max_pixels", "size.longest_edge", most_area)?,
            pixels: PixelSettings::read(settings, FilterType::CatmullRom, CLIP_MEAN, CLIP_DEVIATION)?,
        })
    }

    /// The nearest size in whole blocks whose area is in range.
    fn fit(self, size: Size) -> Result<Size> {
        let Size { width, height } = size;
        if width.max(height) > MAX_ASPECT_RATIO * width.min(height) {
            return Err(MediaError::Input(format!(
                "{width} x {height} pixels is too narrow: the aspect ratio must be at most {MAX_ASPECT_RATIO}"
            )));
        }
        let block = self.side * self.merge;
        let in_blocks = |blocks: &dyn Fn(f64) -> f64| {
            let side = |pixels: usize| (blocks(pixels as f64) as usize).saturating_mul(block);
            Size { width: side(width), height: side(height) }
        };
        let (area, block) = (size.area() as f64, block as f64);
        let nearest = in_blocks(&|side| (side / block).round_ties_even());
        if nearest.area() > self.most_area {
            let shrink = (area / self.most_area as f64).sqrt();
            in_blocks(&|side| (side / shrink / block).floor().max(1.0)).checked()
        } else if nearest.area() < self.least_area {
            let grow = (self.least_area as f64 / area).sqrt();
            in_blocks(&|side| (side * grow / block).ceil()).checked()
        } else {
            Ok(nearest)
        }
    }

    fn tokens(self, size: Size, frames: usize) -> usize {
        frames.div_ceil(self.depth) * (size.area() / (self.side * self.merge).pow(2))
    }
}

/// Frames on their way into one tensor, ordered by step, block, patch, channel, frame, row and column.
struct Patches {
    patching: Patching,
    size: Size,
    /// The colour planes of each frame of the unfinished step.
    pending: Vec<Vec<u8>>,
    levels: Vec<u8>,
}

impl Patches {
    fn new(patching: Patching, size: Size, frames: usize) -> Self {
        let levels = Vec::with_capacity(frames.next_multiple_of(patching.depth) * 3 * size.area());
        Self { patching, size, pending: Vec::new(), levels }
    }

    fn push(&mut self, frame: Picture) -> Result<()> {
        let mut planes = Vec::new();
        frame.resized(self.size, self.patching.pixels.filter)?.append_planes(0, 0, self.size, &mut planes);
        self.pending.push(planes);
        if self.pending.len() == self.patching.depth {
            self.finish_step();
        }
        Ok(())
    }

    /// A step that is short of frames repeats its last one.
    fn finish_step(&mut self) {
        let Some(last) = self.pending.last() else { return };
        let (Patching { side, depth, merge, .. }, Size { width, .. }) = (self.patching, self.size);
        let blocks_across = width / (side * merge);
        for index in 0..self.size.area() / (side * side) {
            let (block, patch) = (index / (merge * merge), index % (merge * merge));
            let top = (block / blocks_across * merge + patch / merge) * side;
            let left = (block % blocks_across * merge + patch % merge) * side;
            for channel in 0..3 {
                for frame in 0..depth {
                    let planes = self.pending.get(frame).unwrap_or(last);
                    let from_corner = &planes[channel * self.size.area() + top * width + left..];
                    for row in from_corner.chunks(width).take(side) {
                        self.levels.extend_from_slice(&row[..side]);
                    }
                }
            }
        }
        self.pending.clear();
    }

    fn finish(mut self, [pixels_name, grid_name]: [&'static str; 2]) -> [(&'static str, Tensor); 2] {
        self.finish_step();
        let Self { patching: Patching { side, depth, pixels, .. }, size, levels, .. } = self;
        let run = depth * side * side;
        let grid = [levels.len() / (3 * depth * size.area()), size.height / side, size.width / side];
        let values = Values::Pixels { levels, run, normalization: pixels.normalization };
        [
            (pixels_name, Tensor::new(&[grid.iter().product(), 3 * run], values)),
            (grid_name, Tensor::new(&[1, 3], Values::Integers(grid.map(|count| count as i64).into()))),
        ]
    }
}

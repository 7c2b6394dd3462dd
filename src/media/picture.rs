//! RGB pictures: resizing them, cutting them up, and scaling their levels.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

use super::error::{MediaError, Result};
use super::settings::Settings;

/// The size of a picture in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// Pillow takes anything larger for a decompression bomb too.
    pub const MAX_AREA: usize = 178_956_970;
    pub const MAX_SIDE: usize = 65_535;

    pub fn square(side: usize) -> Self {
        Self { width: side, height: side }
    }

    pub fn area(self) -> usize {
        self.width * self.height
    }

    pub fn transposed(self) -> Self {
        Self { width: self.height, height: self.width }
    }

    /// Refuses a size that is empty, or too large to hold safely.
    pub fn checked(self) -> Result<Self> {
        let Self { width, height } = self;
        if width.max(height) > Self::MAX_SIDE || self.area() > Self::MAX_AREA {
            return Err(MediaError::Input(format!(
                "{width} x {height} pixels is too large to decode safely; the limit is {} pixels, and {} a side",
                Self::MAX_AREA,
                Self::MAX_SIDE
            )));
        }
        if self.area() == 0 {
            return Err(MediaError::Input(format!("{width} x {height} pixels is empty")));
        }
        Ok(self)
    }
}

/// Rows of red, green and blue bytes.
#[derive(Clone, Debug)]
pub(super) struct Picture {
    pub size: Size,
    pub rgb: Vec<u8>,
}

impl Picture {
    /// Resizes across and then down, as torchvision does. Each pass rounds and clips to bytes,
    /// so the other order, which the library would choose, differs by many levels at sharp edges.
    pub fn resized(self, size: Size, filter: FilterType) -> Result<Self> {
        let across = Size { width: size.width, height: self.size.height };
        self.convolved(across, filter)?.convolved(size, filter)
    }

    fn convolved(self, size: Size, filter: FilterType) -> Result<Self> {
        if size == self.size {
            return Ok(self);
        }
        let (from, to) = (self.size, size.checked()?);
        let source = ImageRef::new(from.width as u32, from.height as u32, &self.rgb, PixelType::U8x3)
            .map_err(MediaError::input)?;
        let mut target = Image::new(to.width as u32, to.height as u32, PixelType::U8x3);
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));
        Resizer::new().resize(&source, &mut target, &options).map_err(MediaError::input)?;
        Ok(Self { size, rgb: target.into_vec() })
    }

    /// Appends the red, the green and the blue plane of the window at `left` and `top`.
    pub fn append_planes(&self, left: usize, top: usize, window: Size, levels: &mut Vec<u8>) {
        let start = levels.len();
        levels.resize(start + 3 * window.area(), 0);
        let (reds, rest) = levels[start..].split_at_mut(window.area());
        let (greens, blues) = rest.split_at_mut(window.area());
        let rows = self.rgb.as_chunks::<3>().0.chunks_exact(self.size.width).skip(top);
        for (row, offset) in rows.zip((0..window.area()).step_by(window.width)) {
            let planes = reds[offset..].iter_mut().zip(&mut greens[offset..]).zip(&mut blues[offset..]);
            for (((red, green), blue), pixel) in planes.zip(&row[left..left + window.width]) {
                [*red, *green, *blue] = *pixel;
            }
        }
    }
}

/// Turns a channel's bytes into the model's input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Normalization {
    /// For each channel, in levels.
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

impl Normalization {
    pub fn apply(&self, channel: usize) -> impl Fn(u8) -> f32 {
        let (mean, deviation) = (self.mean[channel], self.deviation[channel]);
        move |level| (f32::from(level) - mean) / deviation
    }
}

/// The settings that every image and video processor has.
#[derive(Clone, Copy, Debug)]
pub(super) struct PixelSettings {
    pub filter: FilterType,
    pub normalization: Normalization,
}

impl PixelSettings {
    pub fn read(
        settings: &Settings,
        filter: FilterType,
        mean: [f32; 3],
        deviation: [f32; 3],
    ) -> Result<Self> {
        settings.only("do_resize", true)?;
        settings.only("do_rescale", true)?;
        settings.only("do_center_crop", false)?;
        settings.only("input_data_format", String::from("channels_first"))?;
        // The numbers are Pillow's.
        let filter = match settings.get::<u8>("resample")? {
            None => filter,
            Some(1) => FilterType::Lanczos3,
            Some(2) => FilterType::Bilinear,
            Some(3) => FilterType::CatmullRom,
            Some(_) => return Err(settings.refuse("resample")),
        };
        let (mean, deviation) = match settings.or("do_normalize", true)? {
            true => (settings.or("image_mean", mean)?, settings.or("image_std", deviation)?),
            false => ([0.0; 3], [1.0; 3]),
        };
        let levels = (1.0 / settings.or("rescale_factor", 1.0 / 255.0)?) as f32;
        if !levels.is_finite() {
            return Err(settings.refuse("rescale_factor"));
        }
        if deviation.contains(&0.0) {
            return Err(settings.refuse("image_std"));
        }
        let in_levels = |values: [f32; 3]| values.map(|value| value * levels);
        Ok(Self {
            filter,
            normalization: Normalization { mean: in_levels(mean), deviation: in_levels(deviation) },
        })
    }
}

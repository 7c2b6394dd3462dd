//! Which frames of a video are used.

use serde_json::{Map, Value};

use super::error::{MediaError, Result};
use super::settings::Settings;

/// The choice of frames that a request or a model's settings make.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Sampling {
    enabled: Option<bool>,
    fps: Option<f64>,
    num_frames: Option<u32>,
}

/// How many frames a rate may give, and how many make one step in time.
#[derive(Clone, Copy, Debug)]
pub(super) struct FrameBounds {
    pub least: usize,
    pub most: usize,
    pub step: usize,
}

impl Sampling {
    pub fn read(settings: &Settings) -> Result<Self> {
        Ok(Self {
            enabled: settings.get("do_sample_frames")?,
            fps: settings.get("fps")?,
            num_frames: settings.get("num_frames")?,
        })
    }

    /// Unlike a model's settings, a request turns sampling on just by giving a rate or a count.
    pub fn requested(kwargs: &Map<String, Value>) -> Result<Self> {
        let given = Self::read(&Settings::new("chat_template_kwargs", kwargs.clone()))?;
        let implied = (given.fps.is_some() || given.num_frames.is_some()).then_some(true);
        Ok(Self { enabled: given.enabled.or(implied), ..given })
    }

    pub fn or(self, defaults: Self) -> Self {
        Self {
            enabled: self.enabled.or(defaults.enabled),
            fps: self.fps.or(defaults.fps),
            num_frames: self.num_frames.or(defaults.num_frames),
        }
    }

    /// The rising indices of the frames to use, out of `total` at `rate` a second.
    ///
    /// As in Transformers, rounding can add a last index that is past the end.
    pub fn indices(self, total: usize, rate: f64, bounds: FrameBounds) -> Result<Vec<usize>> {
        if self.enabled != Some(true) {
            return Ok((0..total).collect());
        }
        let step = bounds.step as f64;
        let count = match (self.num_frames, self.fps) {
            (Some(count), None) => (f64::from(count) / step).round_ties_even() * step,
            (None, Some(fps)) => {
                let wanted = (total as f64 / rate * fps).max(bounds.least as f64);
                (wanted.min(bounds.most.min(total) as f64) / step).floor() * step
            }
            _ => return Err(MediaError::input("to sample frames, set just one of `fps` and `num_frames`")),
        };
        if count < 1.0 || count > total as f64 {
            return Err(MediaError::Input(format!("cannot sample {count} of its {total} frames")));
        }
        // `torch.arange` counts in double precision and stores single.
        let stride = total as f64 / count;
        let length = (total as f64 / stride).ceil() as usize;
        Ok((0..length).map(|index| (index as f64 * stride) as f32 as usize).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn indices(kwargs: Value, total: usize) -> Result<Vec<usize>> {
        let sampling = Sampling::requested(kwargs.as_object().unwrap())?;
        sampling.indices(total, 10.0, FrameBounds { least: 4, most: 768, step: 2 })
    }

    #[test]
    fn samples_only_when_asked() {
        assert_eq!(indices(json!({}), 3).unwrap(), [0, 1, 2]);
        assert_eq!(indices(json!({"fps": 2, "do_sample_frames": false}), 3).unwrap(), [0, 1, 2]);
        assert_eq!(indices(json!({"fps": 2}), 35).unwrap(), [0, 5, 11, 17, 23, 29]);
        assert_eq!(indices(json!({"fps": 0.1}), 35).unwrap(), [0, 8, 17, 26]);
        assert_eq!(indices(json!({"num_frames": 5}), 10).unwrap(), [0, 2, 5, 7]);
    }

    #[test]
    fn refuses_what_cannot_be_sampled() {
        assert!(indices(json!({"num_frames": 12}), 10).is_err());
        assert!(indices(json!({"fps": 2}), 1).is_err());
        assert!(indices(json!({"fps": 2, "num_frames": 2}), 10).is_err());
    }
}

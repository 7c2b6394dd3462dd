//! Whisper's log-mel spectrogram.

use std::f64::consts::TAU;

use realfft::RealFftPlanner;

use super::error::{MediaError, Result};

/// Samples in a second, in a frame, and from one frame to the next.
pub(super) const RATE: usize = 16_000;
pub(super) const FRAME: usize = 400;
pub(super) const HOP: usize = 160;

const SILENCE: f64 = 1e-10;
/// Powers of ten that are kept below the loudest value.
const DYNAMIC_RANGE: f32 = 8.0;

/// Triangular filters on Slaney's mel scale, each of equal area.
#[derive(Debug)]
pub(super) struct LogMel {
    /// For each band, the frequency bins that it covers and their weights.
    bands: Vec<Vec<(usize, f64)>>,
}

impl LogMel {
    pub fn new(bands: usize) -> Self {
        let top = mel_of(RATE as f64 / 2.0);
        let edge = |index: usize| hertz_of(top * index as f64 / (bands + 1) as f64);
        let band = |index| {
            let (low, peak, high) = (edge(index), edge(index + 1), edge(index + 2));
            let weights = (0..=FRAME / 2).map(|bin| {
                let hertz = (bin * RATE) as f64 / FRAME as f64;
                let height = ((hertz - low) / (peak - low)).min((high - hertz) / (high - peak));
                (bin, height * 2.0 / (high - low))
            });
            weights.filter(|(_, weight)| *weight > 0.0).collect()
        };
        Self { bands: (0..bands).map(band).collect() }
    }

    /// One row of frames for each band, for `samples` padded with silence to `length`.
    pub fn spectrogram(&self, samples: &[f32], length: usize) -> Result<Vec<f32>> {
        let frames = length / HOP;
        let fft = RealFftPlanner::<f64>::new().plan_fft_forward(FRAME);
        let (mut frame, mut spectrum) = (fft.make_input_vec(), fft.make_output_vec());
        let mut scratch = fft.make_scratch_vec();
        let hann: Vec<_> = (0..FRAME).map(|at| 0.5 - 0.5 * (TAU * at as f64 / FRAME as f64).cos()).collect();

        let mut values = vec![SILENCE.log10() as f32; self.bands.len() * frames];
        for index in 0..frames.min((samples.len() + FRAME / 2).div_ceil(HOP)) {
            for (offset, (slot, weight)) in frame.iter_mut().zip(&hann).enumerate() {
                // Frames are centred, and the signal is mirrored at both ends.
                let at = (index * HOP + offset).abs_diff(FRAME / 2);
                let at = at.min(2 * (length - 1) - at);
                *slot = weight * f64::from(samples.get(at).copied().unwrap_or(0.0));
            }
            fft.process_with_scratch(&mut frame, &mut spectrum, &mut scratch).map_err(MediaError::input)?;
            for (band, weights) in self.bands.iter().enumerate() {
                let power: f64 = weights.iter().map(|(bin, weight)| weight * spectrum[*bin].norm_sqr()).sum();
                values[band * frames + index] = power.max(SILENCE).log10() as f32;
            }
        }
        let floor = values.iter().copied().fold(f32::MIN, f32::max) - DYNAMIC_RANGE;
        Ok(values.into_iter().map(|value| (value.max(floor) + 4.0) / 4.0).collect())
    }
}

// Slaney's scale is linear up to the knee, and logarithmic above it.
const KNEE_HERTZ: f64 = 1000.0;
const KNEE_MEL: f64 = 15.0;

fn log_step() -> f64 {
    6.4_f64.ln() / 27.0
}

fn mel_of(hertz_above_knee: f64) -> f64 {
    KNEE_MEL + (hertz_above_knee / KNEE_HERTZ).ln() / log_step()
}

fn hertz_of(mel: f64) -> f64 {
    KNEE_HERTZ * if mel < KNEE_MEL { mel / KNEE_MEL } else { ((mel - KNEE_MEL) * log_step()).exp() }
}

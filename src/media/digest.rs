//! A few numbers that stand for a tensor in a golden. `scripts/reference/media.py` takes the same ones.
//!
//! Each is a mean of the tensor's values, so a tolerance for the values holds for the digest too.

use super::tensor::{Tensor, Values};

const PROBES: usize = 40;
/// Neighbours that a probe averages, which evens out the rounding of different decoders.
const RUN: usize = 8;
/// 2^32 over the golden ratio and over the square root of two: probes spread evenly over any shape.
const ROW_STRIDE: u64 = 2_654_435_769;
const COLUMN_STRIDE: u64 = 3_037_000_499;

const PIXEL_TOLERANCE_IN_LEVELS: f64 = 2.0;
const FLOAT_TOLERANCE: f64 = 1e-3;

impl Tensor {
    /// A small tensor's values; otherwise the mean of all and of some short runs along the last axis.
    pub(crate) fn digest(&self) -> Vec<f64> {
        let length = self.len();
        if length <= PROBES {
            return (0..length).map(|index| self.value(index)).collect();
        }
        let mean = |start: usize, count: usize| {
            (start..start + count).map(|index| self.value(index)).sum::<f64>() / count as f64
        };
        let width = self.shape().last().copied().unwrap_or(1);
        let run = RUN.min(width);
        let probes = (1..=PROBES as u64).map(|probe| {
            let pick =
                |stride: u64, choices: usize| ((probe * stride % (1 << 32) * choices as u64) >> 32) as usize;
            // Sound is padded to 30 seconds, so every other probe keeps to the start of the axis.
            let columns = if probe % 2 == 0 { width - run + 1 } else { (width - run) / 32 + 1 };
            mean(pick(ROW_STRIDE, length / width) * width + pick(COLUMN_STRIDE, columns), run)
        });
        // Integers are summed, which is exact in any order and counts a mask's ones.
        let whole = if self.holds_integers() { self.sum() } else { self.sum() / length as f64 };
        std::iter::once(whole).chain(probes).collect()
    }

    fn sum(&self) -> f64 {
        match &self.values {
            Values::Floats(values) => values.iter().copied().map(f64::from).sum(),
            Values::Integers(values) => values.iter().sum::<i64>() as f64,
            Values::Ones => self.len() as f64,
            // Levels add up many times faster than their floats.
            Values::Pixels { levels, run, normalization } => (levels.chunks(*run).zip((0..3).cycle()))
                .map(|(run, channel)| {
                    let total = run.iter().copied().map(u64::from).sum::<u64>() as f64;
                    let mean = f64::from(normalization.mean[channel]);
                    (total - mean * run.len() as f64) / f64::from(normalization.deviation[channel])
                })
                .sum(),
        }
    }

    /// How far a faithful engine's digest may lie from this one, on lossless input.
    pub(crate) fn tolerance(&self) -> f64 {
        match &self.values {
            Values::Integers(_) | Values::Ones => 0.0,
            Values::Floats(_) => FLOAT_TOLERANCE,
            Values::Pixels { normalization, .. } => {
                let narrowest = normalization.deviation.into_iter().fold(f32::INFINITY, f32::min);
                PIXEL_TOLERANCE_IN_LEVELS / f64::from(narrowest)
            }
        }
    }
}

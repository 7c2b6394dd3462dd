//! One input of a model.

use std::io::{self, Write};

use super::picture::Normalization;

/// A tensor of 32-bit floats or 64-bit integers, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    shape: Vec<usize>,
    /// The axis along which the items of one conversation are joined. Those before it have length 1.
    item_axis: usize,
    pub(super) values: Values,
}

/// Pixels and their masks are most of a data set's bytes, so they are widened only on the way out.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Values {
    Floats(Vec<f32>),
    Integers(Vec<i64>),
    Ones,
    /// Red, green and blue take turns, `run` levels at a time.
    Pixels {
        levels: Vec<u8>,
        run: usize,
        normalization: Normalization,
    },
}

/// Values written at a time: few enough to stay in the cache.
const CHUNK: usize = 32 * 1024;

impl Tensor {
    pub(super) fn new(shape: &[usize], values: Values) -> Self {
        Self { shape: shape.into(), item_axis: 0, values }
    }

    /// Adds a first axis for the conversation, which Idefics3 has even for a batch of one.
    pub(super) fn in_batch(mut self) -> Self {
        self.shape.insert(0, 1);
        self.item_axis += 1;
        self
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn holds_integers(&self) -> bool {
        matches!(self.values, Values::Integers(_) | Values::Ones)
    }

    /// The values, if they are floats.
    pub fn to_f32(&self) -> Option<Vec<f32>> {
        match &self.values {
            Values::Floats(values) => Some(values.clone()),
            Values::Pixels { levels, run, normalization } => {
                let mut values = Vec::with_capacity(levels.len());
                for (index, run) in levels.chunks(*run).enumerate() {
                    values.extend(run.iter().copied().map(normalization.apply(index % 3)));
                }
                Some(values)
            }
            Values::Integers(_) | Values::Ones => None,
        }
    }

    /// The values, if they are integers.
    pub fn to_i64(&self) -> Option<Vec<i64>> {
        match &self.values {
            Values::Integers(values) => Some(values.clone()),
            Values::Ones => Some(vec![1; self.len()]),
            Values::Floats(_) | Values::Pixels { .. } => None,
        }
    }

    pub(super) fn value(&self, index: usize) -> f64 {
        match &self.values {
            Values::Floats(values) => values[index].into(),
            Values::Integers(values) => values[index] as f64,
            Values::Ones => 1.0,
            Values::Pixels { levels, run, normalization } => {
                normalization.apply(index / run % 3)(levels[index]).into()
            }
        }
    }

    /// Joins another item's tensor to this one, or returns `None` if they are not alike.
    pub(super) fn append(&mut self, other: Self) -> Option<()> {
        let axis = self.item_axis;
        if self.shape.get(axis + 1..) != other.shape.get(axis + 1..) {
            return None;
        }
        match (&mut self.values, other.values) {
            (Values::Floats(values), Values::Floats(more)) => values.extend(more),
            (Values::Integers(values), Values::Integers(more)) => values.extend(more),
            (Values::Ones, Values::Ones) => {}
            (Values::Pixels { levels, .. }, Values::Pixels { levels: more, .. }) => levels.extend(more),
            _ => return None,
        }
        self.shape[axis] += other.shape[axis];
        Some(())
    }

    pub(super) fn write_little_endian(&self, output: &mut impl Write) -> io::Result<()> {
        match &self.values {
            Values::Floats(values) => values.chunks(CHUNK).try_for_each(|chunk| {
                output.write_all(Vec::from_iter(chunk.iter().map(|value| value.to_le_bytes())).as_flattened())
            }),
            Values::Integers(values) => output
                .write_all(Vec::from_iter(values.iter().map(|value| value.to_le_bytes())).as_flattened()),
            Values::Ones => {
                let (ones, length) = (vec![1_i64.to_le_bytes(); CHUNK], self.len());
                (0..length)
                    .step_by(CHUNK)
                    .try_for_each(|done| output.write_all(ones[..CHUNK.min(length - done)].as_flattened()))
            }
            Values::Pixels { levels, run, normalization } => {
                let mut pending = Vec::with_capacity(2 * CHUNK);
                for (index, run) in levels.chunks(*run).enumerate() {
                    let normalize = normalization.apply(index % 3);
                    for chunk in run.chunks(CHUNK) {
                        pending.extend(chunk.iter().map(|level| normalize(*level).to_le_bytes()));
                        if pending.len() >= CHUNK {
                            output.write_all(pending.as_flattened())?;
                            pending.clear();
                        }
                    }
                }
                output.write_all(pending.as_flattened())
            }
        }
    }
}

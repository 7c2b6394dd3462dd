//! The tensors that go to a model beside its token ids.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::error::{MediaError, Result};
use super::tensor::Tensor;

/// Tensors by the names that the model's `forward` takes, such as `pixel_values`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features(BTreeMap<&'static str, Tensor>);

impl Features {
    pub(super) fn new(tensors: impl IntoIterator<Item = (&'static str, Tensor)>) -> Self {
        Self(tensors.into_iter().collect())
    }

    /// The tensor of this name.
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.0.get(name)
    }

    /// Every tensor, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Tensor)> {
        self.0.iter().map(|(name, tensor)| (*name, tensor))
    }

    /// Adds the next item of a conversation, as Transformers batches them.
    pub(super) fn append(&mut self, next: Self) -> Result<()> {
        for (name, tensor) in next.0 {
            match self.0.entry(name) {
                Entry::Vacant(entry) => _ = entry.insert(tensor),
                Entry::Occupied(mut entry) => (entry.get_mut().append(tensor))
                    .ok_or_else(|| MediaError::Unsupported(format!("the items' `{name}` differ in shape")))?,
            }
        }
        Ok(())
    }

    /// Writes a safetensors file piece by piece, so it needs no memory of the file's size.
    pub fn write_safetensors(&self, output: &mut impl Write) -> io::Result<()> {
        // The wider type goes first, which keeps every tensor aligned.
        let mut tensors: Vec<_> = self.iter().collect();
        tensors.sort_by_key(|(_, tensor)| !tensor.holds_integers());
        let mut end = 0;
        let entries = tensors.iter().map(|(name, tensor)| {
            let dtype = if tensor.holds_integers() { Dtype::I64 } else { Dtype::F32 };
            let start = end;
            end += tensor.len() * dtype.bitsize() / 8;
            (name.to_string(), TensorInfo { dtype, shape: tensor.shape().into(), data_offsets: (start, end) })
        });
        let mut header =
            serde_json::to_vec(&Metadata::new(None, entries.collect()).map_err(io::Error::other)?)?;
        header.resize(header.len().next_multiple_of(8), b' ');
        output.write_all(&(header.len() as u64).to_le_bytes())?;
        output.write_all(&header)?;
        tensors.iter().try_for_each(|(_, tensor)| tensor.write_little_endian(output))
    }
}

#[cfg(test)]
mod tests {
    use safetensors::SafeTensors;

    use super::super::picture::Normalization;
    use super::super::tensor::Values;
    use super::*;

    fn item(levels: [u8; 3]) -> Features {
        let normalization = Normalization { mean: [0.0, 10.0, 20.0], deviation: [1.0, 2.0, 4.0] };
        let pixels = Values::Pixels { levels: levels.into(), run: 1, normalization };
        Features::new([
            ("a_pixels", Tensor::new(&[1, 3], pixels).in_batch()),
            ("grid", Tensor::new(&[1, 2], Values::Integers(vec![levels[0].into(), -1]))),
            ("mask", Tensor::new(&[1, 40_000], Values::Ones)),
        ])
    }

    #[test]
    fn batched_items_read_back_from_safetensors() {
        let mut features = item([1, 12, 24]);
        features.append(item([2, 14, 28])).unwrap();
        let mut file = Vec::new();
        features.write_safetensors(&mut file).unwrap();

        let read = SafeTensors::deserialize(&file).unwrap();
        let pixels = read.tensor("a_pixels").unwrap();
        let expected = [1.0_f32, 1.0, 1.0, 2.0, 2.0, 2.0];
        assert_eq!(pixels.shape(), [1, 2, 3]);
        assert_eq!(pixels.data(), expected.map(f32::to_le_bytes).as_flattened());
        assert_eq!(features.get("a_pixels").unwrap().to_f32().unwrap(), expected);
        assert_eq!(read.tensor("grid").unwrap().data(), [1, -1, 2, -1].map(i64::to_le_bytes).as_flattened());
        assert_eq!(read.tensor("mask").unwrap().data(), 1_i64.to_le_bytes().repeat(80_000));
    }
}

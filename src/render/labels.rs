//! From a sample to labelled rows.

use super::{Error, Renderer, Row, RowOptions};
use crate::chat::Sample;

impl Renderer {
    /// The training rows of a sample.
    pub fn rows(&self, _sample: &Sample, _options: &RowOptions) -> Result<Vec<Row>, Error> {
        Err(Error::Unsupported("labels are not built yet".into()))
    }
}

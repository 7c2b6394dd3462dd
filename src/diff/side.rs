//! One of the two models, and what it makes of a request.

use std::ops::Range;

use serde::Serialize;

use super::DiffError;
use crate::audit::Subject;
use crate::chat::Request;
use crate::jinja::Dialect;
use crate::model::Model;
use crate::render::{Error, Renderer};

pub(super) struct Side {
    /// `A` or `B`.
    pub name: &'static str,
    pub subject: Subject,
    /// Slower, but it knows the line that wrote each byte.
    pub traced: Renderer,
}

/// What one side gives for an example.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Outcome {
    pub text: Option<String>,
    /// Why there is no text, or no mask.
    pub error: Option<String>,
    /// Given where the ids differ.
    pub input_ids: Option<Vec<u32>>,
    /// The text of each generation span. Given where the masks differ.
    pub trained: Option<Vec<String>>,
    /// The template's line behind the difference, from 1.
    pub line: Option<usize>,
}

impl Side {
    pub fn new(name: &'static str, model: Model) -> Result<Self, DiffError> {
        let traced = Renderer::with_dialect(model.clone(), Dialect::Traced);
        let subject = Subject::new(model).map_err(|error| failed(name, error))?;
        Ok(Self { name, subject, traced })
    }

    /// Which tokens are trained. With no tokenizer of the model's own, which bytes are.
    pub fn mask(
        &self,
        request: &Request,
        text: &str,
        spans: &[Range<usize>],
        in_tokens: bool,
    ) -> Result<Vec<bool>, Error> {
        let renderer = &self.subject.renderer;
        if in_tokens {
            return renderer.encode(request)?.assistant_masks();
        }
        let mut mask = vec![false; text.len()];
        spans.iter().for_each(|span| mask[span.clone()].fill(true));
        Ok(mask)
    }
}

pub(super) fn failed(side: &'static str, error: impl Into<Error>) -> DiffError {
    DiffError::Side { side, cause: error.into().into() }
}

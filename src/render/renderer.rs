//! The renderer: one model, any number of requests.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use super::{Error, context, mask};
use crate::chat::Request;
use crate::jinja::{Dialect, Template, TemplateError};
use crate::model::Model;

/// Renders requests for one model. Share it between threads.
#[derive(Debug)]
pub struct Renderer {
    model: Model,
    dialect: Dialect,
    compiled: RwLock<HashMap<String, Arc<Template>>>,
}

/// A conversation as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// The exact text.
    pub text: String,
    spans: Result<Vec<Range<usize>>, TemplateError>,
}

impl Rendered {
    /// The byte range that each `{% generation %}` block wrote.
    ///
    /// It fails for a block whose span Transformers misplaces, such as one inside a macro.
    pub fn generation_spans(&self) -> Result<&[Range<usize>], Error> {
        self.spans.as_deref().map_err(|error| error.clone().into())
    }
}

/// A conversation as text and tokens.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The text that the tokens encode.
    pub rendered: Rendered,
    /// The token ids.
    pub input_ids: Vec<u32>,
}

impl Renderer {
    /// Loads a model by the names that [`Model::load`] takes.
    pub fn load(name: &str) -> Result<Self, Error> {
        Ok(Self::new(Model::load(name)?))
    }

    /// A renderer for this model. Templates are compiled on first use.
    pub fn new(model: Model) -> Self {
        Self::with_dialect(model, Dialect::Exact)
    }

    pub(crate) fn with_dialect(model: Model, dialect: Dialect) -> Self {
        Self { model, dialect, compiled: RwLock::default() }
    }

    /// The model that this renders for.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The text that `apply_chat_template` gives. It does not load the tokenizer.
    pub fn render(&self, request: &Request) -> Result<Rendered, Error> {
        let template = self.template_for(request)?;
        if request.messages.is_empty() {
            return Err(Error::Request("the conversation has no messages".into()));
        }
        let messages =
            request.messages.iter().enumerate().map(|(i, message)| context::message_value(i, message));
        let context =
            context::context(request, messages.collect::<Result<_, _>>()?, self.model.special_tokens())?;
        let output = template.render(&context)?;
        Ok(Rendered { text: output.text, spans: output.spans })
    }

    /// The text and its token ids.
    pub fn encode(&self, request: &Request) -> Result<Encoded, Error> {
        let rendered = self.render(request)?;
        let input_ids = self.model.tokenizer()?.encode(&rendered.text)?;
        Ok(Encoded { rendered, input_ids })
    }

    /// Which tokens lie in generation blocks, as Transformers' `assistant_masks`.
    pub fn assistant_masks(&self, encoded: &Encoded) -> Result<Vec<bool>, Error> {
        let spans = encoded.rendered.generation_spans()?;
        if spans.is_empty() {
            return Ok(vec![false; encoded.input_ids.len()]);
        }
        let tokens = self.model.tokenizer()?.offsets(&encoded.rendered.text, &encoded.input_ids)?;
        Ok(mask::overlapping(&tokens, spans))
    }

    /// The compiled template that renders this request.
    pub(crate) fn template_for(&self, request: &Request) -> Result<Arc<Template>, Error> {
        let named = self.model.templates();
        let source = match &request.chat_template {
            Some(given) => named.get(given).unwrap_or(given),
            None => (request.tools.as_ref().and_then(|_| named.get("tool_use")))
                .or_else(|| named.get("default"))
                .ok_or_else(|| Error::Request("the model has several templates and no default".into()))?,
        };
        if let Some(template) = self.compiled.read().unwrap_or_else(PoisonError::into_inner).get(source) {
            return Ok(template.clone());
        }
        let template = Arc::new(Template::compile(source, self.dialect)?);
        self.compiled
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(source.clone(), template.clone());
        Ok(template)
    }
}

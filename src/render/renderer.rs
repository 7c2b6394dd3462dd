//! The renderer: one model, any number of requests.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::content_format::{ContentFormats, Support};
use super::conversation::Conversation;
use super::encoder::{Encoder, Treatment};
use super::media::Processor;
use super::templates::{Choice, Templates};
use super::{Encoded, Error, continuation};
use crate::chat::{ContentFormat, Escape, Request};
use crate::jinja::{Dialect, Output, Template, TemplateError, Value};
use crate::model::{Model, ModelError};

/// Renders requests for one model. Share it between threads.
#[derive(Debug)]
pub struct Renderer {
    model: Model,
    pub(super) templates: Templates,
    pub(super) formats: ContentFormats,
    pub(super) processor: Processor,
    pub(super) special_tokens: Result<Vec<(String, Value)>, TemplateError>,
    /// The bytes in the tokenizer's longest added token.
    pub(super) longest_token: OnceLock<usize>,
    model_escape: OnceLock<Result<Escape, ModelError>>,
}

/// A conversation as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// The exact text.
    pub text: String,
    pub(super) spans: Result<Vec<Range<usize>>, TemplateError>,
    lines: Vec<(usize, usize)>,
    continued: bool,
}

impl Rendered {
    pub(super) fn new(output: Output, continued: bool) -> Self {
        Self { text: output.text, spans: output.spans, lines: output.lines, continued }
    }

    /// The line of the template that wrote this byte, if the renderer traces that.
    pub(crate) fn line_at(&self, offset: usize) -> Option<usize> {
        let begun = &self.lines[..self.lines.partition_point(|(start, _)| *start <= offset)];
        begun.last().map(|(_, line)| *line)
    }

    /// The byte range that each `{% generation %}` block wrote.
    ///
    /// It fails for a block whose span Transformers misplaces, such as one inside a macro, and for a
    /// request that continues its last message.
    pub fn generation_spans(&self) -> Result<&[Range<usize>], Error> {
        if self.continued {
            return Err(continuation::refusal("masks are only given for finished messages"));
        }
        self.spans.as_deref().map_err(|error| error.clone().into())
    }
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
        let special_tokens = model.special_tokens().iter();
        Self {
            templates: Templates::new(&model, dialect),
            formats: ContentFormats::default(),
            processor: Processor::default(),
            special_tokens: special_tokens
                .map(|(name, token)| Ok((name.clone(), Value::from_json(token)?)))
                .collect(),
            longest_token: OnceLock::new(),
            model_escape: OnceLock::new(),
            model,
        }
    }

    /// The model that this renders for.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The text that `apply_chat_template` gives. It does not load the tokenizer.
    pub fn render(&self, request: &Request) -> Result<Rendered, Error> {
        let conversation = Conversation::new(self, request)?;
        conversation.render(conversation.as_asked())
    }

    /// The text and the token ids that `apply_chat_template` gives.
    ///
    /// As there, a special token in a message becomes a control id. Give text from strangers to
    /// [`encode_escaped`](Self::encode_escaped) instead.
    pub fn encode(&self, request: &Request) -> Result<Encoded, Error> {
        self.encode_escaped(request, self.model_escape()?)
    }

    /// The same text, with the control tokens that come from the request encoded as ordinary text.
    pub fn encode_escaped(&self, request: &Request, escape: Escape) -> Result<Encoded, Error> {
        self.encode_as(request, Treatment::text(escape))
    }

    pub(crate) fn encode_as(&self, request: &Request, treatment: Treatment<'_>) -> Result<Encoded, Error> {
        let conversation = Conversation::treated(self, request, treatment)?;
        Encoder::new(&conversation, treatment)?.encode_with_masks(conversation.as_asked())
    }

    /// Whether the template that renders this request takes `content` as a string or as parts.
    pub fn content_format(&self, request: &Request) -> Result<ContentFormat, Error> {
        Ok(self.content_support(request)?.format())
    }

    pub(crate) fn content_support(&self, request: &Request) -> Result<Support, Error> {
        self.formats.detect(self, request)
    }

    /// The compiled template that renders this request.
    pub(crate) fn template_for(&self, request: &Request) -> Result<Arc<Template>, Error> {
        Ok(self.templates.compiled(&self.model, Choice::new(&self.model, request, true)?)?.template.clone())
    }

    /// Each of the model's own templates, with its name.
    pub(crate) fn own_templates(&self) -> impl Iterator<Item = (&str, Result<Arc<Template>, Error>)> {
        let compiled = |index| Ok(self.templates.compiled(&self.model, Choice::Own(index))?.template.clone());
        self.model.templates().keys().enumerate().map(move |(index, name)| (name.as_str(), compiled(index)))
    }

    /// The source of the request's template, which need not compile.
    pub(crate) fn source_for<'r>(&'r self, request: &'r Request) -> Result<&'r str, Error> {
        Ok(Choice::new(&self.model, request, true)?.source(&self.model))
    }

    /// What Transformers escapes unasked: nothing, unless the model turns on `sanitize_control_tokens`.
    pub(crate) fn model_escape(&self) -> Result<Escape, Error> {
        let read = || {
            let config = self.model.config("tokenizer_config.json")?.unwrap_or_default();
            let sanitizes = config.get("sanitize_control_tokens").is_some_and(|on| on == true);
            Ok(if sanitizes { Escape::Control } else { Escape::Off })
        };
        Ok(self.model_escape.get_or_init(read).clone()?)
    }
}

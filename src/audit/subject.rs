//! The model under audit, made ready to be probed.

use std::collections::BTreeSet;

use jiff::civil::{DateTime, datetime};
use serde_json::{Map, Value};

use super::conversation::{chat, user};
use crate::chat::Request;
use crate::jinja::{Dialect, Template, TemplateErrorKind};
use crate::model::{Model, Tokenizer};
use crate::render::{Error, Rendered, Renderer};

/// The clock that probes run under, where the template reads one.
const NOW: DateTime = datetime(2026, 3, 4, 5, 6, 7, 0);

/// Start-of-sequence tokens that templates are known to spell out.
const KNOWN_BOS: [&str; 5] =
    ["<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|startoftext|>", "<bos>", "<s>"];

pub(crate) struct Subject {
    pub renderer: Renderer,
    /// The variables that any of the model's templates reads.
    pub variables: BTreeSet<String>,
    /// The literals and fixed text of all its templates. Comments are not among them.
    pub literals: Vec<String>,
    pub has_generation_blocks: bool,
    reads_clock: bool,
    /// Special tokens for a template that came without its own.
    placeholders: Map<String, Value>,
}

impl Subject {
    pub fn new(model: Model) -> Result<Self, Error> {
        let compile = |source: &String| Template::compile(source, Dialect::Exact);
        let templates = model.templates().values().map(compile).collect::<Result<Vec<_>, _>>()?;
        let mut subject = Self {
            variables: templates.iter().flat_map(Template::variables).collect(),
            literals: templates.iter().flat_map(Template::literals).collect(),
            has_generation_blocks: templates.iter().any(|template| !template.generation_lines().is_empty()),
            reads_clock: templates.iter().any(|template| template.source().contains("strftime_now")),
            placeholders: Map::new(),
            renderer: Renderer::new(model),
        };
        subject.placeholders = subject.missing_special_tokens();
        // A template that runs away here would do so on each of a thousand probes.
        match subject.render(&chat([user()])) {
            Err(Error::Template(error)) if error.kind == TemplateErrorKind::Limit => Err(error.into()),
            _ => Ok(subject),
        }
    }

    /// Without these, a template that is sound on its own model would crash or seem to never stop.
    fn missing_special_tokens(&self) -> Map<String, Value> {
        let model = self.model();
        let bos = KNOWN_BOS.into_iter().find(|token| self.mentions(token)).unwrap_or("<s>");
        let is_missing = |name: &str| {
            model.has_stand_in_tokenizer()
                || !(model.has_tokenizer() || model.special_tokens().contains_key(name))
        };
        [("bos_token", bos), ("eos_token", "</s>"), ("pad_token", "<pad>"), ("unk_token", "<unk>")]
            .into_iter()
            .filter(|(name, _)| self.variables.contains(*name) && is_missing(name))
            .map(|(name, token)| (name.into(), token.into()))
            .collect()
    }

    pub fn model(&self) -> &Model {
        self.renderer.model()
    }

    /// The model's own tokenizer, or why nothing can be proved about its tokens.
    pub fn tokenizer(&self) -> Result<&Tokenizer, String> {
        let model = self.model();
        if model.has_stand_in_tokenizer() {
            Err("the tokenizer is a stand-in, which proves nothing about the real one".into())
        } else if model.has_tokenizer() {
            model.tokenizer().map_err(|error| error.to_string())
        } else {
            Err("there is no tokenizer; audit the model, with this file as its --template".into())
        }
    }

    pub fn special_token(&self, name: &str) -> Option<&str> {
        let own = self.model().special_tokens().get(name).filter(|_| !self.model().has_stand_in_tokenizer());
        self.placeholders.get(name).or(own)?.as_str().filter(|token| !token.is_empty())
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.literals.iter().any(|literal| literal.contains(text))
    }

    /// Whether the template has exactly this string or attribute name.
    pub fn names(&self, name: &str) -> bool {
        self.literals.iter().any(|literal| literal == name)
    }

    /// Whether the template assigns this variable, which may hide a kwarg of the same name.
    pub fn sets(&self, name: &str) -> bool {
        self.model().templates().values().any(|source| source.contains(&format!("set {name}")))
    }

    /// Adds what makes a request render the same anywhere: special tokens and the time.
    pub fn pinned(&self, mut request: Request) -> Request {
        for (name, token) in &self.placeholders {
            request.chat_template_kwargs.entry(name).or_insert_with(|| token.clone());
        }
        request.now = request.now.or_else(|| self.reads_clock.then_some(NOW));
        request
    }

    pub fn template_name(&self, request: &Request) -> Option<String> {
        let template = self.renderer.template_for(request).ok()?;
        self.model()
            .templates()
            .iter()
            .find(|(_, source)| *source == template.source())
            .map(|(name, _)| name.clone())
    }

    pub fn render(&self, request: &Request) -> Result<Rendered, Error> {
        self.renderer.render(&self.pinned(request.clone()))
    }

    pub fn text(&self, request: &Request) -> Option<String> {
        self.render(request).ok().map(|rendered| rendered.text)
    }
}

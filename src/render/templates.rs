//! Which template renders a request, and what is worked out once for each.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::Error;
use super::guard::Guard;
use super::wording::Wording;
use crate::chat::{Escape, Request};
use crate::jinja::{Dialect, Template, TemplateError};
use crate::model::Model;

/// How many of the templates that came with requests stay compiled.
const KEPT_TEMPLATES: usize = 64;

/// A template, with what escaping and loss checks need to know of it.
#[derive(Debug)]
pub(super) struct Compiled {
    pub template: Arc<Template>,
    wording: OnceLock<Wording>,
    special: OnceLock<Result<Guard, Error>>,
    control: OnceLock<Result<Guard, Error>>,
}

impl Compiled {
    fn new(source: &str, dialect: Dialect) -> Result<Arc<Self>, TemplateError> {
        Ok(Arc::new(Self {
            template: Arc::new(Template::compile(source, dialect)?),
            wording: OnceLock::new(),
            special: OnceLock::new(),
            control: OnceLock::new(),
        }))
    }

    pub fn wording(&self) -> &Wording {
        self.wording.get_or_init(|| Wording::new(self.template.literals()))
    }

    /// The tokens to keep out of the data, unless escaping is off.
    pub fn guard(&self, model: &Model, escape: Escape) -> Result<Option<&Guard>, Error> {
        let guard = match escape {
            Escape::Off => return Ok(None),
            Escape::Special => self.special.get_or_init(|| Guard::special(model, self.wording())),
            Escape::Control => self.control.get_or_init(|| Guard::control(model, self.wording())),
        };
        guard.as_ref().map(Some).map_err(Clone::clone)
    }
}

/// The template that renders a request.
#[derive(Clone, Copy)]
pub(super) enum Choice<'r> {
    /// Its place among [`Model::templates`].
    Own(usize),
    Given(&'r str),
}

impl<'r> Choice<'r> {
    /// Transformers' tokenizers go `by_tools` to the `tool_use` template; its processors do not.
    pub fn new(model: &Model, request: &'r Request, by_tools: bool) -> Result<Self, Error> {
        let find = |name: &str| model.templates().keys().position(|known| known == name).map(Self::Own);
        match &request.chat_template {
            Some(given) => {
                Ok(find(given).filter(|_| model.has_named_templates()).unwrap_or(Self::Given(given)))
            }
            None => (request.tools.as_ref().filter(|_| by_tools).and_then(|_| find("tool_use")))
                .or_else(|| find("default"))
                .ok_or_else(|| no_default(model)),
        }
    }

    pub fn source(self, model: &'r Model) -> &'r str {
        match self {
            Self::Own(index) => &model.templates()[index],
            Self::Given(source) => source,
        }
    }
}

/// The templates of one renderer, each compiled on first use.
#[derive(Debug)]
pub(super) struct Templates {
    dialect: Dialect,
    /// In the order of [`Model::templates`].
    own: Vec<OnceLock<Result<Arc<Compiled>, TemplateError>>>,
    /// The newest first.
    given: RwLock<VecDeque<Arc<Compiled>>>,
}

impl Templates {
    pub fn new(model: &Model, dialect: Dialect) -> Self {
        Self { dialect, own: vec![OnceLock::new(); model.templates().len()], given: RwLock::default() }
    }

    pub fn compiled(&self, model: &Model, choice: Choice<'_>) -> Result<Arc<Compiled>, Error> {
        match choice {
            Choice::Own(index) => Ok(self.own[index]
                .get_or_init(|| Compiled::new(choice.source(model), self.dialect))
                .clone()?),
            Choice::Given(source) => self.given(source),
        }
    }

    fn given(&self, source: &str) -> Result<Arc<Compiled>, Error> {
        let kept = self.given.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kept.iter().find(|known| known.template.source() == source) {
            return Ok(known.clone());
        }
        drop(kept);
        let compiled = Compiled::new(source, self.dialect)?;
        let mut kept = self.given.write().unwrap_or_else(PoisonError::into_inner);
        kept.truncate(KEPT_TEMPLATES - 1);
        kept.push_front(compiled.clone());
        Ok(compiled)
    }
}

fn no_default(model: &Model) -> Error {
    let names: Vec<_> = model.templates().keys().map(String::as_str).collect();
    Error::Request(format!(
        "the model has no default template; set `chat_template` to one of: {}",
        names.join(", ")
    ))
}

//! A request converted once, so that any of its prefixes can be rendered.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use serde_json::Value as Json;

use super::continuation::{self, OpenText};
use super::templates::{Choice, Compiled};
use super::{Error, Rendered, Renderer, Treatment, context, media};
use crate::chat::{Escape, Request};
use crate::jinja::{Context, Output, Passes, Value};

pub(super) const THINKING_SWITCH: &str = "enable_thinking";

/// One way to render a conversation.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    /// How many messages, from the first.
    pub messages: usize,
    pub generation_prompt: bool,
    /// `enable_thinking`, unless the request sets it.
    pub thinking: Option<bool>,
}

impl View {
    pub fn finished(messages: usize) -> Self {
        Self { messages, generation_prompt: false, thinking: None }
    }

    /// The prompt of the message at `index`, with this view's settings.
    pub fn prompt_of(self, index: usize) -> Self {
        Self { messages: index, generation_prompt: true, ..self }
    }
}

/// A piece of the data in a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Message(usize),
    Tool(usize),
    Document(usize),
    Kwarg,
}

/// A request's data in the form that templates read.
#[derive(Clone, Debug)]
pub(super) struct Values {
    messages: Vec<Value>,
    tools: Value,
    documents: Value,
    /// In the order of the request's kwargs.
    kwargs: Vec<Value>,
    /// All but the messages, with the special tokens, as a dict of variables.
    shared: OnceCell<Value>,
}

pub(super) struct Conversation<'r> {
    pub renderer: &'r Renderer,
    pub compiled: Arc<Compiled>,
    pub request: &'r Request,
    /// In the content format that the request asks for.
    pub messages: Cow<'r, [Json]>,
    open_text: Option<OpenText>,
    values: Values,
    passes: Option<RefCell<Passes>>,
}

impl<'r> Conversation<'r> {
    pub fn new(renderer: &'r Renderer, request: &'r Request) -> Result<Self, Error> {
        Self::treated(renderer, request, Treatment::text(Escape::Off))
    }

    /// With media to expand, the request is read as a processor reads it.
    pub fn treated(
        renderer: &'r Renderer,
        request: &'r Request,
        treatment: Treatment<'_>,
    ) -> Result<Self, Error> {
        let choice = Choice::new(renderer.model(), request, !treatment.expand_media)?;
        let compiled = renderer.templates.compiled(renderer.model(), choice)?;
        context::check_kwargs(&request.chat_template_kwargs)?;
        let mut messages = renderer.formats.convert(renderer, request)?;
        if treatment.expand_media {
            media::respell(&mut messages);
        }
        let Some(last) = messages.len().checked_sub(1) else {
            return Err(no_messages());
        };
        let open_text = (request.continue_final_message.field())
            .map(|field| OpenText::tag(last, &mut messages.to_mut()[last], field, compiled.template.source()))
            .transpose()?;
        let values = Values {
            messages: (messages.iter().enumerate())
                .map(|(index, message)| context::message_value(index, message))
                .collect::<Result<_, _>>()?,
            tools: context::objects_value("tools", request.tools.as_deref())?,
            documents: context::objects_value("documents", request.documents.as_deref())?,
            kwargs: request.chat_template_kwargs.values().map(Value::from_json).collect::<Result<_, _>>()?,
            shared: OnceCell::new(),
        };
        Ok(Self { renderer, compiled, request, messages, open_text, values, passes: None })
    }

    /// Makes its renders share their work, which slows the first a little.
    pub fn for_many_renders(self) -> Self {
        Self { passes: Some(RefCell::default()), ..self }
    }

    /// The view that the request itself asks for.
    pub fn as_asked(&self) -> View {
        View { generation_prompt: self.request.add_generation_prompt, ..View::finished(self.messages.len()) }
    }

    pub fn render(&self, view: View) -> Result<Rendered, Error> {
        let mut output = self.run(&self.values, view)?;
        if let Some(open_text) = &self.open_text {
            open_text.check(&output.text)?;
            continuation::cut(&mut output.text);
        }
        Ok(Rendered::new(output, self.open_text.is_some()))
    }

    /// The text of this conversation with other data in it.
    pub fn render_edited(&self, values: &Values, view: View) -> Result<String, Error> {
        let mut text = self.run(values, view)?.text;
        if self.open_text.is_some() {
            continuation::cut(&mut text);
        }
        Ok(text)
    }

    /// The tools, the documents, the kwargs and then the messages.
    pub fn parts(&self) -> impl Iterator<Item = (Part, &Json)> {
        numbered(self.request.tools.as_deref(), Part::Tool)
            .chain(numbered(self.request.documents.as_deref(), Part::Document))
            .chain(self.request.chat_template_kwargs.values().map(|value| (Part::Kwarg, value)))
            .chain(numbered(Some(&self.messages), Part::Message))
    }

    /// The data with the parts that `edit` replaces, or `None` if it replaces none.
    pub fn edited(&self, mut edit: impl FnMut(Part, &Json) -> Option<Json>) -> Result<Option<Values>, Error> {
        let mut values = Cow::Borrowed(&self.values);
        let mut edit_all = |items: Option<&[Json]>, part| {
            let mut copy = None;
            for (index, (part, item)) in numbered(items, part).enumerate() {
                if let Some(edited) = edit(part, item) {
                    copy.get_or_insert_with(|| items.unwrap_or_default().to_vec())[index] = edited;
                }
            }
            copy
        };
        if let Some(tools) = edit_all(self.request.tools.as_deref(), Part::Tool) {
            values.to_mut().tools = context::objects_value("tools", Some(&tools))?;
        }
        if let Some(documents) = edit_all(self.request.documents.as_deref(), Part::Document) {
            values.to_mut().documents = context::objects_value("documents", Some(&documents))?;
        }
        for (index, value) in self.request.chat_template_kwargs.values().enumerate() {
            if let Some(edited) = edit(Part::Kwarg, value) {
                values.to_mut().kwargs[index] = Value::from_json(&edited)?;
            }
        }
        for (index, message) in self.messages.iter().enumerate() {
            if let Some(edited) = edit(Part::Message(index), message) {
                values.to_mut().messages[index] = context::message_value(index, &edited)?;
            }
        }
        Ok(match values {
            Cow::Owned(values) => Some(Values { shared: OnceCell::new(), ..values }),
            Cow::Borrowed(_) => None,
        })
    }

    fn run(&self, values: &Values, view: View) -> Result<Output, Error> {
        if view.messages == 0 {
            return Err(no_messages());
        }
        if view.generation_prompt && self.open_text.is_some() {
            return Err(continuation::refusal("so is add_generation_prompt; choose one"));
        }
        let mut own = Vec::with_capacity(3);
        own.push(("messages", Value::list(values.messages[..view.messages].iter().cloned())));
        own.push(("add_generation_prompt", view.generation_prompt.into()));
        let thinking =
            view.thinking.filter(|_| !self.request.chat_template_kwargs.contains_key(THINKING_SWITCH));
        own.extend(thinking.map(|on| (THINKING_SWITCH, on.into())));
        let special_tokens = self.renderer.special_tokens.as_ref().map_err(Clone::clone)?;
        let shared = values.shared.get_or_init(|| {
            let kwargs = self.request.chat_template_kwargs.keys().zip(&values.kwargs);
            // Of two variables with one name, the later wins.
            let variables = (special_tokens.iter().map(|(name, token)| (name.as_str(), token.clone())))
                .chain(kwargs.map(|(name, value)| (name.as_str(), value.clone())))
                .chain([("tools", values.tools.clone()), ("documents", values.documents.clone())]);
            Value::dict(variables)
        });
        let context = Context { shared, own, now: self.request.now };
        Ok(match &self.passes {
            Some(passes) => self.compiled.template.render_again(&context, &mut passes.borrow_mut()),
            None => self.compiled.template.render(&context),
        }?)
    }
}

fn numbered(items: Option<&[Json]>, part: fn(usize) -> Part) -> impl Iterator<Item = (Part, &Json)> {
    items.unwrap_or_default().iter().enumerate().map(move |(index, item)| (part(index), item))
}

fn no_messages() -> Error {
    Error::Request("the conversation has no messages".into())
}

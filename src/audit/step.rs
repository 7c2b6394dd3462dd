//! One moment of a conversation, which is what a rule looks at.

use std::cell::OnceCell;
use std::ops::Range;

use serde_json::Value;

use super::arguments::{self, Written};
use super::bench::Bench;
use super::conversation::{is_reply, prefix};
use super::fields::{Field, locate};
use super::finding::Contrast;
use crate::chat::Request;
use crate::render::{Error, Rendered};

/// A prompt that awaits a reply, or a conversation that ends in one, with its render.
pub(super) struct Step<'b> {
    pub bench: &'b Bench,
    pub request: Request,
    pub outcome: Result<Rendered, Error>,
    fields: OnceCell<Vec<Field>>,
    ids: OnceCell<Option<Vec<u32>>>,
    arguments: OnceCell<Vec<Written>>,
    prompt: OnceCell<Option<Contrast>>,
    unprompted: OnceCell<Option<Contrast>>,
}

/// A reply whose words can be found in the text.
pub(super) struct Turn {
    pub message: usize,
    /// From the words before it to its own.
    pub header: Range<usize>,
    /// From its last words to the next message's, or to the end.
    pub tail: Range<usize>,
}

/// The steps of a conversation: before each reply, after it, and at the end.
pub(super) fn steps(request: &Request) -> impl Iterator<Item = Request> {
    // Each step renders all that came before it, so a long conversation is tried only at its ends.
    const AT_EACH_END: usize = 16;
    let messages = &request.messages;
    (1..=messages.len())
        .filter(|length| *length <= AT_EACH_END || messages.len() - length < AT_EACH_END)
        .filter(|length| is_reply(&messages[length - 1]) || messages.get(*length).is_none_or(is_reply))
        .filter(|length| messages[..*length].iter().any(|message| message["role"] == "user"))
        .map(|length| prefix(request, length, !is_reply(&messages[length - 1])))
}

impl<'b> Step<'b> {
    pub fn new(bench: &'b Bench, request: Request) -> Self {
        let request = bench.subject.pinned(request);
        let outcome = bench.subject.renderer.render(&request);
        let (fields, ids, arguments, prompt, unprompted) = Default::default();
        Self { bench, request, outcome, fields, ids, arguments, prompt, unprompted }
    }

    pub fn text(&self) -> Option<&str> {
        Some(&self.outcome.as_ref().ok()?.text)
    }

    /// `None` unless the model has its own tokenizer.
    pub fn ids(&self) -> Option<&[u32]> {
        self.ids.get_or_init(|| self.bench.subject.tokenizer().ok()?.encode(self.text()?).ok()).as_deref()
    }

    pub fn arguments(&self) -> &[Written] {
        self.arguments.get_or_init(|| arguments::written(self))
    }

    /// The names of the kwargs that the request sets, other than special tokens.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.request.chat_template_kwargs.keys().map(String::as_str).filter(|name| !name.ends_with("_token"))
    }

    /// The reworded conversation with one more message, and no generation prompt.
    pub fn continued(&self, message: Value) -> Self {
        let mut request = Request { add_generation_prompt: false, ..self.request.clone() };
        request.messages.push(message);
        Self::new(self.bench, self.bench.support.probe(&request))
    }

    /// The last message, if it is the assistant's.
    pub fn reply(&self) -> Option<&Value> {
        self.request.messages.last().filter(|message| is_reply(message))
    }

    /// Renders another request to set beside this one.
    pub fn contrast(&self, label: &'static str, request: Request) -> Option<Contrast> {
        let output = self.bench.subject.renderer.render(&request).ok()?.text;
        Some(Contrast { label, request, output })
    }

    /// What the model was given to write the last reply from.
    pub fn prompt(&self) -> Option<&Contrast> {
        self.prompt.get_or_init(|| self.before_reply("the prompt", true)).as_ref()
    }

    /// The same messages with no generation prompt.
    pub fn unprompted(&self) -> Option<&Contrast> {
        self.unprompted.get_or_init(|| self.before_reply("without the last message", false)).as_ref()
    }

    fn before_reply(&self, label: &'static str, add_generation_prompt: bool) -> Option<Contrast> {
        let [.., before, _] = &self.request.messages[..] else { return None };
        self.reply().filter(|_| !is_reply(before))?;
        self.contrast(label, prefix(&self.request, self.request.messages.len() - 1, add_generation_prompt))
    }

    /// Empty if the render failed.
    pub fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| self.text().map(|text| locate(&self.request, text)).unwrap_or_default())
    }

    /// The bytes from a message's first words to its last.
    pub fn extent(&self, message: usize) -> Option<Range<usize>> {
        let fields = self.fields().iter().filter(|field| field.message == message);
        let places = fields.filter_map(|field| field.place.clone());
        places.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    /// The replies that lie between other roles' words, so that their edges are beyond doubt.
    pub fn turns(&self) -> impl Iterator<Item = Turn> {
        let messages = &self.request.messages;
        (0..messages.len()).filter(|index| is_reply(&messages[*index])).filter_map(|message| {
            let neighbour = |index: usize| self.extent(index).filter(|_| !is_reply(&messages[index]));
            let own = self.extent(message)?;
            let end = if message + 1 == messages.len() {
                self.text()?.len()
            } else {
                neighbour(message + 1)?.start
            };
            let start = if message == 0 { 0 } else { neighbour(message - 1)?.end };
            let turn = Turn { message, header: start..own.start, tail: own.end..end };
            // Some templates move words out of their message's place.
            let is_markup = |bytes: &Range<usize>| {
                let mut places = self.fields().iter().filter_map(|field| field.place.as_ref());
                bytes.start <= bytes.end && !places.any(|place| bytes.contains(&place.start))
            };
            (is_markup(&turn.header) && is_markup(&turn.tail)).then_some(turn)
        })
    }

    /// The generation spans, if the template has blocks and Transformers places them rightly.
    pub fn spans(&self) -> Option<&[Range<usize>]> {
        self.outcome.as_ref().ok()?.generation_spans().ok().filter(|_| self.bench.support.generation_blocks)
    }

    /// The first stretch of these bytes that lies in a generation span.
    pub fn trained(&self, bytes: &Range<usize>) -> Option<Range<usize>> {
        let overlap = |span: &Range<usize>| span.start.max(bytes.start)..span.end.min(bytes.end);
        self.spans()?.iter().map(overlap).find(|overlap| !overlap.is_empty())
    }

    /// Whether this is a conversation that every user sends: only questions and answers.
    pub fn is_plain(&self) -> bool {
        let is_plain = |(index, message): (usize, &Value)| {
            let content = &message["content"];
            let is_one_part = self.bench.support.needs_parts() && content[1].is_null();
            let text = if is_one_part { &content[0]["text"] } else { content };
            message["role"] == ["user", "assistant"][index % 2]
                && message.as_object().is_some_and(|fields| fields.len() == 2)
                && text.as_str().is_some_and(|text| !text.is_empty())
        };
        let Request { messages, tools, documents, .. } = &self.request;
        tools.is_none() && documents.is_none() && messages.iter().enumerate().all(is_plain)
    }
}

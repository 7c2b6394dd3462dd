//! Finds the fields of a conversation that its template drops.
//!
//! Searching the text for a field misleads: the template may trim or escape it, and the same words may
//! stand elsewhere. So a field that the [`Evidence`] leaves in doubt is marked, and rendered again.

use std::cell::OnceCell;

use super::conversation::{Conversation, Part, View};
use super::evidence::Evidence;
use super::fields::{self, Field};
use super::{Cause, Error, Renderer, probe, vetting};
use crate::chat::Request;

/// One probe costs less than searching for more fields than this.
const MOST_SEARCHES: usize = 32;

/// A field that never reaches the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub cause: Cause,
    pub part: Part,
}

impl From<Loss> for Error {
    fn from(Loss { cause, part }: Loss) -> Self {
        let what = match cause {
            Cause::ReasoningDropped => "reasoning",
            Cause::ToolCallDropped => "tool calls",
            Cause::ToolResultDropped => "tool results",
            Cause::ToolsDropped => "tools",
            Cause::DocumentsDropped => "documents",
            _ => "text",
        };
        let place = match part {
            Part::Message(index) => format!("messages[{index}]"),
            Part::Tool(index) => format!("tools[{index}]"),
            Part::Document(index) => format!("documents[{index}]"),
            Part::Kwarg => "chat_template_kwargs".into(),
        };
        Self::rejected(cause, format!("the template drops {what}: not all of {place} reaches the tokens"))
    }
}

impl Renderer {
    /// Every field of the request that is missing from its text, old reasoning included.
    pub(crate) fn dropped_fields(&self, request: &Request) -> Result<Vec<Loss>, Error> {
        let conversation = Conversation::new(self, request)?;
        let mut all = Vec::new();
        conversation.parts().for_each(|(part, json)| fields::collect(part, json, &mut all));
        let view = conversation.as_asked();
        let text = conversation.render(view)?.text;
        let mut losses = Vec::new();
        for (cause, field) in probe::suspects(&conversation, view, &text, &all)? {
            if probe::is_lost(&conversation, view, &text, field)? {
                losses.push(Loss { cause, part: field.part });
            }
        }
        Ok(losses)
    }
}

/// One row of a conversation, as far as losses go.
pub(super) struct Shown<'t> {
    pub view: View,
    pub text: &'t str,
    /// The first message after the prompt and the byte at which it starts, where these are known.
    pub reply: Option<(usize, usize)>,
    pub is_supervised: &'t dyn Fn(usize) -> bool,
}

/// Checks the rows of one conversation in order, each for the messages that are new in it.
pub(super) struct LossCheck<'c> {
    conversation: &'c Conversation<'c>,
    allow: &'c [Cause],
    evidence: OnceCell<Evidence<'c>>,
    checked_messages: usize,
}

impl<'c> LossCheck<'c> {
    pub fn new(conversation: &'c Conversation<'c>, allow: &'c [Cause]) -> Self {
        Self { conversation, allow, evidence: OnceCell::new(), checked_messages: 0 }
    }

    pub fn check(&mut self, shown: &Shown<'_>) -> Result<(), Error> {
        let mut doubtful = self.new_fields(shown);
        self.checked_messages = shown.view.messages;
        if doubtful.len() <= MOST_SEARCHES {
            doubtful.retain(|field| !self.is_evident(field, shown));
        }
        let mut suspects = probe::suspects(self.conversation, shown.view, shown.text, &doubtful)?;
        suspects.retain(|(cause, _)| !self.allow.contains(cause));
        // What a trained turn loses is named before what its prompt does.
        suspects.sort_by_key(|(cause, _)| *cause);
        let mut reads_reasoning = false;
        for (cause, field) in suspects {
            if let (Cause::ReasoningDropped, Part::Message(index)) = (cause, field.part)
                && index + 1 < shown.view.messages
            {
                // Old reasoning may go, provided that the template shows it while its turn is the last.
                let last = View::finished(index + 1);
                reads_reasoning = reads_reasoning
                    || probe::suspects(self.conversation, last, "", std::slice::from_ref(field))?.is_empty();
                if reads_reasoning {
                    continue;
                }
            }
            if probe::is_lost(self.conversation, shown.view, shown.text, field)? {
                return Err(Loss { cause, part: field.part }.into());
            }
        }
        Ok(())
    }

    fn new_fields(&self, shown: &Shown<'_>) -> Vec<Field<'c>> {
        let mut new = Vec::new();
        for (part, json) in self.conversation.parts() {
            let is_due = match part {
                Part::Message(index) if index >= shown.view.messages => break,
                Part::Message(index) => {
                    index >= self.checked_messages
                        && (!vetting::is_assistant(json) || (shown.is_supervised)(index))
                }
                _ => self.checked_messages == 0,
            };
            if is_due {
                fields::collect(part, json, &mut new);
            }
        }
        new.retain(|field| !self.allow.contains(&field.cause));
        new
    }

    fn is_evident(&self, field: &Field<'_>, shown: &Shown<'_>) -> bool {
        let evidence = self.evidence.get_or_init(|| Evidence::new(self.conversation));
        let (reply, at) = shown.reply.unwrap_or((shown.view.messages, shown.text.len()));
        match field.part {
            Part::Message(index) if index >= reply => {
                evidence.proves(field, &shown.text[at..], reply..shown.view.messages)
            }
            _ => evidence.proves(field, &shown.text[..at], 0..reply),
        }
    }
}

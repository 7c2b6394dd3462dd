//! Tells the control tokens that came from the data from those that the template wrote.
//!
//! The text is never changed. Where the data could produce a token, the conversation is rendered once
//! more with marks in it, and the tokens of the two texts are paired in order.

use std::cell::OnceCell;
use std::ops::Range;

use super::conversation::{Conversation, Part, Values, View};
use super::guard::{Found, Guard, Marking};
use super::marks::{self, Place};
use super::{Cause, Error, vetting};

/// What a render of the marked data shows.
struct Twin {
    /// The tokens of the real text whose twins are marked.
    forged: Vec<Range<usize>>,
    /// Marks may change white space. After any other change, tokens may have been paired wrongly.
    reads_the_same: bool,
}

pub(super) struct Escaper<'c> {
    conversation: &'c Conversation<'c>,
    guard: &'c Guard,
    /// `None` for data that cannot produce a token.
    around: Option<Values>,
    inside: OnceCell<Result<Option<Values>, Error>>,
    /// How many messages can be rendered before any mark shows.
    clean_messages: usize,
}

impl<'c> Escaper<'c> {
    pub fn new(conversation: &'c Conversation<'c>, guard: &'c Guard) -> Result<Self, Error> {
        let mut escaper =
            Self { conversation, guard, around: None, inside: OnceCell::new(), clean_messages: 0 };
        (escaper.around, escaper.clean_messages) = escaper.marked(Marking::Around)?;
        Ok(escaper)
    }

    /// The bytes of the tokens in `text`, which renders `view`, that came from the data.
    pub fn forged(&self, view: View, text: &str) -> Result<Vec<Range<usize>>, Error> {
        if view.messages <= self.clean_messages {
            return Ok(Vec::new());
        }
        if let Some(twin) = self.twin(self.around.as_ref(), view, text)
            && twin.reads_the_same
        {
            return Ok(twin.forged);
        }
        let inside = self.inside.get_or_init(|| Ok(self.marked(Marking::Inside)?.0));
        match self.twin(inside.as_ref().map_err(Clone::clone)?.as_ref(), view, text) {
            // Where the template writes every token by itself, it does not matter what else has changed.
            Some(twin) if twin.reads_the_same || twin.forged.is_empty() => Ok(twin.forged),
            _ => Err(Error::rejected(
                Cause::Unescapable,
                "the template acts on a control token in the data, so that it cannot be told from the \
                 template's own; remove it, or turn escaping off if the data is trusted",
            )),
        }
    }

    /// Fails if the tokenizer has made a guarded token of other characters, by normalizing them.
    pub fn check_ids(&self, text: &str, escaped: &[Range<usize>], ids: &[u32]) -> Result<(), Error> {
        if self.guard.normalized.is_empty() {
            return Ok(());
        }
        let is_normalized = |id: &u32| self.guard.normalized.contains(id);
        let is_escaped =
            |token: &Found| escaped.binary_search_by_key(&token.bytes.start, |bytes| bytes.start).is_ok();
        let written =
            self.guard.find(text).into_iter().filter(|token| is_normalized(&token.id) && !is_escaped(token));
        if ids.iter().filter(|id| is_normalized(id)).count() > written.count() {
            let message = "the tokenizer normalizes some text in the data into a control token";
            return Err(Error::rejected(Cause::Unescapable, message));
        }
        Ok(())
    }

    /// The marked data, and the number of messages before the first mark.
    fn marked(&self, marking: Marking) -> Result<(Option<Values>, usize), Error> {
        let wording = self.conversation.compiled.wording();
        let mut clean_messages = self.conversation.messages.len();
        let values = self.conversation.edited(|part, json| {
            let edited = marks::edit_strings(json, Place::Elsewhere, &mut |text, place| {
                let marks = self.guard.marks(text, marking, wording);
                // The template is meant to make `<|user|>` of a role, or `<|image|>` of a part's type.
                let is_meant = || match place {
                    _ if !self.guard.find(text).is_empty() => false,
                    Place::Under("role") => vetting::is_known_role(text),
                    Place::Under("type") => vetting::is_known_block(text) || wording.names(text),
                    _ => (place == Place::Key || part == Part::Kwarg) && wording.names(text),
                };
                (!marks.is_empty() && !is_meant()).then(|| marks::insert(text, marks))
            })?;
            clean_messages = clean_messages.min(if let Part::Message(index) = part { index } else { 0 });
            Some(edited)
        })?;
        Ok((values, clean_messages))
    }

    /// `None` if the marked data gives other control tokens, or no text.
    fn twin(&self, marked: Option<&Values>, view: View, text: &str) -> Option<Twin> {
        let (twin, marks) = marks::remove(&self.conversation.render_edited(marked?, view).ok()?);
        let (tokens, twins) = (self.guard.find(text), self.guard.find(&twin));
        let ids = || tokens.iter().map(|token| token.id);
        if !ids().eq(twins.iter().map(|twin| twin.id)) {
            // A template may break up the data's tokens itself, and miss them once they are marked.
            let own = twins.iter().filter(|twin| !twin.is_marked(&marks)).map(|twin| twin.id);
            return ids().eq(own).then_some(Twin { forged: Vec::new(), reads_the_same: false });
        }
        let forged: Vec<_> = tokens
            .into_iter()
            .zip(&twins)
            .filter(|(_, twin)| twin.is_marked(&marks))
            .map(|(token, _)| token.bytes)
            .collect();
        Some(Twin { forged, reads_the_same: twin == text || without_space(&twin).eq(without_space(text)) })
    }
}

fn without_space(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

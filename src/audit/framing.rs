//! How a template opens and closes its turns, learnt from one plain conversation.

use super::conversation::{chat, reply, user};
use super::fields::locate;
use super::markup::{is_closing_tag, markers, mentions_thinking, words};
use super::subject::Subject;
use super::support::Support;

#[derive(Debug, Default)]
pub(super) struct Framing {
    /// The word in a reply's header, such as `assistant`. Some templates write no header.
    assistant_word: Option<String>,
    user_word: Option<String>,
    /// What ends a reply: in the middle of a conversation, and at its end.
    terminators: Vec<String>,
    /// The text from a question's words to the reply's, and from those to the next question's.
    pub between_turns: [String; 2],
}

impl Framing {
    pub fn learn(subject: &Subject, support: &Support) -> Option<Self> {
        let request = support.probe(&chat([user(), reply(), user(), reply()]));
        let text = subject.text(&request)?;
        let places = locate(&request, &text).into_iter().map(|field| field.place).collect::<Vec<_>>();
        let between = |index: usize| {
            let end = places.get(index + 1).map_or(Some(text.len()), |next| Some(next.as_ref()?.start))?;
            text.get(places.get(index)?.as_ref()?.end..end)
        };
        let (before_reply, after_reply, ending) = (between(2)?, between(1)?, between(3)?);
        let assistant_names = ["assistant", "model", "bot", "gpt", "response", "ai"];
        let is_final = |text: &str| words(text).next().is_some() && markers(text).next().is_none();
        let eos = subject.special_token("eos_token");
        let mut terminators: Vec<_> =
            [after_reply, ending].into_iter().filter_map(|gap| terminator(gap, before_reply, eos)).collect();
        if terminators.is_empty() && is_final(ending) {
            terminators.push(ending.trim());
        }
        Some(Self {
            assistant_word: role_word(before_reply, after_reply, &assistant_names),
            user_word: role_word(after_reply, before_reply, &["user", "human"]),
            terminators: terminators.into_iter().map(Into::into).collect(),
            between_turns: [before_reply.into(), after_reply.into()],
        })
    }

    /// The first terminator in `text`, with its offset.
    pub fn find_terminator(&self, text: &str) -> Option<(usize, &str)> {
        self.terminators.iter().filter_map(|token| Some((text.find(token)?, token.as_str()))).min()
    }

    /// The offset of the first word in `text` that names the assistant as its header does.
    pub fn find_assistant_word(&self, text: &str) -> Option<usize> {
        text.find(self.assistant_word.as_ref()?).filter(|_| self.opens_reply(text))
    }

    pub fn opens_reply(&self, text: &str) -> bool {
        tags(text).any(|word| Some(word) == self.assistant_word.as_deref())
    }

    pub fn opens_question(&self, text: &str) -> bool {
        tags(text).any(|word| Some(word) == self.user_word.as_deref())
    }
}

/// The words of some markup. Closing tags keep their slash, so `</assistant>` opens no reply.
fn tags(text: &str) -> impl Iterator<Item = &str> {
    let is_edge = |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '/');
    text.split(is_edge).filter(|word| !word.is_empty())
}

/// The word that only this role's header has, preferring the usual names.
fn role_word(header: &str, other_header: &str, usual: &[&str]) -> Option<String> {
    let own: Vec<_> = tags(header)
        .filter(|word| !mentions_thinking(word) && tags(other_header).all(|other| other != *word))
        .collect();
    let named =
        |name: &&str| own.iter().find(|word| word.to_lowercase().split('_').any(|part| part == *name));
    usual.iter().find_map(named).or(own.last()).map(|word| (*word).into())
}

/// The marker that ends the user's turns too, or the end-of-sequence token, or else the first that
/// does more than close a tag.
fn terminator<'t>(after_reply: &'t str, after_question: &str, eos: Option<&str>) -> Option<&'t str> {
    let found: Vec<_> = markers(after_reply).map(|(_, marker)| marker).collect();
    let ends_question = |marker: &&&str| after_question.trim_start().starts_with(**marker);
    let is_control =
        |marker: &&&str| !is_closing_tag(marker) && !found.contains(&&*marker.replacen('<', "</", 1));
    let closes_role = |marker: &&&str| marker.to_lowercase().contains("/assistant");
    (found.iter().find(ends_question))
        .or_else(|| found.iter().find(|marker| closes_role(marker) || Some(**marker) == eos))
        .or_else(|| found.iter().find(is_control))
        .or(found.first())
        .copied()
}

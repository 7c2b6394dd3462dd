//! Which keys of a row hold the conversation: an opening, and one ending or a pair of them.

use serde_json::{Map, Value};

use super::error::{Result, malformed, quoted, wrong_type};
use super::message::role_of;
use super::{is_empty, object, take, tools};

const CONVERSATION: [&str; 3] = ["messages", "conversations", "conversation"];
const PROMPT: [&str; 2] = ["prompt", "question"];
const INPUT: [&str; 2] = ["input", "context"];
const COMPLETION: [&str; 3] = ["completion", "output", "response"];
const SYSTEM: [&str; 2] = ["system", "system_prompt"];
const CHOSEN: [&str; 2] = ["chosen_messages", "chosen"];
const REJECTED: [&str; 2] = ["rejected_messages", "rejected"];

/// Whether some shape keeps a part of the conversation under this key.
pub(super) fn is_conversation_key(key: &str) -> bool {
    let others = ["instruction", "history"];
    [&CONVERSATION[..], &PROMPT, &INPUT, &COMPLETION, &SYSTEM, &CHOSEN, &REJECTED, &others]
        .iter()
        .any(|keys| keys.contains(&key))
}

/// Messages that are not yet converted, and the key that they came from.
#[derive(Clone)]
pub(super) struct Piece {
    pub key: &'static str,
    pub messages: Vec<Value>,
}

pub(super) struct Layout {
    /// What comes before the ending. With no ending it is the whole conversation.
    pub opening: Vec<Piece>,
    pub ending: Ending,
}

pub(super) enum Ending {
    None,
    Completion(Piece),
    Pair { chosen: Piece, rejected: Piece },
}

impl Layout {
    /// Takes the keys that it uses out of the row.
    pub fn take_from(row: &mut Map<String, Value>, input_separator: &str) -> Result<Self> {
        let pair = take_pair(row)?;
        let mut opening = Vec::new();
        // Each side of a pair may be a whole conversation.
        if !pair.as_ref().is_some_and(|(chosen, _)| matches!(chosen.first_role(), Some("user" | "system"))) {
            opening = take_opening(row, input_separator)?;
        }
        let Some(first) = opening.first().or(pair.as_ref().map(|(chosen, _)| chosen)) else {
            return Err(unknown_shape(row));
        };
        if opening.is_empty() && first.first_role() == Some("assistant") {
            return Err(malformed("`chosen` and `rejected` are answers, but the row has no `prompt`"));
        }
        if first.first_role() != Some("system")
            && let Some(system) = take_piece(row, &SYSTEM, "system")?
            && !system.messages.iter().all(|message| is_empty(&message["content"]))
        {
            opening.insert(0, system);
        }
        let last_role = opening.last().and_then(|piece| role_of(piece.messages.last()?));
        let ending = match pair {
            Some((chosen, rejected)) => Ending::Pair { chosen, rejected },
            // After a finished conversation these keys can only repeat it.
            None if last_role == Some("assistant") && !row.contains_key("completion") => Ending::None,
            None => take_piece(row, &COMPLETION, "assistant")?.map_or(Ending::None, Ending::Completion),
        };
        Ok(Self { opening, ending })
    }
}

impl Piece {
    fn first_role(&self) -> Option<&'static str> {
        role_of(self.messages.first()?)
    }
}

fn take_pair(row: &mut Map<String, Value>) -> Result<Option<(Piece, Piece)>> {
    match (take_piece(row, &CHOSEN, "assistant")?, take_piece(row, &REJECTED, "assistant")?) {
        (Some(chosen), Some(rejected)) => Ok(Some((chosen, rejected))),
        (None, None) => Ok(None),
        (Some(side), None) | (None, Some(side)) => {
            Err(malformed(format!("the row has `{}`, but not the other side of the pair", side.key)))
        }
    }
}

fn take_opening(row: &mut Map<String, Value>, input_separator: &str) -> Result<Vec<Piece>> {
    if let Some((key, value)) = take(row, &CONVERSATION) {
        return match tools::unpacked(&format!("`{key}`"), value)? {
            list @ Value::Array(_) => Ok(vec![piece(key, list, "user")?]),
            other => Err(wrong_type(&format!("`{key}`"), "a list of messages", &other)),
        };
    }
    let question = match take_instruction(row, input_separator)? {
        Some(instruction) => Some(instruction),
        None => take_piece(row, &PROMPT, "user")?,
    };
    let Some(question) = question else { return Ok(Vec::new()) };
    Ok(take_history(row)?.into_iter().chain([question]).collect())
}

/// Alpaca's `instruction` and `input`, as one message.
fn take_instruction(row: &mut Map<String, Value>, separator: &str) -> Result<Option<Piece>> {
    if !row.contains_key("instruction") && PROMPT.iter().any(|key| row.contains_key(*key)) {
        return Ok(None);
    }
    let mut texts = Vec::new();
    for (key, value) in [take(row, &["instruction"]), take(row, &INPUT)].into_iter().flatten() {
        match value {
            Value::String(text) => texts.push(text),
            other => return Err(wrong_type(&format!("`{key}`"), "a string", &other)),
        }
    }
    if texts.is_empty() {
        return Ok(None);
    }
    texts.retain(|text| !text.is_empty());
    piece("instruction", texts.join(separator).into(), "user").map(Some)
}

/// Alpaca's earlier rounds.
fn take_history(row: &mut Map<String, Value>) -> Result<Option<Piece>> {
    let Some((key, history)) = take(row, &["history"]) else { return Ok(None) };
    let rounds: Vec<(String, String)> = serde_json::from_value(history)
        .map_err(|_| malformed("`history` must be a list of [question, answer] pairs of strings"))?;
    let messages: Vec<_> = (rounds.into_iter())
        .flat_map(|(question, answer)| [message("user", question), message("assistant", answer)])
        .collect();
    Ok((!messages.is_empty()).then_some(Piece { key, messages }))
}

fn take_piece(row: &mut Map<String, Value>, keys: &[&'static str], role: &str) -> Result<Option<Piece>> {
    take(row, keys).map(|(key, value)| piece(key, value, role)).transpose()
}

/// A list of messages, one message, or the text of one in the given role.
fn piece(key: &'static str, value: Value, role: &str) -> Result<Piece> {
    let messages = match value {
        Value::Array(messages) if messages.is_empty() => return Err(malformed(format!("`{key}` is empty"))),
        Value::Array(messages) => messages,
        Value::Object(_) => vec![value],
        Value::String(text) => vec![message(role, text)],
        other => return Err(wrong_type(&format!("`{key}`"), "a string or messages", &other)),
    };
    Ok(Piece { key, messages })
}

fn message(role: &str, text: String) -> Value {
    object([("role", role.into()), ("content", text.into())]).into()
}

fn unknown_shape(row: &Map<String, Value>) -> super::SampleError {
    let keys: Vec<_> = row.keys().take(12).map(|key| quoted(key)).collect();
    malformed(format!(
        "the row needs `messages`, `conversations`, `instruction`, `prompt` or `chosen`; it has {}",
        if keys.is_empty() { "no values".into() } else { keys.join(", ") }
    ))
}

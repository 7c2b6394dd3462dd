//! The roles and content parts that we know how to label and check.

use serde_json::Value as Json;

use super::{Cause, Error};
use crate::chat::member;

pub(super) const MEDIA: [&str; 3] = ["video", "audio", "image"];

pub(super) fn role(message: &Json) -> &str {
    member(message, "role").as_str().unwrap_or_default()
}

pub(super) fn is_assistant(message: &Json) -> bool {
    role(message) == "assistant"
}

pub(super) fn is_tool_role(role: &str) -> bool {
    matches!(role, "tool" | "function" | "ipython")
}

pub(super) fn is_known_role(role: &str) -> bool {
    matches!(role, "system" | "developer" | "user" | "assistant") || is_tool_role(role)
}

fn is_media_block(kind: &str) -> bool {
    let medium = kind.strip_prefix("input_").or(kind.strip_suffix("_url")).unwrap_or(kind);
    MEDIA.contains(&medium)
}

pub(crate) fn has_media(messages: &[Json]) -> bool {
    let mut parts = messages.iter().filter_map(|message| member(message, "content").as_array()).flatten();
    parts.any(|part| part["type"].as_str().is_some_and(is_media_block))
}

/// Removes the parts that hold these media.
pub(super) fn remove_media(messages: &mut [Json], media: &[&str]) {
    let is_removed = |kind: &str| is_media_block(kind) && media.iter().any(|medium| kind.contains(medium));
    for parts in messages.iter_mut().filter_map(|message| message.get_mut("content")?.as_array_mut()) {
        parts.retain(|part| !part["type"].as_str().is_some_and(is_removed));
    }
}

pub(super) fn is_known_block(kind: &str) -> bool {
    matches!(kind, "text" | "input_text" | "output_text") || is_media_block(kind)
}

/// Refuses a role or a part that a template would most likely skip without a word.
pub(super) fn check(messages: &[Json], allow: &[Cause]) -> Result<(), Error> {
    for (index, message) in messages.iter().enumerate().filter(|(_, message)| message.is_object()) {
        let role = role(message);
        if !is_known_role(role) && !allow.contains(&Cause::UnknownRole) {
            let role = member(message, "role");
            let known = "system, developer, user, assistant or tool";
            return Err(Error::rejected(
                Cause::UnknownRole,
                format!("messages[{index}] has the role {role}, not {known}"),
            ));
        }
        if !allow.contains(&Cause::UnknownBlock)
            && let Some(what) = unknown_content(member(message, "content"), is_tool_role(role))
        {
            return Err(Error::rejected(Cause::UnknownBlock, format!("messages[{index}] has {what}")));
        }
    }
    Ok(())
}

fn unknown_content(content: &Json, from_tool: bool) -> Option<String> {
    match content {
        Json::Null | Json::String(_) => None,
        // A tool can return any structure.
        Json::Array(_) | Json::Object(_) if from_tool => None,
        Json::Array(parts) => parts.iter().find_map(unknown_part),
        _ => Some("content that is neither text nor a list of parts".into()),
    }
}

fn unknown_part(part: &Json) -> Option<String> {
    match part["type"].as_str() {
        Some(kind) if is_media_block(kind) => None,
        Some(kind) if !is_known_block(kind) => Some(format!("a part of the unknown type {kind:?}")),
        _ => (!part.is_string() && !part["text"].is_string()).then(|| "a part with no `text`".into()),
    }
}

//! Finds the media blocks of a conversation.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::error::{MediaError, Result};

/// What a media block holds. The number is its mark in `mm_token_type_ids`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MediaKind {
    /// A still image.
    Image = 1,
    /// The frames of a video, without its sound.
    Video = 2,
    /// A sound recording.
    Audio = 3,
}

impl MediaKind {
    pub(super) const ALL: [Self; 3] = [Self::Image, Self::Video, Self::Audio];

    fn name(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Video => "video",
            Self::Audio => "audio",
        }
    }
}

impl fmt::Display for MediaKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// A content part that names one file.
#[derive(Debug, PartialEq)]
pub(super) struct Block<'a> {
    pub kind: MediaKind,
    pub message: usize,
    /// A path, a URL or base64.
    pub address: &'a str,
}

/// Types that servers take for media, but whose files Transformers never loads.
const UNLOADED_TYPES: [(&str, MediaKind); 4] = [
    ("input_image", MediaKind::Image),
    ("video_url", MediaKind::Video),
    ("audio_url", MediaKind::Audio),
    ("input_audio", MediaKind::Audio),
];

/// The messages that a processor hands to the template, with `image_url` parts as `image` parts.
pub(crate) fn as_processors_see(messages: &[Value]) -> Cow<'_, [Value]> {
    if parts(messages).all(|(_, part)| image_url(part).is_none()) {
        return messages.into();
    }
    let mut messages = messages.to_vec();
    for part in messages.iter_mut().filter_map(|message| message.get_mut("content")?.as_array_mut()).flatten()
    {
        if let Some(url) = image_url(part) {
            *part = json!({"type": "image", "url": url});
        }
    }
    messages.into()
}

/// The blocks in the order of the conversation.
pub(super) fn blocks(messages: &[Value]) -> Result<Vec<Block<'_>>> {
    parts(messages)
        .filter_map(|(message, part)| Some((message, part, kind_of(part)?)))
        .map(|(message, part, kind)| {
            let address =
                address(part, kind).map_err(|error| error.at(format_args!("messages[{message}]")))?;
            Ok(Block { kind, message, address })
        })
        .collect()
}

fn parts(messages: &[Value]) -> impl Iterator<Item = (usize, &Value)> {
    messages.iter().enumerate().flat_map(|(index, message)| {
        message["content"].as_array().into_iter().flatten().map(move |part| (index, part))
    })
}

fn kind_of(part: &Value) -> Option<MediaKind> {
    match part["type"].as_str()? {
        "image_url" => Some(MediaKind::Image),
        name => (MediaKind::ALL.into_iter().find(|kind| kind.name() == name))
            .or_else(|| UNLOADED_TYPES.iter().find(|(other, _)| *other == name).map(|(_, kind)| *kind)),
    }
}

fn image_url(part: &Value) -> Option<&Value> {
    let given = part.get("image_url").filter(|_| part["type"] == "image_url")?;
    Some(given.get("url").unwrap_or(given))
}

fn address(part: &Value, kind: MediaKind) -> Result<&str> {
    let given = match image_url(part) {
        Some(url) => vec![url],
        None if part["type"] == kind.name() => {
            let keys = [kind.name(), "url", "path"].into_iter();
            let keys = keys.chain((kind == MediaKind::Image).then_some("base64"));
            keys.map(|key| &part[key]).filter(|value| !value.is_null()).collect()
        }
        None => {
            return Err(MediaError::Input(format!(
                r#"Transformers loads no file for this {} block; write {{"type": "{kind}", "path": ...}}"#,
                part["type"]
            )));
        }
    };
    match given[..] {
        [Value::String(address)] if !address.is_empty() => Ok(address),
        [Value::Array(_)] if kind == MediaKind::Video => {
            Err(MediaError::unsupported("a video given as a list of frames is not supported"))
        }
        [] => Err(MediaError::Input(format!("the {kind} block names no file; give it a `path` or a `url`"))),
        [_] => Err(MediaError::Input(format!("the {kind} block must hold a path or a `data:` URL"))),
        _ => Err(MediaError::Input(format!("the {kind} block names more than one file"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_spelling_in_order() {
        let messages = [
            json!({"content": "plain"}),
            json!({"content": [
                {"type": "image", "image": "a"}, {"type": "text", "text": "x"}, {"type": "video", "url": "b"},
                {"type": "image_url", "image_url": {"url": "c"}}, {"type": "image_url", "image_url": "d"},
            ]}),
            json!({"content": [{"type": "audio", "path": "e", "url": null}, {"type": "image", "base64": "f"}]}),
        ];
        let found = blocks(&messages).unwrap();
        let found = found.iter().map(|block| format!("{} {} {}", block.message, block.kind, block.address));
        assert_eq!(
            found.collect::<Vec<_>>(),
            ["1 image a", "1 video b", "1 image c", "1 image d", "2 audio e", "2 image f"]
        );
        assert_eq!(as_processors_see(&messages)[1]["content"][3], json!({"type": "image", "url": "c"}));
    }

    #[test]
    fn a_block_must_name_one_file() {
        for (part, complaint) in [
            (json!({"type": "image"}), "messages[0]: the image block names no file"),
            (json!({"type": "image", "url": "a", "path": "b"}), "more than one file"),
            (json!({"type": "audio", "audio": 3}), "must hold a path"),
            (json!({"type": "video", "video": ["a.png"]}), "list of frames"),
            (json!({"type": "input_audio", "input_audio": {}}), r#"this "input_audio" block"#),
        ] {
            let error = blocks(&[json!({"content": [part]})]).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}

//! Media that a row lists apart from its messages, and the places that take them.

use serde_json::{Map, Value};

use super::error::{Result, malformed, wrong_type};
use super::{SampleFault, object, text_part};

/// A kind of media, by the words that data uses for it.
pub(super) struct Kind {
    /// The type of its content part, and the key of the file in that part.
    pub name: &'static str,
    list: &'static str,
    tag: &'static str,
}

pub(super) const KINDS: [Kind; 3] = [
    Kind { name: "image", list: "images", tag: "<image>" },
    Kind { name: "video", list: "videos", tag: "<video>" },
    Kind { name: "audio", list: "audios", tag: "<audio>" },
];

/// The files of each of [`KINDS`], which are handed out in order.
#[derive(Clone, Default)]
pub(super) struct Attachments {
    files: [Vec<String>; 3],
    taken: [usize; 3],
}

impl Attachments {
    pub fn take_from(row: &mut Map<String, Value>) -> Result<Self> {
        let mut attachments = Self::default();
        for (kind, files) in KINDS.iter().zip(&mut attachments.files) {
            let Some((key, value)) = super::take(row, &[kind.list, kind.name]) else { continue };
            *files = match value {
                Value::Array(items) => items.into_iter().map(source).collect(),
                single => source(single).map(|file| vec![file]),
            }
            .map_err(|error| error.within(key))?;
        }
        Ok(attachments)
    }

    /// The next file of a kind. Past the last it is empty, and [`Self::finish`] fails.
    pub fn next(&mut self, kind: usize) -> String {
        self.taken[kind] += 1;
        self.files[kind].get(self.taken[kind] - 1).cloned().unwrap_or_default()
    }

    pub fn has_tag(&self, text: &str) -> bool {
        self.tags().any(|(_, tag)| text.contains(tag))
    }

    /// Adds the text as parts, with a file in the place of each tag.
    pub fn split(&mut self, text: &str, parts: &mut Vec<Value>) {
        let mut tags: Vec<_> = (self.tags())
            .flat_map(|(kind, tag)| text.match_indices(tag).map(move |(start, _)| (start, kind)))
            .collect();
        tags.sort_unstable();
        let mut done = 0;
        for (start, kind) in tags {
            parts.extend((start > done).then(|| text_part(&text[done..start])));
            let Kind { name, tag, .. } = KINDS[kind];
            parts.push(object([("type", name.into()), (name, self.next(kind).into())]).into());
            done = start + tag.len();
        }
        parts.extend((text.len() > done).then(|| text_part(&text[done..])));
    }

    /// In a row that lists no images `<image>` is ordinary text, and likewise for the other kinds.
    fn tags(&self) -> impl Iterator<Item = (usize, &'static str)> {
        (0..KINDS.len()).filter(|&kind| !self.files[kind].is_empty()).map(|kind| (kind, KINDS[kind].tag))
    }

    pub fn finish(self) -> Result<()> {
        for ((Kind { list, tag, .. }, files), places) in KINDS.iter().zip(self.files).zip(self.taken) {
            if files.len() != places {
                return Err(SampleFault::MediaCount.because(format!(
                    "`{list}` lists {}, but the count of {tag} tags and of parts with no file is {places}",
                    files.len()
                )));
            }
        }
        Ok(())
    }
}

/// A path or URL: bare, under OpenAI's keys, or under those of the `datasets` library.
pub(super) fn source(value: Value) -> Result<String> {
    match value {
        Value::String(source) => Ok(source),
        Value::Object(mut file) => {
            let mut member = |key| match file.swap_remove(key) {
                Some(Value::String(text)) => Some(text),
                _ => None,
            };
            let embedded = member("bytes").or_else(|| member("data"));
            embedded
                .map(|base64| format!("data:application/octet-stream;base64,{base64}"))
                .or_else(|| member("url"))
                .or_else(|| member("path"))
                .ok_or_else(|| malformed("a media file has no `url`, `path`, `bytes` or `data`"))
        }
        other => Err(wrong_type("a media file", "a path or a `data:` URL", &other)),
    }
}

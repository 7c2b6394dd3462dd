//! The JSON in which goldens and accepted differences are kept.

use std::fmt::Write;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::ser::PrettyFormatter;

use super::{Place, Problem};
use crate::chat::is_invisible;
use crate::files;

/// The version of both formats.
pub(super) const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// Reads the file if it exists. `remedy` is the next step when it is corrupt.
pub(super) fn read<T: DeserializeOwned>(path: &Path, remedy: &str) -> Result<Option<T>, Problem> {
    let text = match files::read_text(path) {
        Err(error) if error.is_not_found() => return Ok(None),
        text => text.map_err(|error| Place::new(path, 1).problem(format!("{error}; {remedy}")))?,
    };
    serde_json::from_str(&text).map(Some).map_err(|error| match serde_json::from_str(&text) {
        Ok(Versioned { version }) if version > VERSION => Place::new(path, 1).problem(format!(
            "this file has format version {version}, from a newer chatparity; upgrade to read it"
        )),
        _ => {
            Place::new(path, error.line().max(1)).problem(format!("the file is corrupt ({error}); {remedy}"))
        }
    })
}

/// Whether the file comes from a release that stores more than this one understands.
pub(super) fn is_newer(path: &Path) -> bool {
    read(path, "").is_ok_and(|file| file.is_some_and(|Versioned { version }| version > VERSION))
}

/// Indented JSON in which a reviewer sees every character.
pub(super) fn to_text(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    let mut serializer =
        serde_json::Serializer::with_formatter(&mut json, PrettyFormatter::with_indent(b"\t"));
    // Our types have string keys and write to memory, so this cannot fail.
    let _ = value.serialize(&mut serializer);
    let mut text = String::with_capacity(json.len() + 1);
    for character in String::from_utf8_lossy(&json).chars() {
        // The controls below the space are JSON's own layout: inside strings they are escaped already.
        if character > ' ' && is_invisible(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(text, "\\u{unit:04x}");
            }
        } else {
            text.push(character);
        }
    }
    text + "\n"
}

/// The `version` field of a stored file. It reads only [`VERSION`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        VERSION
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        (version == VERSION).then_some(Self).ok_or_else(|| format!("unknown format version {version}"))
    }
}

//! The conversation that `render` reads: JSON or YAML, a list of messages or a whole request.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::Result;
use crate::engine::{Query, protocol};
use crate::files::{self, FileError};
use crate::suite::{Place, yaml};

/// Reads the file, or stdin if there is none or it is `-`.
pub(super) fn read(file: Option<&Path>) -> Result<Query> {
    let file = file.filter(|file| *file != "-");
    let name = file.unwrap_or(Path::new("stdin"));
    let text = match file {
        Some(file) => files::read_text(file)?,
        None => io::read_to_string(files::decoded(io::stdin()))
            .map_err(|cause| FileError::reading(name, cause))?,
    };
    let mut request = match parse(name, &text)? {
        messages @ Value::Array(_) => json!({"messages": messages}),
        request @ Value::Object(_) => request,
        _ => {
            return Err(format!(
                "{}: expected a list of messages, or a request with `messages`",
                name.display()
            )
            .into());
        }
    };
    // The model is the one on the command line, whatever a saved request names.
    request["model"] = "".into();
    let line = request.to_string();
    let (_, mut query) =
        protocol::parse_request(&line).body.map_err(|cause| format!("{}: {cause}", name.display()))?;
    query.media_root = query.media_root.or_else(|| Some(file?.parent()?.into()));
    Ok(query)
}

/// YAML would accept broken JSON and read it otherwise, so what opens like JSON must be JSON.
fn parse(name: &Path, text: &str) -> Result<Value> {
    let opening = text.trim_start();
    let after_brackets = opening.trim_start_matches(|c: char| c.is_whitespace() || "[{".contains(c));
    let is_named_yaml = name
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"));
    if is_named_yaml || !opening.starts_with(['[', '{']) || !after_brackets.starts_with('"') {
        return Ok(yaml::parse(name, text)?);
    }
    Ok(serde_json::from_str(text)
        .map_err(|error| Place::new(name, error.line()).problem(format!("not valid JSON: {error}")))?)
}

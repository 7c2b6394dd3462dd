//! Writes JSON as YAML in the style of the case files.
//!
//! A general serializer leaves invisible characters raw, and they are often the whole point of a case.

use std::fmt::Write;

use serde_json::Value;

use crate::chat::is_invisible;

/// A value that is longer than this on one line is spread over several.
const WIDEST: usize = 90;

/// Words that some YAML readers do not take for strings.
const KEYWORDS: [&str; 12] =
    ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "inf", "infinity", "nan"];

/// A document whose top level is always spread over lines.
pub(super) fn document(value: &Value) -> String {
    lines(value).into_iter().map(|line| line + "\n").collect()
}

fn lines(value: &Value) -> Vec<String> {
    let mut all = Vec::new();
    match value {
        Value::Array(items) => {
            for item in items {
                let block = if needs_lines(item) { lines(item) } else { vec![inline(item)] };
                let markers = std::iter::once("- ").chain(std::iter::repeat("  "));
                all.extend(markers.zip(block).map(|(marker, line)| indented(marker, &line)));
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let key = scalar(key);
                let (heading, block) = match field.as_str().and_then(literal_block) {
                    Some((header, block)) => (format!("{key}: {header}"), block),
                    None if needs_lines(field) || key == "messages" => (format!("{key}:"), lines(field)),
                    None => (format!("{key}: {}", inline(field)), Vec::new()),
                };
                all.push(heading);
                all.extend(block.iter().map(|line| indented("  ", line)));
            }
        }
        _ => all.push(inline(value)),
    }
    all
}

fn indented(margin: &str, line: &str) -> String {
    if line.is_empty() { String::new() } else { format!("{margin}{line}") }
}

fn needs_lines(value: &Value) -> bool {
    (value.is_array() || value.is_object()) && inline(value).len() > WIDEST
}

/// The header and lines of a long text, such as a template, if an editor would show and keep all of it.
fn literal_block(text: &str) -> Option<(&'static str, Vec<String>)> {
    let (header, body) = text.strip_suffix('\n').map_or(("|-", text), |body| ("|", body));
    let is_plain = |line: &str| !line.ends_with(' ') && !line.chars().any(is_invisible);
    let fits = text.len() > WIDEST && body.trim() == body && body.split('\n').all(is_plain);
    fits.then(|| (header, body.split('\n').map(String::from).collect()))
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(key, field)| format!("{}: {}", scalar(key), inline(field))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        _ => value.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|character| character.is_ascii_alphanumeric() || " _-.".contains(character))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    // A JSON string is a YAML string, once the characters that JSON leaves raw are escaped too.
    let mut quoted = String::new();
    for character in Value::from(text).to_string().chars() {
        let _ = match u32::from(character) {
            _ if !is_invisible(character) => write!(quoted, "{character}"),
            code @ ..=0xFFFF => write!(quoted, "\\u{code:04X}"),
            code => write!(quoted, "\\U{code:08X}"),
        };
    }
    quoted
}

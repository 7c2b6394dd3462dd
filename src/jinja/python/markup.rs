//! `Markup`, the string that `safe` and `escape` give. It escapes the plain text that is added to it,
//! even with autoescaping off, and its methods return `Markup` again.

use minijinja::Value;

use super::{print, string};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::Result;

/// The methods that plain strings lack.
pub(super) const METHODS: [&str; 3] = ["escape", "unescape", "striptags"];

pub(crate) fn markup(text: &str) -> Result<Value> {
    budget::hold_string(Value::from_safe_string(text.into()), text.len())
}

/// A string of the same class as the original.
#[inline]
pub(crate) fn like(original: &Value, text: &str) -> Result<Value> {
    if original.as_str().is_some_and(|whole| std::ptr::eq(whole, text)) {
        Ok(original.clone())
    } else if original.is_safe() {
        markup(text)
    } else {
        string(text)
    }
}

pub(crate) fn escape(value: &Value) -> Result<Value> {
    if value.is_safe() { Ok(value.clone()) } else { markup(&escaped(&print::text(value)?)?) }
}

pub(crate) fn escaped(text: &str) -> Result<Buffer> {
    budget::spend(text.len() / 2)?;
    let mut escaped = Buffer::default();
    for character in text.chars() {
        match character {
            '&' => escaped.push("&amp;"),
            '<' => escaped.push("&lt;"),
            '>' => escaped.push("&gt;"),
            '\'' => escaped.push("&#39;"),
            '"' => escaped.push("&#34;"),
            _ => escaped.push_char(character),
        }?;
    }
    Ok(escaped)
}

/// `Markup(separator).join(parts)`.
pub(super) fn join<'v>(separator: &str, parts: impl IntoIterator<Item = &'v Value>) -> Result<Value> {
    let mut joined = Buffer::default();
    for (position, part) in parts.into_iter().enumerate() {
        joined.push(if position > 0 { separator } else { "" })?;
        print::write(&mut joined, &escape(part)?)?;
    }
    markup(&joined)
}

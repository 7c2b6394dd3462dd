//! MiniJinja as Rust servers wire it.

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value};

pub(super) fn wire(environment: &mut Environment<'static>) {
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_filter("tojson", |value: Value, options: Kwargs| {
        let mut text = String::new();
        json(&value, options.get("indent")?, 0, &mut text)?;
        Ok::<_, Error>(text)
    });
    environment.add_function("raise_exception", |message: String| {
        Err::<Value, _>(Error::new(ErrorKind::EvalBlock, message))
    });
    environment.add_function("strftime_now", |state: &State, format: &str| {
        let pinned = state.lookup("__now").and_then(|now| now.as_str()?.parse().ok());
        let now = pinned.unwrap_or_else(|| jiff::ZonedDateTime::now().datetime());
        jiff::fmt::strtime::format(format, now)
            .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
    });
}

fn json(value: &Value, indent: Option<usize>, depth: usize, out: &mut String) -> Result<(), Error> {
    let is_map = value.kind() == ValueKind::Map;
    if value.as_object().is_none() {
        out.push_str(&serde_json::to_string(value).unwrap_or_default());
        return Ok(());
    }
    let newline = |depth: usize| indent.map(|width| format!("\n{}", " ".repeat(width * depth)));
    out.push(if is_map { '{' } else { '[' });
    for (index, item) in value.try_iter()?.enumerate() {
        if index > 0 {
            out.push_str(if indent.is_some() { "," } else { ", " });
        }
        out.extend(newline(depth + 1));
        json(&item, indent, depth + 1, out)?;
        if is_map {
            out.push_str(": ");
            json(&value.get_item(&item)?, indent, depth + 1, out)?;
        }
    }
    out.extend(newline(depth).filter(|_| value.is_true()));
    out.push(if is_map { '}' } else { ']' });
    Ok(())
}

//! A request, as reports show it.

use serde_json::Value;

use super::style::FAINT;
use super::visible;
use crate::chat::Request;

/// Longer lines are cut. The JSON report has the whole request.
const WIDEST: usize = 220;

/// One line for each message, and one for the other fields that are set.
pub(super) fn lines(request: &Request) -> String {
    let mut fields = serde_json::to_value(request).unwrap_or_default();
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, value| name != "messages" && *value != false);
    }
    let fields = fields.as_object().into_iter().flatten().map(|(name, value)| format!("{name}: {value}"));
    let shorten = |line: String| match line.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}…\n", visible::line(&line[..end])),
        None => visible::line(&line) + "\n",
    };
    request.messages.iter().map(Value::to_string).chain(fields).map(shorten).collect()
}

/// The whole request on one line, as `chatparity render` and the engine protocol read it.
pub(super) fn json(request: &Request) -> String {
    serde_json::to_string(request).unwrap_or_default()
}

/// A labelled block, with its lines under one another.
pub(super) fn block(label: &str, text: &str) -> String {
    format!(
        "  {FAINT}{label:<9}{FAINT:#}{}\n",
        text.trim_end_matches('\n').replace('\n', &format!("\n{:11}", ""))
    )
}

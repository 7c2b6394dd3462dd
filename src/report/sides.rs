//! The two sides of a difference, in the terminal.

use std::fmt::Write;

use super::style::{ADDED, FAINT, REMOVED, TRAINED};
use super::text_diff::{self, pictured};
use super::visible;
use crate::check::{Evidence, Side, Token};

/// How much of a text is shown where the other side has none to compare.
const LINES_ALONE: usize = 12;

pub(crate) fn terminal(evidence: &Evidence, [old_name, new_name]: [&str; 2]) -> String {
    let Evidence { expected, actual } = evidence;
    let (old_name, new_name) = (visible::line(old_name), visible::line(new_name));
    if let Some((old, new)) = expected.text.as_ref().zip(actual.text.as_ref()).filter(|(old, new)| old != new)
    {
        return format!(
            "{REMOVED}- {old_name}{REMOVED:#}  {ADDED}+ {new_name}{ADDED:#}\n{}",
            text_diff::terminal(old, new)
        );
    }
    let described = [(REMOVED, old_name, expected), (ADDED, new_name, actual)].map(|(style, name, side)| {
        describe(side).map(|description| format!("{style}{name}:{style:#} {description}")).unwrap_or_default()
    });
    described.concat()
}

fn describe(side: &Side) -> Option<String> {
    if let Some(error) = &side.error {
        return Some(format!("error: {}\n", visible::block(error).replace('\n', "\n  ")));
    }
    if side.detail.is_some() || !side.tokens.is_empty() {
        let detail = visible::block(side.detail.as_deref().unwrap_or_default()).replace('\n', "\n  ");
        let tokens =
            if side.tokens.is_empty() { String::new() } else { format!("  {}\n", tokens(&side.tokens)) };
        return Some(format!("{detail}\n{tokens}"));
    }
    let lines: Vec<_> = side.text.as_ref()?.split_inclusive('\n').collect();
    let shown = lines.iter().take(LINES_ALONE).map(|line| format!("  {}\n", pictured(line, false)));
    Some(format!("\n{}{}", shown.collect::<String>(), if lines.len() > LINES_ALONE { "  …\n" } else { "" }))
}

/// Tokens with their boundaries. The trained ones are coloured, and bracketed for want of colour.
pub(crate) fn tokens(tokens: &[Token]) -> String {
    let mut shown = String::new();
    for run in tokens.chunk_by(|a, b| a.trained == b.trained) {
        let style = if run[0].trained { TRAINED } else { anstyle::Style::new() };
        let pieces = run.iter().map(|token| format!("{style}{}{style:#}", pictured(&token.text, true)));
        let pieces = pieces.collect::<Vec<_>>().join(&format!("{FAINT}│{FAINT:#}"));
        let _ = if run[0].trained { write!(shown, "⟦{pieces}⟧") } else { write!(shown, "{pieces}") };
    }
    shown
}

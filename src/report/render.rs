//! One conversation's tokens, and the template line behind an error.

use super::style::FAINT;
use super::words::{count, thousands};
use super::{sides, visible};
use crate::check::Token;
use crate::engine::Answer;
use crate::model::Model;

const LONGEST_EXCERPT: usize = 200;

/// The tokens, a line of the text to a line, and how many are trained.
pub(crate) fn tokens(answer: &Answer, model: &Model) -> String {
    let tokens = Token::all(answer, model);
    let lines =
        tokens.split_inclusive(|token| token.text.ends_with('\n')).map(|line| sides::tokens(line) + "\n");
    let trained = thousands(tokens.iter().filter(|token| token.trained).count());
    let remark = if model.has_stand_in_tokenizer() { ", on a stand-in tokenizer" } else { "" };
    format!(
        "{}{FAINT}{}, {trained} trained{remark}{FAINT:#}\n",
        lines.collect::<String>(),
        count(tokens.len(), "token")
    )
}

pub(crate) fn source_line(source: &str, number: usize) -> Option<String> {
    let line = source.lines().nth(number.checked_sub(1)?)?.trim();
    let shown: String = line.chars().take(LONGEST_EXCERPT).collect();
    Some(format!(
        "\n{number:>5} | {}{}",
        visible::line(&shown),
        if shown.len() < line.len() { "…" } else { "" }
    ))
}

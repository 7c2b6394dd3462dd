//! From a template's source to text that MiniJinja's parser reads as Jinja2's would.

mod generation;
mod grammar;
mod lexer;
mod literals;
mod outline;

use minijinja::syntax::SyntaxConfig;

use super::TemplateError;
use super::error::past_limit;
pub(super) use generation::GENERATION;
pub(super) use grammar::{CALL, original_name};
use lexer::{Piece, Token};
pub(super) use literals::LONG_INTEGER;
pub(super) use outline::MAX_CHAIN;

/// A line in the user's source, from 1. Every rewrite keeps each token on its line.
pub(super) type Line = u16;

const MAX_BYTES: usize = 1 << 20;

/// A source that is safe to hand to MiniJinja's parser, with its generation blocks as call blocks.
pub(super) struct Prepared {
    pub text: String,
    pub generation_lines: Vec<usize>,
}

/// Prepares the source with Jinja2's rules for white space, literals and grammar.
pub(super) fn prepare(source: &str) -> Result<Prepared, TemplateError> {
    let source = lexer::normalize(check_size(source)?);
    guard(&grammar::respell(&lexer::pieces(&source)?)?, SyntaxConfig::default())
}

/// Prepares the source with MiniJinja's own rules.
pub(super) fn prepare_stock(source: &str, syntax: SyntaxConfig) -> Result<Prepared, TemplateError> {
    guard(check_size(source)?, syntax)
}

fn guard(source: &str, syntax: SyntaxConfig) -> Result<Prepared, TemplateError> {
    generation::rewrite(source, &outline::tags(source, syntax)?)
}

fn check_size(source: &str) -> Result<&str, TemplateError> {
    let line_breaks = || source.matches(['\n', '\r']).count() - source.matches("\r\n").count();
    if source.len() > MAX_BYTES || source.len() >= Line::MAX.into() && line_breaks() >= Line::MAX.into() {
        let message = format!("the template is longer than {} MiB or {} lines", MAX_BYTES >> 20, Line::MAX);
        return Err(TemplateError::of(past_limit(message)));
    }
    Ok(source)
}

/// The string literals, attribute names and fixed text, in source order.
pub(super) fn literals(source: &str) -> Vec<String> {
    let source = lexer::normalize(source);
    let mut literals = Vec::new();
    for piece in lexer::pieces(&source).unwrap_or_default() {
        match piece {
            Piece::Text(_, text) => literals.push(text.to_owned()),
            Piece::Output(words) | Piece::Statement(words) => {
                literals.extend(words.array_windows().filter_map(|[before, word]| {
                    match (&before.token, &word.token) {
                        (_, Token::String(text)) => Some(text.to_string()),
                        (Token::Symbol("."), Token::Name(name)) => Some((*name).to_owned()),
                        _ => None,
                    }
                }));
            }
        }
    }
    literals
}

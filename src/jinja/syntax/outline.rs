//! The statement tags of a source, found with MiniJinja's lexer, and the limits on an expression.
//!
//! Parsers recurse on chains as well as on brackets, so both are measured before anything is parsed.

use std::ops::Range;

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::Line;
use crate::jinja::TemplateError;
use crate::jinja::error::past_limit;

/// Python's own stack ends at about 70 brackets.
const MAX_BRACKETS: usize = 40;

/// Of operators in an expression, of `elif` tags and of a macro's parameters.
pub(crate) const MAX_CHAIN: usize = 1_000;

pub(super) struct Tag<'s> {
    pub keyword: &'s str,
    /// Where the keyword is.
    pub span: Range<usize>,
    pub line: Line,
    pub has_arguments: bool,
    /// Whether it has `=` outside brackets, which tells an assignment from a `set` block.
    pub assigns: bool,
}

/// How tall the tree inside one bracket can be.
#[derive(Default)]
struct Height {
    /// Since the last comma.
    operators: usize,
    tallest_bracket: usize,
    tallest_item: usize,
}

impl Height {
    fn total(&self) -> usize {
        self.tallest_item.max(self.operators + self.tallest_bracket)
    }
}

pub(super) fn tags(source: &str, syntax: SyntaxConfig) -> Result<Vec<Tag<'_>>, TemplateError> {
    let (mut tags, mut outer) = (Vec::<Tag>::new(), Vec::new());
    let (mut height, mut words_in_tag) = (Height::default(), None);
    for token in tokenize(source, false, syntax) {
        let (token, span) = token.map_err(TemplateError::of)?;
        match (&token, words_in_tag, tags.last_mut()) {
            (Token::Ident(keyword), Some(0), _) => {
                let (line, span) = (span.start_line, span.start_offset as usize..span.end_offset as usize);
                tags.push(Tag { keyword, span, line, has_arguments: false, assigns: false });
            }
            (Token::BlockEnd, ..) | (_, Some(0), _) => words_in_tag = None,
            (_, Some(_), Some(tag)) => {
                tag.has_arguments = true;
                tag.assigns |= outer.is_empty() && matches!(token, Token::Assign);
            }
            _ => {}
        }
        words_in_tag =
            if matches!(token, Token::BlockStart) { Some(0) } else { words_in_tag.map(|count| count + 1) };

        match token {
            Token::BlockStart | Token::VariableStart => height = Height::default(),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => {
                height.operators += 1;
                outer.push(std::mem::take(&mut height));
            }
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                let inner = std::mem::replace(&mut height, outer.pop().unwrap_or_default());
                height.tallest_bracket = height.tallest_bracket.max(inner.total());
            }
            Token::Comma => height = Height { tallest_item: height.total(), ..Height::default() },
            Token::Ident(word) => {
                height.operators += usize::from(matches!(word, "not" | "and" | "or" | "if" | "is"))
            }
            Token::TemplateData(_) | Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Float(_) => {}
            _ => height.operators += 1,
        }
        let exceeded = |what: String| Err(TemplateError::at(span.start_line, past_limit(what)));
        if outer.len() > MAX_BRACKETS {
            return exceeded(format!("brackets nest more than {MAX_BRACKETS} deep"));
        }
        if height.total() > MAX_CHAIN {
            return exceeded(format!("an expression chains more than {MAX_CHAIN} operators"));
        }
    }
    Ok(tags)
}

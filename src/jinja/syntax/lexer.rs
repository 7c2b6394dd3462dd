//! Jinja2's way of cutting a source into text and tags, with `trim_blocks` and `lstrip_blocks`.
//!
//! It differs from MiniJinja's in what counts as white space, in line endings, in raw blocks and in
//! the literals that it accepts.

use std::borrow::Cow;

use super::{Line, literals};
use crate::jinja::TemplateError;
use crate::jinja::error::{Result, bad_syntax, unsupported};
use crate::jinja::python::characters::{is_decimal, is_space};

pub(super) enum Piece<'s> {
    Text(Line, &'s str),
    /// `{{ … }}`. The first word is the opening delimiter.
    Output(Vec<Word<'s>>),
    /// `{% … %}`, likewise.
    Statement(Vec<Word<'s>>),
}

pub(super) struct Word<'s> {
    pub line: Line,
    pub token: Token<'s>,
}

#[derive(PartialEq)]
pub(super) enum Token<'s> {
    Name(&'s str),
    String(Cow<'s, str>),
    /// In a form that MiniJinja reads alike.
    Number(String),
    Symbol(&'s str),
}

/// Every line ending becomes `\n`, even inside a literal, and one at the very end is dropped.
pub(super) fn normalize(source: &str) -> Cow<'_, str> {
    let source = source.strip_suffix('\n').unwrap_or(source);
    let source = source.strip_suffix('\r').unwrap_or(source);
    if source.contains('\r') {
        source.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        source.into()
    }
}

pub(super) fn pieces(source: &str) -> Result<Vec<Piece<'_>>, TemplateError> {
    let mut lexer = Lexer { source, rest: source, line: 1, pieces: Vec::new() };
    lexer.run().map_err(|error| TemplateError::at(lexer.line, error))?;
    Ok(lexer.pieces)
}

struct Lexer<'s> {
    source: &'s str,
    rest: &'s str,
    line: Line,
    pieces: Vec<Piece<'s>>,
}

impl<'s> Lexer<'s> {
    fn run(&mut self) -> Result<()> {
        let is_tag = |rest: &str, at: usize| rest[at + 1..].starts_with(['{', '%', '#']);
        while let Some((start, _)) = self.rest.match_indices('{').find(|&(at, _)| is_tag(self.rest, at)) {
            match self.open_tag(start) {
                "{#" => self.comment()?,
                "{%" if let Some(rest) =
                    after_bare_tag(self.rest, "raw").filter(|end| !end.starts_with('+')) =>
                {
                    self.raw(rest)?;
                }
                opening => self.tag(opening)?,
            }
        }
        self.text(self.rest);
        Ok(())
    }

    fn skip_to(&mut self, rest: &'s str) {
        let skipped = &self.rest.as_bytes()[..self.rest.len() - rest.len()];
        self.line = self.line.saturating_add(skipped.iter().filter(|&&byte| byte == b'\n').count() as Line);
        self.rest = rest;
    }

    fn text(&mut self, text: &'s str) {
        self.pieces.extend((!text.is_empty()).then_some(Piece::Text(self.line, text)));
    }

    /// Takes the text before a tag, and the tag's opening with its sign.
    fn open_tag(&mut self, start: usize) -> &'s str {
        let (text, tag) = self.rest.split_at(start);
        let (opening, inside) = tag.split_at(2);
        let last_line = text.rfind('\n').map_or(0, |at| at + 1);
        let before = &self.source[..self.source.len() - self.rest.len()];
        let begins_line = (last_line > 0 || before.is_empty() || before.ends_with('\n'))
            && text[last_line..].chars().all(is_space);
        self.text(match inside.chars().next() {
            Some('-') => text.trim_end_matches(is_space),
            sign if sign != Some('+') && opening != "{{" && begins_line => &text[..last_line],
            _ => text,
        });
        self.skip_to(inside.strip_prefix(['-', '+']).unwrap_or(inside));
        opening
    }

    /// Takes a tag's closing with its sign, if it is next, and the white space that goes with it.
    fn close_tag(&mut self, closing: &str) -> bool {
        let (sign, rest) = self.rest.split_at(self.rest.starts_with(['-', '+']).into());
        match (sign, rest.strip_prefix(closing), closing) {
            (_, None, _) | ("+", _, "}}") => return false,
            ("-", Some(rest), _) => self.skip_to(rest.trim_start_matches(is_space)),
            ("+", Some(rest), _) | (_, Some(rest), "}}") => self.skip_to(rest),
            (_, Some(rest), _) => self.skip_to(rest.strip_prefix('\n').unwrap_or(rest)),
        }
        true
    }

    fn comment(&mut self) -> Result<()> {
        match self.rest.find("#}") {
            Some(end) => {
                self.skip_to(&self.rest[end - usize::from(self.rest[..end].ends_with(['-', '+']))..])
            }
            None if self.rest.is_empty() => {}
            None => return Err(bad_syntax("the comment is never closed")),
        }
        self.close_tag("#}");
        Ok(())
    }

    fn raw(&mut self, closing: &'s str) -> Result<()> {
        // Unlike other tags, `{% raw %}` keeps the line break after it.
        self.skip_to(closing.strip_prefix("%}").unwrap_or(closing));
        if closing.starts_with('-') {
            self.close_tag("%}");
        }
        let rest = self.rest;
        let end = rest.match_indices("{%").find_map(|(start, _)| {
            let inside = &rest[start + 2..];
            Some((start, after_bare_tag(inside.strip_prefix(['-', '+']).unwrap_or(inside), "endraw")?))
        });
        match end {
            Some((start, closing)) => {
                self.open_tag(start);
                self.skip_to(closing);
                self.close_tag("%}");
                Ok(())
            }
            None if rest.is_empty() => Ok(()),
            None => Err(bad_syntax("the raw block is never closed")),
        }
    }

    fn tag(&mut self, opening: &'s str) -> Result<()> {
        let closing = if opening == "{{" { "}}" } else { "%}" };
        let mut words = vec![Word { line: self.line, token: Token::Symbol(opening) }];
        let mut unclosed = Vec::new();
        loop {
            self.skip_to(self.rest.trim_start_matches(is_space));
            if unclosed.is_empty() && self.close_tag(closing) {
                break;
            }
            if self.rest.is_empty() {
                self.line = words[0].line;
                return Err(bad_syntax(format_args!("`{opening}` is never closed")));
            }
            let (token, rest) = self.token()?;
            match token {
                Token::Symbol("(") => unclosed.push(")"),
                Token::Symbol("[") => unclosed.push("]"),
                Token::Symbol("{") => unclosed.push("}"),
                Token::Symbol(bracket @ (")" | "]" | "}")) if unclosed.pop() != Some(bracket) => {
                    return Err(bad_syntax(format_args!("unexpected `{bracket}`")));
                }
                _ => {}
            }
            words.push(Word { line: self.line, token });
            self.skip_to(rest);
        }
        self.pieces.push(if opening == "{{" { Piece::Output(words) } else { Piece::Statement(words) });
        Ok(())
    }

    /// The next token, and what follows it.
    fn token(&self) -> Result<(Token<'s>, &'s str)> {
        let cut =
            |token: fn(&'s str) -> Token<'s>, length| Ok((token(&self.rest[..length]), &self.rest[length..]));
        match self.rest.as_bytes() {
            [b'0'..=b'9', ..] => {
                let follows_dot = self.source[..self.source.len() - self.rest.len()].ends_with('.');
                let (number, rest) = literals::number(self.rest, follows_dot)?;
                let next = rest.strip_prefix(['.', '_', 'e', 'E']).unwrap_or(rest);
                if next.starts_with(|digit: char| !digit.is_ascii() && is_decimal(digit)) {
                    return Err(unsupported("a digit outside ASCII in a number"));
                }
                Ok((Token::Number(number), rest))
            }
            [b'\'' | b'"', ..] => literals::string(self.rest).map(|(text, rest)| (Token::String(text), rest)),
            [b'/', b'/', ..] | [b'*', b'*', ..] | [b'=' | b'!' | b'<' | b'>', b'=', ..] => {
                cut(Token::Symbol, 2)
            }
            [symbol, ..] if b"+-*/%~[](){}<>=.:|,".contains(symbol) => cut(Token::Symbol, 1),
            _ => {
                // MiniJinja's lexer goes on to check the characters outside ASCII.
                let is_name = |one: char| {
                    one == '_' || one.is_ascii_alphanumeric() || !one.is_ascii() && !is_space(one)
                };
                match self.rest.find(|character| !is_name(character)).unwrap_or(self.rest.len()) {
                    0 => Err(bad_syntax(format_args!(
                        "unexpected character {:?}",
                        self.rest.chars().next().unwrap_or_default()
                    ))),
                    length => cut(Token::Name, length),
                }
            }
        }
    }
}

/// If a tag holds only this name, the source from its closing on.
fn after_bare_tag<'s>(inside: &'s str, name: &str) -> Option<&'s str> {
    let closing = inside.trim_start_matches(is_space).strip_prefix(name)?.trim_start_matches(is_space);
    closing.strip_prefix(['-', '+']).unwrap_or(closing).starts_with("%}").then_some(closing)
}

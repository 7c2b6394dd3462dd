//! `{% generation %}`, which Transformers adds to Jinja.
//!
//! Only the keyword is replaced, to make a call block, so white-space control, literals, comments and
//! raw blocks are untouched. That hides which end tag was written, so all blocks are paired first.

use super::Prepared;
use super::outline::{MAX_CHAIN, Tag};
use crate::jinja::TemplateError;
use crate::jinja::error::{Result, bad_syntax, past_limit};

/// The function that a generation block calls.
pub(crate) const GENERATION: &str = "generation·";

/// Python's compiler stops at 100 levels of indentation, and at 20 loops.
const MAX_BLOCKS: usize = 45;
const MAX_LOOPS: usize = 20;

pub(super) fn rewrite(source: &str, tags: &[Tag]) -> Result<Prepared, TemplateError> {
    check_blocks(tags)?;
    let (mut text, mut generation_lines, mut copied) = (String::new(), Vec::new(), 0);
    for tag in tags.iter().filter(|tag| matches!(tag.keyword, "generation" | "endgeneration")) {
        if tag.has_arguments {
            return Err(TemplateError::at(
                tag.line,
                bad_syntax(format_args!("`{}` takes no arguments", tag.keyword)),
            ));
        }
        text.push_str(&source[copied..tag.span.start]);
        copied = tag.span.end;
        if tag.keyword == "generation" {
            generation_lines.push(tag.line.into());
            text.extend(["call ", GENERATION, "()"]);
        } else {
            text.push_str("endcall");
        }
    }
    text.push_str(&source[copied..]);
    Ok(Prepared { text, generation_lines })
}

/// A block that is open, with the number of its `elif` tags.
type Open<'t> = (&'t Tag<'t>, usize);

fn check_blocks(tags: &[Tag]) -> Result<(), TemplateError> {
    let mut open = Vec::new();
    for tag in tags {
        follow(tag, &mut open).map_err(|error| TemplateError::at(tag.line, error))?;
    }
    open.pop().map_or(Ok(()), |(Tag { keyword, line, .. }, _)| {
        Err(TemplateError::at(
            *line,
            bad_syntax(format_args!("`{keyword}` is never closed by `end{keyword}`")),
        ))
    })
}

fn follow<'t>(tag: &'t Tag, open: &mut Vec<Open<'t>>) -> Result<()> {
    let keyword = tag.keyword;
    let opens = matches!(
        keyword,
        "autoescape" | "block" | "call" | "filter" | "for" | "generation" | "if" | "macro" | "with"
    );
    if opens || keyword == "set" && !tag.assigns {
        open.push((tag, 0));
    } else if matches!(keyword, "elif" | "else") || keyword.starts_with("end") {
        let Some((block, branches)) = open.last_mut() else {
            return Err(bad_syntax(format_args!("`{keyword}` has no block to belong to")));
        };
        match (keyword, block.keyword) {
            ("elif", "if") | ("else", "if" | "for") => *branches += 1,
            (_, opening) if keyword.strip_prefix("end") == Some(opening) => drop(open.pop()),
            (_, opening) => {
                return Err(bad_syntax(format_args!(
                    "`{keyword}` comes before the `{opening}` of line {} is closed",
                    block.line
                )));
            }
        }
    }
    if open.len() > MAX_BLOCKS || open.iter().filter(|(block, _)| block.keyword == "for").count() > MAX_LOOPS
    {
        return Err(past_limit(format_args!(
            "blocks nest more than {MAX_BLOCKS} deep, or loops more than {MAX_LOOPS}"
        )));
    }
    if open.iter().map(|(_, branches)| branches).sum::<usize>() > MAX_CHAIN {
        return Err(past_limit(format_args!("an `if` chains more than {MAX_CHAIN} branches")));
    }
    Ok(())
}

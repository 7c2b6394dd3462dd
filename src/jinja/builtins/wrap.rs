//! `wordwrap`, which is Python's `textwrap` on each line.

use minijinja::Value;

use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::characters::{is_decimal, is_space, is_word};
use crate::jinja::python::{Args, Py, py, string, strings};

pub(super) fn word_wrap(value: &Value, args: Args) -> Result<Value> {
    let ([], [width, break_long_words, line_break, break_on_hyphens]) =
        args.bind([], ["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let line_break = line_break.filter(|text| !text.is_none());
    let (width, break_on_hyphens) =
        match (width.map_or(Py::Int(79), py), break_on_hyphens.map_or(Py::Bool(true), py)) {
            (Py::Int(width), Py::Bool(flag)) if !line_break.is_some_and(Value::is_safe) => (width, flag),
            _ => return Err(unsupported("`wordwrap` with arguments of these types")),
        };
    let line_break = line_break.map_or(Ok("\n"), strings::expect)?;
    let mut out = Buffer::default();
    for (number, paragraph) in strings::lines(strings::expect(value)?, false)?.enumerate() {
        budget::spend(8 + 4 * paragraph.len())?;
        let wrapper = Wrapper {
            width: width
                .try_into()
                .ok()
                .filter(|&width| width > 0)
                .ok_or_else(|| failure("the width must be above zero"))?,
            break_long_words: break_long_words.is_none_or(Value::is_true),
            break_on_hyphens,
        };
        out.push(if number > 0 { line_break } else { "" })?;
        for (number, line) in wrapper.lines(&paragraph.chars().collect::<Vec<_>>())?.iter().enumerate() {
            out.push(if number > 0 { line_break } else { "" })?;
            out.push(line)?;
        }
    }
    string(&out)
}

struct Wrapper {
    width: usize,
    break_long_words: bool,
    break_on_hyphens: bool,
}

impl Wrapper {
    fn lines(&self, text: &[char]) -> Result<Vec<String>> {
        let is_blank = |chunk: &mut &[char]| chunk.iter().copied().all(is_space);
        let (mut chunks, mut lines) = (self.chunks(text), Vec::new());
        chunks.reverse();
        while let Some(next) = chunks.last() {
            budget::spend(8 + next.iter().take_while(|&&character| is_space(character)).count())?;
            chunks.pop_if(|chunk| !lines.is_empty() && is_blank(chunk));
            let (mut line, mut room) = (Vec::new(), self.width);
            while let Some(chunk) = chunks.pop_if(|chunk| chunk.len() <= room) {
                room -= chunk.len();
                line.push(chunk);
            }
            match chunks.last_mut().filter(|chunk| chunk.len() > self.width) {
                Some(long) if self.break_long_words => {
                    let hyphen = long[..room].iter().rposition(|&character| character == '-');
                    let hyphen = hyphen
                        .filter(|&at| self.break_on_hyphens && long[..at].iter().any(|&other| other != '-'));
                    line.extend(long.split_off(..hyphen.map_or(room, |at| at + 1)));
                }
                Some(_) if line.is_empty() => line.extend(chunks.pop()),
                _ => {}
            }
            line.pop_if(is_blank);
            lines.extend((!line.is_empty()).then(|| line.concat().into_iter().collect::<String>()));
        }
        Ok(lines)
    }

    /// Runs of blanks, and words or the parts of them between which a line may break.
    fn chunks<'t>(&self, text: &'t [char]) -> Vec<&'t [char]> {
        let is_blank = |at: usize| matches!(text[at], ' ' | '\t');
        let is = |class: fn(char) -> bool, at: Option<usize>| {
            at.and_then(|at| text.get(at)).is_some_and(|&one| class(one))
        };
        let letter = |at| is(|character| is_word(character) && !is_decimal(character), at);
        let hyphen = |at| is(|character| character == '-', at);
        // The length of a dash of two or more hyphens that joins two words.
        let dash = |at: usize| {
            let follows_word =
                is(|character| is_word(character) || "!\"'&.,?".contains(character), at.checked_sub(1));
            let length = text[at..].iter().take_while(|&&character| follows_word && character == '-').count();
            (length >= 2 && is(is_word, Some(at + length))).then_some(length)
        };
        let follows_inner_hyphen = |at: usize| {
            let back = |steps| at.checked_sub(steps);
            (hyphen(back(1)) && letter(back(2)) && (letter(back(3)) || hyphen(back(3)) && letter(back(4))))
                && (letter(Some(at))
                    && (letter(Some(at + 1)) || hyphen(Some(at + 1)) && letter(Some(at + 2))))
        };
        let (mut chunks, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let ends = |&at: &usize| {
                is_blank(at) != is_blank(start)
                    || self.break_on_hyphens
                        && (dash(at).is_some() || at > start + 1 && follows_inner_hyphen(at))
            };
            let end = match dash(start).filter(|_| self.break_on_hyphens) {
                Some(length) => start + length,
                None => (start + 1..text.len()).find(ends).unwrap_or(text.len()),
            };
            chunks.push(&text[start..end]);
            start = end;
        }
        chunks
    }
}

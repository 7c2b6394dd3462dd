//! The filters that lay out text.

use minijinja::Value;

use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::arithmetic::Arithmetic;
use crate::jinja::python::compare::Comparison;
use crate::jinja::python::{Args, case, characters, int, iteration, lookup, markup, print, string, strings};

pub(super) fn indent(value: &Value, args: Args) -> Result<Value> {
    let ([], [width, first, blank]) = args.bind([], ["width", "first", "blank"])?;
    let margin = match width {
        Some(margin) if margin.is_safe() && !value.is_safe() => {
            return Err(unsupported("a safe string as an indent"));
        }
        Some(margin) if margin.as_str().is_some() => margin.clone(),
        _ => Arithmetic::Multiply.apply(&" ".into(), width.unwrap_or(&int(4)))?,
    };
    let [first, blank] = [first, blank].map(|flag| flag.is_some_and(Value::is_true));
    let mut out = Buffer::default();
    for (number, line) in strings::lines(&format!("{}\n", strings::expect(value)?), false)?.enumerate() {
        budget::spend(2)?;
        out.push(if number > 0 { "\n" } else { "" })?;
        if if number == 0 { first } else { blank || !line.is_empty() } {
            out.push(strings::expect(&margin)?)?;
        }
        out.push(line)?;
    }
    markup::like(value, &out)
}

/// Unlike `str.title`, it begins a word only after space, a hyphen or an opening bracket.
pub(super) fn title(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let mut out = Buffer::default();
    for word in print::text(value)?.split_inclusive(|end| characters::is_space(end) || "-({[<".contains(end))
    {
        budget::spend(8 + word.len())?;
        let (initial, rest) = word.split_at(word.ceil_char_boundary(1));
        out.push(&case::upper(initial)?)?;
        out.push(&case::lower(rest)?)?;
    }
    string(&out)
}

pub(super) fn truncate(value: &Value, args: Args) -> Result<Value> {
    let ([], [length, kill_words, end, leeway]) = args.bind([], ["length", "killwords", "end", "leeway"])?;
    let length = length.cloned().unwrap_or(int(255));
    let end = end.cloned().unwrap_or_else(|| "...".into());
    let leeway = leeway.filter(|leeway| !leeway.is_none()).cloned().unwrap_or(int(5));
    let room = Arithmetic::Subtract.apply(&length, &iteration::length(&end)?.into())?;
    if !Comparison::GreaterOrEqual.holds(&room, &int(0))?
        || !Comparison::GreaterOrEqual.holds(&leeway, &int(0))?
    {
        return Err(failure("`truncate` needs a length that holds its ending, and a leeway from zero"));
    }
    if Comparison::LessOrEqual
        .holds(&iteration::length(value)?.into(), &Arithmetic::Add.apply(&length, &leeway)?)?
    {
        return Ok(value.clone());
    }
    let mut kept = lookup::slice(value, &().into(), &room, &().into())?;
    if !kill_words.is_some_and(Value::is_true) {
        let text = strings::expect(&kept)?;
        kept = markup::like(&kept, text.rsplit_once(' ').map_or(text, |(whole_words, _)| whole_words))?;
    }
    Arithmetic::Add.apply(&kept, &end)
}

pub(super) fn word_count(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let text = print::text(value)?;
    budget::spend(text.len())?;
    Ok(text.split(|character| !characters::is_word(character)).filter(|word| !word.is_empty()).count().into())
}

//! Stops the runaways that MiniJinja's fuel lets through, and its known panics.
//!
//! The instructions that build or compare containers make a detour through a filter that measures the
//! value. Nothing else changes, so a template that stays within the limits runs as it would on a server.

use std::borrow::Cow;

use minijinja::machinery::{Instruction, Instructions, Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{StringInput, ValueKind};
use minijinja::{Environment, Value};

use crate::jinja::budget;
use crate::jinja::error::{Result, failure, past_limit};

/// No template can spell these.
const MEASURE: Instruction = Instruction::ApplyFilter("·measure", Some(1), !0);
const STORE: Instruction = Instruction::ApplyFilter("·store", Some(1), !0);
const FLATTEN: Instruction = Instruction::ApplyFilter("·flatten", Some(1), !0);
const PANIC: Instruction = Instruction::ApplyFilter("·panic", Some(0), !0);

pub(super) fn install(environment: &mut Environment) {
    environment.add_filter("·measure", |value: Value| measure(&value, false).map(|()| value));
    environment.add_filter("·store", |value: Value| measure(&value, true).map(|()| value));
    environment.add_filter("·flatten", flatten);
    environment.add_filter("trim", |text: StringInput, set: Option<Cow<str>>| {
        check_trim(text.as_str(), set.as_deref()).map(|()| minijinja::filters::trim(text, set))
    });
    // Each byte passes through a writer for each level of nesting.
    environment.add_filter("pprint", |value: &Value| {
        let text = minijinja::filters::pprint(value);
        budget::spend(text.len()).map(|()| text)
    });
    environment.add_filter("·panic", || Err::<Value, _>(failure("MiniJinja panics here")));
}

/// MiniJinja parses any expression after `import … as`, and its compiler panics unless it can be assigned to.
pub(super) fn check_imports(source: &str, syntax: SyntaxConfig) -> Result<()> {
    let tokens: Vec<_> =
        tokenize(source, false, syntax).map_while(Result::ok).map(|(token, _)| token).collect();
    let is_in_target = |token: &Token| match token {
        Token::Ident(name) => !matches!(*name, "true" | "false" | "none" | "True" | "False" | "None"),
        other => matches!(other, Token::Dot | Token::Comma | Token::BracketOpen | Token::BracketClose),
    };
    for tag in tokens.split(|token| matches!(token, Token::BlockStart | Token::BlockEnd)) {
        let mut target = tag.iter().skip_while(|token| !matches!(token, Token::Ident("as")));
        if matches!(tag.first(), Some(Token::Ident("import"))) && !target.all(is_in_target) {
            return Err(failure("MiniJinja panics on the target of this `import`"));
        }
    }
    Ok(())
}

pub(super) fn protect(instructions: &mut Instructions) {
    use Instruction::*;
    let code: Vec<_> = (0..).map_while(|place| instructions.get(place).cloned()).collect();
    let end = instructions.add(Jump(0));
    // For each open loop, its head and its end. `None` is a `with` block.
    let mut open = Vec::new();
    for (place, instruction) in (0..).zip(code) {
        match instruction {
            Iterate(end) => open.push(Some([place, end])),
            PushWith => open.push(None),
            PopFrame | PopLoopFrame => drop(open.pop()),
            _ => {}
        }
        let leaves_with = |target| {
            open.last() == Some(&None)
                && open.iter().flatten().next_back().is_some_and(|ends| ends.contains(&target))
        };
        let detour = match instruction {
            Jump(target) if leaves_with(target) => vec![PANIC],
            CallMethod("cycle", Some(1)) => vec![PANIC],
            Slice => vec![instruction, FLATTEN],
            Mul => vec![instruction, MEASURE, FLATTEN],
            Add | BuildList(_) | BuildTuple(_) | BuildMap(_) | ApplyFilter(..) => {
                vec![instruction, MEASURE]
            }
            CallFunction(name, _) if name != "loop" => vec![instruction, MEASURE],
            Eq | Ne | Lt | Lte | Gt | Gte | CompareAndPreserve(_) => vec![MEASURE, instruction],
            In => vec![Swap, MEASURE, Swap, instruction],
            SetAttr(_) => vec![Swap, STORE, Swap, instruction],
            _ => continue,
        };
        let line = instructions.get_line(place).unwrap_or(1) as u16;
        let places: Vec<_> = detour
            .into_iter()
            .chain([Jump(place + 1)])
            .map(|step| instructions.add_with_line(step, line))
            .collect();
        instructions.get_mut(place).into_iter().for_each(|original| *original = Jump(places[0]));
    }
    let past = instructions.add(Jump(0)) + 1;
    for place in [end, past - 1] {
        instructions.get_mut(place).into_iter().for_each(|jump| *jump = Jump(past));
    }
}

/// A slice or a repeat is a lazy view, and views of views can nest without end. This one holds its items.
fn flatten(value: Value) -> Result<Value> {
    let Some(length) = value.len().filter(|_| value.kind() == ValueKind::Iterable) else { return Ok(value) };
    budget::spend(4 * length)?;
    let items: Vec<_> = value.try_iter()?.collect();
    Ok(Value::make_object_iterable(items, |items| Box::new(items.iter().cloned())))
}

/// Pays for every item in the value, as often as it is shared.
fn measure(value: &Value, is_stored: bool) -> Result<()> {
    let Some(object) = value.as_object() else { return Ok(()) };
    if is_stored && object.type_name().ends_with("Namespace") {
        return Err(past_limit("a namespace holds a namespace, which MiniJinja may never free"));
    }
    // Reading a loop's attributes would move it on.
    if value.kind() == ValueKind::Plain || object.type_name().ends_with("Loop") {
        return Ok(());
    }
    // An item of a lazy sum passes through as many as 32 iterators.
    let reading = if value.kind() == ValueKind::Iterable { 12 } else { 3 };
    let part = |part: &Value| {
        budget::spend(reading + part.as_str().map_or(0, |text| text.len() / 64))
            .and_then(|()| measure(part, is_stored))
    };
    budget::nested(|| match object.try_iter_pairs().filter(|_| value.kind() == ValueKind::Map) {
        Some(mut entries) => entries.try_for_each(|(key, value)| part(&key).and_then(|()| part(&value))),
        None => value.try_iter()?.try_for_each(|item| part(&item)),
    })
}

/// pycompat's methods build their results without paying first.
pub(super) fn check_method(subject: &Value, name: &str, args: &[Value]) -> Result<()> {
    let Some(text) = subject.as_str() else { return measure(subject, false) };
    let bytes = |value: &Value| value.as_str().map_or(0, str::len);
    let most = match (name, args) {
        ("format", _) => {
            let widths = text.split('{').skip(1).flat_map(|field| field.split('}').next()?.split_once(':'));
            let numbers =
                widths.flat_map(|(_, spec)| spec.split(|character: char| !character.is_ascii_digit()));
            let widest = numbers.flat_map(str::parse::<usize>).chain(args.iter().map(bytes)).max();
            widest.unwrap_or(0).saturating_mul(text.matches('{').count())
        }
        ("replace", [old, new, ..]) => {
            text.matches(old.as_str().unwrap_or_default()).count().saturating_mul(bytes(new))
        }
        ("join", [items]) => {
            measure(items, false).map(|()| items.len().unwrap_or(0).saturating_mul(text.len()))?
        }
        ("split" | "splitlines", _) => text.len().saturating_mul(size_of::<Value>()),
        ("strip" | "lstrip" | "rstrip", [set]) => check_trim(text, set.as_str()).map(|()| 0)?,
        _ => 0,
    };
    budget::afford(most)
}

/// Each character that goes is looked for in the whole set.
fn check_trim(text: &str, set: Option<&str>) -> Result<()> {
    budget::spend(text.len().saturating_mul(set.map_or(0, str::len)) / 32)
}

//! Stops the runaways that MiniJinja's fuel lets through, and its known panics.
//!
//! The instructions that build or compare containers make a detour through a filter that measures the
//! value. Nothing else changes, so a template that stays within the limits runs as it would on a server.

use minijinja::machinery::{Instruction, Instructions};
use minijinja::value::ValueKind;
use minijinja::{Environment, Value};

use crate::jinja::budget;
use crate::jinja::error::{Result, failure, past_limit};

/// No template can spell these.
const MEASURE: Instruction = Instruction::ApplyFilter("·measure", Some(1), !0);
const STORE: Instruction = Instruction::ApplyFilter("·store", Some(1), !0);
const PANIC: Instruction = Instruction::ApplyFilter("·panic", Some(0), !0);

pub(super) fn install(environment: &mut Environment) {
    environment.add_filter("·measure", |value: Value| measure(&value, false).map(|()| value));
    environment.add_filter("·store", |value: Value| measure(&value, true).map(|()| value));
    environment.add_filter("·panic", || Err::<Value, _>(failure("MiniJinja panics here")));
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
            Add | Mul | BuildList(_) | BuildTuple(_) | BuildMap(_) | ApplyFilter(..) => {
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
    let part = |part: &Value| {
        budget::spend(3 + part.as_str().map_or(0, |text| text.len() / 64))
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
        _ => 0,
    };
    budget::afford(most)
}

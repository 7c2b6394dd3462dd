//! The filters that give generators. They look at neither their input nor their arguments until the
//! first item is read, so a fault in either may never show.

use minijinja::Value;

use super::ordering::Path;
use super::{filter, test};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure};
use crate::jinja::python::arithmetic::Arithmetic;
use crate::jinja::python::iteration::{self, Iter};
use crate::jinja::python::{Args, Dict, Part, compare, int, list, methods, numbers, py};

/// A generator whose `next` is given the input, the arguments and a state that `start` makes on first use.
fn lazily<S: Send + 'static>(
    value: &Value,
    args: Args,
    start: impl Fn(&Value, Args) -> Result<Option<S>> + Send + 'static,
    next: impl Fn(&mut Iter, Args, &mut S) -> Result<Option<Value>> + Send + 'static,
) -> Result<Value> {
    args.besides(&["context", "value"])?;
    let (mut input, kept, mut state) = (Iter::lazy(value), args.to_owned(), None);
    budget::spend(8 + 4 * args.keywords().len() + args.positional.len())?;
    iteration::generator(args.values().chain([value]), move || {
        if state.is_none() {
            state = start(&input.source, kept.borrow())?;
        }
        state.as_mut().map_or(Ok(None), |state| next(&mut input, kept.borrow(), state))
    })
}

pub(super) fn items(value: &Value, args: Args) -> Result<Value> {
    args.none()?;
    let start = |mapping: &Value, _: Args| Ok((!mapping.is_undefined()).then_some(0..));
    lazily(value, args, start, |input, _, positions| {
        let entries = methods::entries(&input.source)?.entries();
        positions.next().and_then(|at| entries.get(at)).map(|entry| Part::Items.of(entry)).transpose()
    })
}

pub(super) fn map(value: &Value, args: Args) -> Result<Value> {
    let start = |input: &Value, args: Args| match args.positional {
        _ if !input.is_true() => Ok(None),
        [] => {
            let ([attribute], [default]) = args.bind(["attribute"], ["default"])?;
            Ok(Some(Path::new(Some(attribute))?.or(default)))
        }
        _ => Path::new(None).map(Some),
    };
    lazily(value, args, start, |input, args, path| {
        let Some(item) = input.read()? else { return Ok(None) };
        match args.split_first() {
            Some((name, args)) => named(name, "filter", filter)?(&item, args),
            None => path.of(&item),
        }
        .map(Some)
    })
}

pub(super) fn select(value: &Value, args: Args, wanted: bool) -> Result<Value> {
    let start = |input: &Value, _: Args| Ok(input.is_true().then_some(()));
    lazily(value, args, start, move |input, args, ()| find(input, |item| Ok(passes(item, args)? == wanted)))
}

pub(super) fn select_by_attribute(value: &Value, args: Args, wanted: bool) -> Result<Value> {
    fn split(args: Args<'_>) -> Result<(&Value, Args<'_>)> {
        args.split_first().ok_or_else(|| failure("missing the name of the attribute"))
    }
    let start =
        |input: &Value, args: Args| input.is_true().then(|| Path::new(Some(split(args)?.0))).transpose();
    lazily(value, args, start, move |input, args, path| {
        find(input, |item| Ok(passes(&path.of(item)?, split(args)?.1)? == wanted))
    })
}

fn passes(item: &Value, args: Args) -> Result<bool> {
    match args.split_first() {
        Some((name, args)) => named(name, "test", test)?(item, args),
        None => Ok(item.is_true()),
    }
}

fn named<T>(name: &Value, kind: &str, find: fn(&str) -> Option<T>) -> Result<T> {
    budget::spend(2)?;
    let name = name.as_str().unwrap_or_default();
    find(name).ok_or_else(|| failure(format_args!("no {kind} named '{name}'")))
}

fn find(input: &mut Iter, mut is_wanted: impl FnMut(&Value) -> Result<bool>) -> Result<Option<Value>> {
    while let Some(item) = input.read()? {
        if is_wanted(&item)? {
            return Ok(Some(item));
        }
    }
    Ok(None)
}

pub(super) fn unique(value: &Value, args: Args) -> Result<Value> {
    const PARAMETERS: [&str; 2] = ["case_sensitive", "attribute"];
    args.bind([], PARAMETERS)?;
    let start = |_: &Value, args: Args| {
        let ([], [case_sensitive, attribute]) = args.bind([], PARAMETERS)?;
        Ok(Some((Path::new(attribute)?.with_case(case_sensitive), Dict::default())))
    };
    lazily(value, args, start, |input, _, (path, seen)| {
        budget::spend(8)?;
        find(input, |item| seen.insert(path.of(item)?, Value::UNDEFINED))
    })
}

pub(super) fn batch(value: &Value, args: Args) -> Result<Value> {
    let ([size], [fill]) = args.bind(["linecount"], ["fill_with"])?;
    let (size, fill) = (size.clone(), fill.filter(|fill| !fill.is_none()).cloned());
    lazily(
        value,
        args,
        |_, _| Ok(Some(Vec::new())),
        move |input, _, row| {
            // A full row is only given up once the item after it has been read.
            while let Some(item) = input.read()? {
                if compare::equal(&row.len().into(), &size)? {
                    return list(std::mem::replace(row, vec![item])).map(Some);
                }
                budget::afford(row.len() * size_of::<Value>())?;
                row.push(item);
            }
            let (count, last) = (Value::from(row.len()), list(std::mem::take(row))?);
            match &fill {
                _ if !last.is_true() => Ok(None),
                Some(fill) if compare::Comparison::Less.holds(&count, &size)? => {
                    let missing = Arithmetic::Subtract.apply(&size, &count)?;
                    Arithmetic::Add
                        .apply(&last, &Arithmetic::Multiply.apply(&list(vec![fill.clone()])?, &missing)?)
                        .map(Some)
                }
                _ => Ok(Some(last)),
            }
        },
    )
}

pub(super) fn slice(value: &Value, args: Args) -> Result<Value> {
    let ([count], [fill]) = args.bind(["slices"], ["fill_with"])?;
    let (count, fill) = (count.clone(), fill.filter(|fill| !fill.is_none()).cloned());
    let start = |input: &Value, _: Args| Ok(Some((list(iteration::collect(input)?)?, 0)));
    lazily(value, args, start, move |_, _, (all, column): &mut (Value, usize)| {
        let all = py(all).items().unwrap_or_default();
        Arithmetic::FloorDivide.apply(&int(0), &count)?;
        let Some(count) = numbers::count(&count)?.filter(|&count| *column < count) else { return Ok(None) };
        let (height, taller) = (all.len() / count, all.len() % count);
        let start = |column: usize| column * height + column.min(taller);
        let items =
            all[start(*column)..start(*column + 1)].iter().chain(fill.iter().filter(|_| *column >= taller));
        let items = items.cloned().collect();
        *column += 1;
        list(items).map(Some)
    })
}

//! The filters that sort and group. Unless told otherwise they compare strings in lower case.

use std::borrow::Cow;
use std::cmp::Ordering;

use minijinja::Value;

use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};
use crate::jinja::python::{
    Args, Kind, Object, Part, case, characters, compare, int, iteration, list, lookup, methods, numbers,
    string,
};

/// The `attribute` of a filter, such as `function.arguments.0`. Without one, it leads to the item itself.
pub(super) struct Path {
    steps: Vec<Value>,
    default: Option<Value>,
    ignores_case: bool,
}

impl Path {
    pub fn new(attribute: Option<&Value>) -> Result<Self> {
        let step = |name: &str| match name.parse::<u64>() {
            Ok(index) if !name.starts_with('+') => Ok(int(index.into())),
            _ if !name.is_empty() && name.chars().all(characters::is_digit) => {
                Err(unsupported(format_args!("the index '{name}'")))
            }
            _ => string(name),
        };
        let steps = match attribute.filter(|attribute| !attribute.is_none()) {
            Some(path) if let Some(path) = path.as_str() => {
                budget::scan(path)?;
                iteration::gather(path.split('.').map(step))?
            }
            other => other.into_iter().cloned().collect(),
        };
        Ok(Self { steps, default: None, ignores_case: false })
    }

    pub fn or(self, default: Option<&Value>) -> Self {
        Self { default: default.filter(|default| !default.is_none()).cloned(), ..self }
    }

    pub fn with_case(self, case_sensitive: Option<&Value>) -> Self {
        Self { ignores_case: !case_sensitive.is_some_and(Value::is_true), ..self }
    }

    pub fn of(&self, item: &Value) -> Result<Value> {
        budget::spend(1 + 2 * self.steps.len())?;
        let mut found = Cow::Borrowed(item);
        for step in &self.steps {
            found = Cow::Owned(lookup::item(&found, step)?);
            if let Some(default) = self.default.as_ref().filter(|_| found.is_undefined()) {
                found = Cow::Borrowed(default);
            }
        }
        match found.as_str() {
            Some(text) if self.ignores_case => string(&case::lower(text)?),
            _ => Ok(found.into_owned()),
        }
    }

    pub fn of_each<'v>(&self, value: &'v Value) -> Result<Cow<'v, [Value]>> {
        let items = iteration::items(value)?;
        if self.steps.is_empty() && !self.ignores_case {
            return Ok(items);
        }
        iteration::gather(items.iter().map(|item| self.of(item))).map(Cow::Owned)
    }
}

/// The items in order, each with its key.
fn sorted_by(
    items: &[Value],
    key: impl Fn(&Value) -> Result<Value>,
    reverse: bool,
) -> Result<Vec<(Value, Value)>> {
    budget::afford(items.len() * 4 * size_of::<Value>())?;
    let keyed = items.iter().map(|item| Ok((key(item)?, item.clone()))).collect::<Result<_>>()?;
    compare::sort(keyed, reverse, &|left, right| compare::order(&left.0, &right.0))
}

fn without_keys(sorted: Vec<(Value, Value)>) -> Result<Value> {
    list(sorted.into_iter().map(|(_, item)| item).collect())
}

pub(super) fn sort(value: &Value, args: Args) -> Result<Value> {
    let ([], [reverse, case_sensitive, attribute]) =
        args.bind([], ["reverse", "case_sensitive", "attribute"])?;
    let path = |attribute: Option<&Value>| Ok(Path::new(attribute)?.with_case(case_sensitive));
    let paths: Vec<_> = match attribute.and_then(Value::as_str) {
        Some(names) => names.split(',').map(|name| path(Some(&string(name)?))).collect::<Result<_>>()?,
        None => vec![path(attribute)?],
    };
    // The key is a list even for one attribute, so equal items need no order.
    let key = |item: &Value| list(iteration::gather(paths.iter().map(|path| path.of(item)))?);
    without_keys(sorted_by(&iteration::items(value)?, key, numbers::flag(reverse)?)?)
}

pub(super) fn sort_dict(value: &Value, args: Args) -> Result<Value> {
    let ([], [case_sensitive, by, reverse]) = args.bind([], ["case_sensitive", "by", "reverse"])?;
    let position = match by.map_or(Some("key"), Value::as_str) {
        Some("key") => int(0),
        Some("value") => int(1),
        _ => return Err(failure("`dictsort` sorts by either 'key' or 'value'")),
    };
    let path = Path::new(Some(&position))?.with_case(case_sensitive);
    let pairs =
        iteration::gather(methods::entries(value)?.entries().iter().map(|entry| Part::Items.of(entry)))?;
    without_keys(sorted_by(&pairs, |pair| path.of(pair), numbers::flag(reverse)?)?)
}

pub(super) fn group_by(value: &Value, args: Args) -> Result<Value> {
    let ([attribute], [default, case_sensitive]) = args.bind(["attribute"], ["default", "case_sensitive"])?;
    let label = Path::new(Some(attribute))?.or(default);
    let key = Path::new(Some(attribute))?.or(default).with_case(case_sensitive);
    let mut groups: Vec<(Value, Vec<Value>)> = Vec::new();
    for (key, item) in sorted_by(&iteration::items(value)?, |item| key.of(item), false)? {
        match groups.last_mut() {
            Some((last, members)) if compare::same_item(last, &key)? => members.push(item),
            _ => groups.push((key, vec![item])),
        }
    }
    let group =
        |(_, members): (_, Vec<_>)| Object::create(Kind::Group([label.of(&members[0])?, list(members)?]), []);
    list(iteration::gather(groups.into_iter().map(group))?)
}

pub(super) fn min(value: &Value, args: Args) -> Result<Value> {
    extreme(value, args, Ordering::Less)
}

pub(super) fn max(value: &Value, args: Args) -> Result<Value> {
    extreme(value, args, Ordering::Greater)
}

fn extreme(value: &Value, args: Args, better: Ordering) -> Result<Value> {
    let ([], [case_sensitive, attribute]) = args.bind([], ["case_sensitive", "attribute"])?;
    let path = Path::new(attribute)?.with_case(case_sensitive);
    let mut best: Option<(Value, Value)> = None;
    for item in iteration::iterate(value)? {
        let item = item?;
        let key = path.of(&item)?;
        if best.as_ref().map_or(Ok(Some(better)), |(best, _)| compare::order(&key, best))? == Some(better) {
            best = Some((key, item));
        }
    }
    Ok(best.map(|(_, item)| item).unwrap_or_default())
}

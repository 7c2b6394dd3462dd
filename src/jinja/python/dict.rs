//! Python's dict: ordered, with hashable keys, where `1`, `1.0` and `True` are one key.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use minijinja::Value;

use super::{Args, Py, compare, iteration, py, tuple};
use crate::jinja::budget;
use crate::jinja::error::{Result, failure, unsupported};

/// Messages and schemas have few keys, and scanning those is quicker than hashing.
const SCANNED: usize = 24;

#[derive(Clone, Default)]
pub(crate) struct Dict {
    entries: Vec<(Value, Value)>,
    /// Only for dicts too long to scan.
    #[allow(clippy::box_collection, reason = "keeps every object small")]
    positions: Option<Box<HashMap<Key, usize>>>,
}

/// What a view of a dict shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    pub fn of(self, (key, value): &(Value, Value)) -> Result<Value> {
        match self {
            Part::Keys => Ok(key.clone()),
            Part::Values => Ok(value.clone()),
            Part::Items => tuple(vec![key.clone(), value.clone()]),
        }
    }
}

impl Dict {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), positions: None }
    }

    pub fn from_distinct(entries: Vec<(Value, Value)>) -> Self {
        let mut dict = Self { entries, positions: None };
        dict.index();
        dict
    }

    /// `dict(mapping or pairs, **keywords)`.
    pub fn from_args(args: Args) -> Result<Self> {
        let mut dict = Self::with_capacity(args.keywords().len());
        match args.positional {
            [] => {}
            [source] => match py(source) {
                Py::Dict(source) => {
                    budget::spend(4 * source.entries.len())?;
                    dict = source.clone();
                }
                Py::Undefined => return Err(failure("cannot make a dict of an undefined value")),
                _ => {
                    for pair in iteration::iterate(source)? {
                        let [key, value] = iteration::pair(&pair?)?;
                        dict.insert(key, value)?;
                    }
                }
            },
            more => {
                return Err(failure(format_args!("dict expected at most 1 argument, got {}", more.len())));
            }
        }
        for (name, value) in args.keywords() {
            dict.insert(name.into(), value.clone())?;
        }
        Ok(dict)
    }

    pub fn entries(&self) -> &[(Value, Value)] {
        &self.entries
    }

    #[inline]
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.position_of_name(name).map(|position| &self.entries[position].1)
    }

    pub fn field_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.position_of_name(name).map(|position| &mut self.entries[position].1)
    }

    pub fn get(&self, key: &Value) -> Result<Option<&Value>> {
        Ok(self.position(key)?.map(|position| &self.entries[position].1))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        match self.position_of_name(name) {
            Some(position) => self.entries[position].1 = value,
            None => self.append(name.into(), value),
        }
    }

    /// Returns whether the key is new.
    pub fn insert(&mut self, key: Value, value: Value) -> Result<bool> {
        let position = self.position(&key)?;
        match position {
            Some(position) => self.entries[position].1 = value,
            None => {
                budget::afford(self.entries.len() * 4 * size_of::<Value>())?;
                self.append(key, value);
            }
        }
        Ok(position.is_none())
    }

    fn append(&mut self, key: Value, value: Value) {
        if let Some(positions) = &mut self.positions {
            positions.insert(Key(key.clone()), self.entries.len());
        }
        self.entries.push((key, value));
        self.index();
    }

    fn index(&mut self) {
        if self.entries.len() > SCANNED && self.positions.is_none() {
            self.positions =
                Some(Box::new(self.entries.iter().map(|(key, _)| Key(key.clone())).zip(0..).collect()));
        }
    }

    #[inline]
    fn position_of_name(&self, name: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.get(&Key(name.into())).copied(),
            None => self.entries.iter().position(|(key, _)| key.as_str() == Some(name)),
        }
    }

    fn position(&self, key: &Value) -> Result<Option<usize>> {
        if let Some(name) = key.as_str() {
            budget::spend(4 + name.len() / 8)?;
            return Ok(self.position_of_name(name));
        }
        if !is_hashable(key)? {
            return Err(failure(format_args!("unhashable type: '{}'", py(key).type_name())));
        }
        let position = match &self.positions {
            Some(positions) => positions.get(&Key(key.clone())).copied(),
            None => self.entries.iter().position(|(other, _)| same_key(key, other)),
        };
        // A comparison that used up the budget reads as unequal, and must not go unnoticed.
        budget::spend(8).map(|()| position)
    }
}

pub(super) fn is_hashable(key: &Value) -> Result<bool> {
    budget::spend(4 + key.as_str().map_or(0, |text| text.len() / 8))?;
    match py(key) {
        Py::List(_) | Py::Dict(_) | Py::View(Part::Keys | Part::Items, _) => Ok(false),
        Py::Tuple(items) => {
            budget::nested(|| items.iter().try_fold(true, |all, item| Ok(all && is_hashable(item)?)))
        }
        Py::Float(number) if number.is_nan() || number.abs() >= 2_f64.powi(127) => {
            Err(unsupported("NaN or a float past 128 bits as a key"))
        }
        other @ (Py::View(..) | Py::Range(_) | Py::Generator(_) | Py::Namespace(_) | Py::Instance(_)) => {
            Err(unsupported(format_args!("a {} as a key", other.type_name())))
        }
        _ => Ok(true),
    }
}

fn same_key(left: &Value, right: &Value) -> bool {
    match (left.as_str(), right.as_str()) {
        (None, None) => compare::equal(left, right).unwrap_or(false),
        (left, right) => left == right,
    }
}

/// A value that [`is_hashable`].
#[derive(Clone)]
struct Key(Value);

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        same_key(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match py(&self.0) {
            Py::Str(text) | Py::BigInt(text) => text.hash(hasher),
            Py::Bool(flag) => i128::from(flag).hash(hasher),
            Py::Int(number) => number.hash(hasher),
            Py::Float(number) if number.fract() == 0.0 => (number as i128).hash(hasher),
            Py::Float(number) => number.to_bits().hash(hasher),
            Py::Tuple(items) => {
                items.len().hash(hasher);
                items.iter().for_each(|item| Key(item.clone()).hash(hasher));
            }
            other => other.type_name().hash(hasher),
        }
    }
}

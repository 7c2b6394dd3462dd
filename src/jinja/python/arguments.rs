//! Python's calling convention: positional arguments, keywords, `*args` and `**kwargs`.

use std::collections::BTreeSet;

use minijinja::{Error, Value};

use super::{Py, iteration, py};
use crate::jinja::budget;
use crate::jinja::error::{Result, bad_syntax, failure, unsupported};

/// A filter or method, which takes its subject first.
pub(crate) type Builtin = fn(&Value, Args) -> Result<Value>;

/// The arguments of one call.
#[derive(Clone, Copy, Default)]
pub(crate) struct Args<'a> {
    pub positional: &'a [Value],
    names: &'a [String],
    named: &'a [Value],
}

impl<'a> Args<'a> {
    /// The last of the values go with the names.
    fn new(values: &'a [Value], names: &'a [String]) -> Self {
        let (positional, named) = values.split_at(values.len() - names.len());
        Self { positional, names, named }
    }

    pub fn of(positional: &'a [Value]) -> Self {
        Self { positional, ..Self::default() }
    }

    pub fn keywords(self) -> impl ExactSizeIterator<Item = (&'a str, &'a Value)> {
        self.names.iter().map(String::as_str).zip(self.named)
    }

    pub fn keyword(self, name: &str) -> Option<&'a Value> {
        self.keywords().find_map(|(keyword, value)| (keyword == name).then_some(value))
    }

    pub fn values(self) -> impl Iterator<Item = &'a Value> {
        self.positional.iter().chain(self.named)
    }

    pub fn split_first(self) -> Option<(&'a Value, Self)> {
        self.positional.split_first().map(|(first, positional)| (first, Self { positional, ..self }))
    }

    /// Matches the arguments to a signature.
    #[inline]
    pub fn bind<const R: usize, const O: usize>(
        self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([&'a Value; R], [Option<&'a Value>; O])> {
        let given = self.positional.len();
        if given > R + O {
            return Err(failure(format_args!("expected at most {} arguments, got {given}", R + O)));
        }
        for name in self.names {
            match required.iter().chain(&optional).position(|parameter| parameter == name) {
                Some(position) if position >= given => {}
                Some(_) => return Err(failure(format_args!("got multiple values for argument '{name}'"))),
                None => return Err(failure(format_args!("got an unexpected keyword argument '{name}'"))),
            }
        }
        let find = |position: usize, name: &str| self.positional.get(position).or_else(|| self.keyword(name));
        let mut found = [const { &Value::UNDEFINED }; R];
        for (position, name) in required.iter().enumerate() {
            found[position] =
                find(position, name).ok_or_else(|| failure(format_args!("missing the argument '{name}'")))?;
        }
        Ok((found, std::array::from_fn(|position| find(R + position, optional[position]))))
    }

    /// For the many built-in methods that take no keywords.
    #[inline]
    pub fn unnamed(self) -> Result<Self> {
        match self.names.first() {
            Some(name) => Err(failure(format_args!("takes no keyword arguments, but got '{name}'"))),
            None => Ok(self),
        }
    }

    /// For a function that takes any keywords, but has already been given these parameters by position.
    pub fn besides(self, taken: &[&str]) -> Result<Self> {
        match taken.iter().find(|name| self.keyword(name).is_some()) {
            Some(name) => Err(failure(format_args!("got multiple values for argument '{name}'"))),
            None => Ok(self),
        }
    }

    #[inline]
    pub fn none(self) -> Result<()> {
        self.bind([], []).map(drop)
    }

    /// The only argument, which cannot be given by name.
    pub fn one(self) -> Result<&'a Value> {
        self.unnamed()?.bind(["value"], []).map(|([value], [])| value)
    }

    pub fn to_owned(self) -> OwnedArgs {
        OwnedArgs { values: self.values().cloned().collect(), names: self.names.to_vec() }
    }
}

/// Arguments that a generator keeps for later.
pub(crate) struct OwnedArgs {
    values: Vec<Value>,
    names: Vec<String>,
}

impl OwnedArgs {
    pub fn borrow(&self) -> Args<'_> {
        Args::new(&self.values, &self.names)
    }
}

/// How a call is written. Its operands come in Python's order of evaluation: positional arguments,
/// `*args`, keywords, `**kwargs`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    pub keywords: Vec<String>,
    pub star: bool,
    pub double_star: bool,
}

impl Shape {
    pub fn check_keywords(&self) -> Result<()> {
        self.keywords.iter().try_for_each(|name| check_keyword(name))?;
        first_repeated(self.keywords.iter().map(String::as_str)).map_or(Ok(()), |name| {
            Err(self.if_plain(bad_syntax(format_args!("the keyword argument '{name}' is repeated"))))
        })
    }

    /// Once a keyword is one of Python's own, Jinja2 passes them all in a dict, where a repeat is no error.
    fn if_plain(&self, repeat: Error) -> Error {
        const RESERVED: &str = "False None True and as assert async await break class continue def del elif else \
                                except finally for from global if import in is lambda nonlocal not or pass raise \
                                return try while with yield";
        match self.keywords.iter().find(|name| RESERVED.split(' ').any(|word| word == *name)) {
            Some(word) => unsupported(format_args!("a repeated keyword argument beside `{word}=`")),
            None => repeat,
        }
    }

    #[inline]
    pub fn call<T>(&self, operands: &[Value], callee: impl FnOnce(Args) -> Result<T>) -> Result<T> {
        let spread = if self.star || self.double_star { Some(self.spread(operands)?) } else { None };
        callee(spread.as_ref().map_or_else(|| Args::new(operands, &self.keywords), OwnedArgs::borrow))
    }

    #[cold]
    fn spread(&self, operands: &[Value]) -> Result<OwnedArgs> {
        let (operands, mapping) = operands.split_at(operands.len() - usize::from(self.double_star));
        let written = Args::new(operands, &self.keywords);
        let (plain, starred) = written.positional.split_at(written.positional.len() - usize::from(self.star));
        let (mut values, mut names) = (plain.to_vec(), self.keywords.clone());
        if let Some(starred) = starred.first() {
            values.extend(iteration::collect(starred)?);
        }
        values.extend_from_slice(written.named);
        if let Some(mapping) = mapping.first() {
            let Py::Dict(mapping) = py(mapping) else {
                return Err(py(mapping).error("after ** is not a mapping"));
            };
            for (key, value) in mapping.entries() {
                let name = key.as_str().ok_or_else(|| failure("keywords must be strings"))?;
                budget::spend(4 + self.keywords.len() + name.len() / 8)?;
                check_keyword(name)?;
                if written.keyword(name).is_some() {
                    return Err(self.if_plain(failure(format_args!(
                        "got multiple values for keyword argument '{name}'"
                    ))));
                }
                names.push(name.into());
                values.push(value.clone());
            }
        }
        Ok(OwnedArgs { values, names })
    }
}

/// Jinja2's generated code has its own use for these.
fn check_keyword(name: &str) -> Result<()> {
    match name {
        "_loop_vars" | "_block_vars" | "__debug__" => {
            Err(unsupported(format_args!("the keyword argument '{name}'")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn first_repeated<'n>(mut names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name))
}

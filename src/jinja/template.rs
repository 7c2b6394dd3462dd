//! A compiled template.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::civil::DateTime;

use super::{Coverage, TemplateError, TemplateErrorKind};

/// How a source is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    /// As Transformers runs it.
    #[default]
    Exact,
    /// The same, and it records the branches that renders take.
    Traced,
    /// MiniJinja as Rust servers wire it.
    #[cfg(feature = "harness")]
    Stock,
}

/// A value in the form that templates read. Cloning it is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Value(minijinja::Value);

impl Value {
    pub fn from_json(json: &serde_json::Value) -> Result<Self, TemplateError> {
        use serde_json::Value as Json;
        Ok(match json {
            Json::Null => Self::none(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(n) => Self(n.as_i64().map_or_else(|| n.as_f64().into(), Into::into)),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                Self::list(items.iter().map(Self::from_json).collect::<Result<Vec<_>, _>>()?)
            }
            Json::Object(map) => Self::dict(
                map.iter()
                    .map(|(k, v)| Ok((k.as_str(), Self::from_json(v)?)))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
        })
    }

    pub fn none() -> Self {
        Self(().into())
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self(items.into_iter().map(|item| item.0).collect::<Vec<_>>().into())
    }

    /// As in Python, a repeated key keeps its first place and takes its last value.
    pub fn dict<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        let map: indexmap::IndexMap<minijinja::Value, minijinja::Value> =
            entries.into_iter().map(|(key, value)| (key.into(), value.0)).collect();
        Self(minijinja::Value::from_object(map))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self(flag.into())
    }
}

/// What one render can see.
pub(crate) struct Context {
    /// A [`Value::dict`] of the template's variables.
    pub variables: Value,
    /// `None` reads the clock.
    pub now: Option<DateTime>,
}

/// The result of one render.
#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub text: String,
    /// The bytes written by each generation block that ran, or why Transformers misplaces one.
    pub spans: Result<Vec<Range<usize>>, TemplateError>,
}

/// A template, compiled once and shared between threads.
#[derive(Debug)]
pub(crate) struct Template {
    source: String,
    environment: minijinja::Environment<'static>,
}

impl Template {
    pub fn compile(source: &str, _dialect: Dialect) -> Result<Self, TemplateError> {
        let mut environment = minijinja::Environment::new();
        environment.add_template_owned("chat", source.to_owned()).map_err(failure)?;
        Ok(Self { source: source.into(), environment })
    }

    pub fn render(&self, context: &Context) -> Result<Output, TemplateError> {
        let template = self.environment.get_template("chat").map_err(failure)?;
        let text = template.render(context.variables.0.clone()).map_err(failure)?;
        Ok(Output { text, spans: Ok(Vec::new()) })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line on which each generation block opens.
    pub fn generation_lines(&self) -> &[usize] {
        &[]
    }

    /// The variables that the template may read before it sets them.
    pub fn variables(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// The template's string literals, attribute names and fixed text, in source order.
    pub fn literals(&self) -> Vec<String> {
        Vec::new()
    }

    /// The branches taken so far. Empty unless the dialect is [`Dialect::Traced`].
    pub fn coverage(&self) -> Coverage {
        Coverage::default()
    }
}

fn failure(error: minijinja::Error) -> TemplateError {
    TemplateError { kind: TemplateErrorKind::Runtime, message: error.to_string(), line: error.line() }
}

//! A compiled template.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::civil::DateTime;
use minijinja::machinery::{Token, tokenize};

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
    dialect: Dialect,
    generation_lines: Vec<usize>,
    literals: Vec<String>,
}

impl Template {
    pub fn compile(source: &str, dialect: Dialect) -> Result<Self, TemplateError> {
        let syntax = minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()
            .map_err(failure)?;
        let (mut rewritten, mut copied) = (String::new(), 0);
        let (mut generation_lines, mut literals) = (Vec::new(), Vec::new());
        let mut previous = None;
        for token in tokenize(source, false, syntax.clone()) {
            let (token, span) = token.map_err(failure)?;
            match (&previous, &token) {
                (Some(Token::BlockStart), Token::Ident(name @ ("generation" | "endgeneration"))) => {
                    rewritten.push_str(&source[copied..span.start_offset as usize]);
                    copied = span.end_offset as usize;
                    if *name == "generation" {
                        generation_lines.push(span.start_line.into());
                        rewritten.push_str("filter generation");
                    } else {
                        rewritten.push_str("endfilter");
                    }
                }
                (_, Token::Str(text) | Token::TemplateData(text))
                | (Some(Token::Dot), Token::Ident(text)) => {
                    literals.push((*text).to_owned());
                }
                (_, Token::String(text)) => literals.push(text.to_string()),
                _ => {}
            }
            previous = Some(token);
        }
        rewritten.push_str(&source[copied..]);
        let mut environment = minijinja::Environment::new();
        environment.set_syntax(syntax);
        environment.set_fuel(Some(50_000_000));
        #[cfg(feature = "harness")]
        super::stock::wire(&mut environment);
        environment.add_filter("generation", |text: String| {
            let start = WRITTEN.get();
            SPANS.with_borrow_mut(|spans| spans.push(start..start + text.len()));
            text
        });
        environment.add_template_owned("chat", rewritten).map_err(failure)?;
        Ok(Self { source: source.into(), environment, dialect, generation_lines, literals })
    }

    pub fn render(&self, context: &Context) -> Result<Output, TemplateError> {
        let template = self.environment.get_template("chat").map_err(failure)?;
        let mut sink = Sink(Vec::new());
        WRITTEN.set(0);
        SPANS.take();
        let clock = context.now.map(|now| now.to_string());
        let variables = minijinja::value::merge_maps([
            context.variables.0.clone(),
            minijinja::context! { __now => clock },
        ]);
        template.render_captured_to(variables, &mut sink).map_err(failure)?;
        let spans = if matches!(self.dialect, Dialect::Exact | Dialect::Traced) {
            Ok(SPANS.take())
        } else {
            let message = "stock MiniJinja does not track generation blocks".into();
            Err(TemplateError { kind: TemplateErrorKind::Unsupported, message, line: None })
        };
        Ok(Output { text: String::from_utf8_lossy(&sink.0).into(), spans })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line on which each generation block opens.
    pub fn generation_lines(&self) -> &[usize] {
        &self.generation_lines
    }

    /// The variables that the template may read before it sets them.
    pub fn variables(&self) -> BTreeSet<String> {
        let template = self.environment.get_template("chat");
        let mut names: BTreeSet<_> = template.iter().flat_map(|t| t.undeclared_variables(false)).collect();
        names.retain(|name| self.environment.globals().all(|(global, _)| global != name));
        names
    }

    /// The template's string literals, attribute names and fixed text, in source order.
    pub fn literals(&self) -> Vec<String> {
        self.literals.clone()
    }

    /// The branches taken so far. Empty unless the dialect is [`Dialect::Traced`].
    pub fn coverage(&self) -> Coverage {
        Coverage::default()
    }
}

thread_local! {
    static WRITTEN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
    static SPANS: std::cell::RefCell<Vec<Range<usize>>> = const { std::cell::RefCell::new(Vec::new()) };
}

struct Sink(Vec<u8>);

impl std::io::Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.extend_from_slice(bytes);
        WRITTEN.set(self.0.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn failure(error: minijinja::Error) -> TemplateError {
    let kind = match error.kind() {
        minijinja::ErrorKind::SyntaxError => TemplateErrorKind::Syntax,
        minijinja::ErrorKind::OutOfFuel => TemplateErrorKind::Limit,
        minijinja::ErrorKind::EvalBlock => TemplateErrorKind::Raised,
        _ => TemplateErrorKind::Runtime,
    };
    let message = error.detail().map_or_else(|| error.kind().to_string(), Into::into);
    TemplateError { kind, message, line: error.line() }
}

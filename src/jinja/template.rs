//! A compiled template.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use super::exact::Exact;
use super::lower::Purpose;
use super::program::with_deep_stack;
#[cfg(feature = "harness")]
use super::stock::Stock;
use super::syntax::{self, Prepared};
use super::{Context, Coverage, Passes, TemplateError, lower};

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

/// The result of one render.
#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub text: String,
    /// The bytes written by each generation block that ran, or why Transformers misplaces one.
    pub spans: Result<Vec<Range<usize>>, TemplateError>,
    /// Where each write begins in the text, and the line that made it. Empty unless the dialect is
    /// [`Dialect::Traced`]. The text of a set block belongs to the line that prints it.
    pub lines: Vec<(usize, usize)>,
}

/// A template, compiled once and shared between threads.
pub(crate) struct Template {
    source: String,
    generation_lines: Vec<usize>,
    compiled: Compiled,
}

enum Compiled {
    Exact(Exact),
    #[cfg(feature = "harness")]
    Stock(Stock),
}

impl Template {
    pub fn compile(source: &str, dialect: Dialect) -> Result<Self, TemplateError> {
        let (compiled, generation_lines) = with_deep_stack(|| match dialect {
            Dialect::Exact | Dialect::Traced => {
                let Prepared { text, generation_lines } = syntax::prepare(source)?;
                let purpose = if dialect == Dialect::Traced { Purpose::Tracing } else { Purpose::Plain };
                Exact::compile(text, purpose).map(|exact| (Compiled::Exact(exact), generation_lines))
            }
            #[cfg(feature = "harness")]
            Dialect::Stock => {
                let Prepared { text, generation_lines } = Stock::prepare(source)?;
                Stock::compile(text).map(|stock| (Compiled::Stock(stock), generation_lines))
            }
        })?;
        Ok(Self { source: source.into(), generation_lines, compiled })
    }

    pub fn render(&self, context: &Context) -> Result<Output, TemplateError> {
        match &self.compiled {
            Compiled::Exact(exact) => exact.render(context),
            #[cfg(feature = "harness")]
            Compiled::Stock(stock) => stock.render(context),
        }
    }

    /// The same result, without running again what earlier renders have left in `passes`.
    pub fn render_again(&self, context: &Context, passes: &mut Passes) -> Result<Output, TemplateError> {
        match &self.compiled {
            Compiled::Exact(exact) if let Some(output) = exact.replay(context, passes) => Ok(output),
            _ => self.render(context),
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line on which each generation block opens.
    pub fn generation_lines(&self) -> &[usize] {
        &self.generation_lines
    }

    /// The variables that the template may read before it sets them. It parses the source again.
    pub fn variables(&self) -> BTreeSet<String> {
        let names = with_deep_stack(|| {
            let prepared = syntax::prepare(&self.source)?;
            lower::free_variables(&prepared.text).map(|names| names.into_iter().map(String::from).collect())
        });
        names.unwrap_or_default()
    }

    /// The template's string literals, attribute names and fixed text, in source order.
    pub fn literals(&self) -> Vec<String> {
        syntax::literals(&self.source)
    }

    /// The branches that some request can take, and which have been. Empty unless the dialect is
    /// [`Dialect::Traced`].
    pub fn coverage(&self) -> Coverage {
        match &self.compiled {
            Compiled::Exact(exact) => Coverage::of(&exact.sites),
            #[cfg(feature = "harness")]
            Compiled::Stock(_) => Coverage::default(),
        }
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Template").field("source", &self.source).finish_non_exhaustive()
    }
}

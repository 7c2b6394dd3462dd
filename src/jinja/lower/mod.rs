//! From MiniJinja's syntax tree to instructions for its virtual machine that do what Jinja2 would.
//!
//! MiniJinja's instructions keep the jumps, variables, closures and whatever else already agrees with
//! Python. Each of the rest becomes a call of one of our [`Operation`](super::runtime::Operation)s.

mod assembler;
mod expressions;
mod fold;
mod functions;
mod loops;
mod output;
mod reach;
mod read_expression;
mod read_statement;
mod scope;
mod statements;
mod tree;
mod unparse;

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::machinery::{Instructions, ast, parse};
use minijinja::syntax::SyntaxConfig;

use super::TemplateError;
use super::budget::Allowance;
use super::coverage::Site;
use super::runtime::Operation;
pub(super) use assembler::DISPATCH;
use tree::Statement;

type Result<T> = std::result::Result<T, TemplateError>;

pub(super) struct Lowered<'s> {
    pub instructions: Instructions<'s>,
    pub operations: Vec<Operation>,
    /// Empty unless it is traced.
    pub sites: Vec<Arc<Site>>,
}

/// Lowers a prepared source.
pub(super) fn lower(source: &str, is_traced: bool) -> Result<Lowered<'_>> {
    Allowance::FOLDING.run(|| {
        let (body, sites) = read(source, is_traced)?;
        if is_traced {
            reach::explore(&body);
        }
        let mut assembler = assembler::Assembler::new(source, is_traced);
        assembler.template(&body)?;
        Ok(Lowered { instructions: assembler.instructions, operations: assembler.operations, sites })
    })
}

/// The names that a prepared source may read before it sets them.
pub(super) fn free_variables(source: &str) -> Result<BTreeSet<&str>> {
    Allowance::FOLDING.run(|| Ok(reach::explore(&read(source, false)?.0)))
}

fn read(source: &str, is_traced: bool) -> Result<(Vec<Statement<'_>>, Vec<Arc<Site>>)> {
    let root = parse(source, "template", SyntaxConfig::default()).map_err(TemplateError::of)?;
    let mut reader = read_statement::Reader::new(source, is_traced);
    let body =
        if let ast::Stmt::Template(template) = &root { reader.body(&template.children)? } else { Vec::new() };
    Ok((body, reader.sites))
}

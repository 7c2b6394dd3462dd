//! From MiniJinja's syntax tree to instructions for its virtual machine that do what Jinja2 would.
//!
//! MiniJinja's instructions keep the jumps, variables, closures and whatever else already agrees with
//! Python. Each of the rest becomes a call of one of our [`Operation`](super::runtime::Operation)s.

mod assembler;
mod conditions;
mod expressions;
mod fold;
mod functions;
mod loops;
mod output;
mod outside;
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
use super::replay::Accesses;
use super::runtime::Operation;
pub(super) use assembler::DISPATCH;
use tree::Statement;

type Result<T> = std::result::Result<T, TemplateError>;

/// What a lowering does besides rendering.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Plain,
    /// It records branches and lines.
    Tracing,
    /// Its top-level loops can be [replayed](super::replay).
    Replay,
}

pub(super) struct Lowered<'s> {
    pub instructions: Instructions<'s>,
    pub operations: Vec<Operation>,
    /// Empty unless it is traced.
    pub sites: Vec<Arc<Site>>,
    /// Empty unless it is for replay.
    pub accesses: Accesses,
}

/// Lowers a prepared source.
pub(super) fn lower(source: &str, purpose: Purpose) -> Result<Lowered<'_>> {
    let is_traced = purpose == Purpose::Tracing;
    Allowance::FOLDING.run(|| {
        let (body, sites) = read(source, is_traced)?;
        if is_traced {
            reach::explore(&body);
        }
        let mut assembler = assembler::Assembler::new(source, purpose);
        assembler.template(&body)?;
        let assembler::Assembler { instructions, operations, watch, .. } = assembler;
        Ok(Lowered { instructions, operations, sites, accesses: watch.finish() })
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

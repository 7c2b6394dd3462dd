//! Reads MiniJinja's statements into our tree.

use std::sync::Arc;

use minijinja::machinery::ast::{self, Expr, Spanned, Stmt};

use super::Result;
use super::tree::{Body, Expression, For, Form, Function, Statement, Target};
use super::unparse::{unparse, unparse_target};
use crate::jinja::TemplateError;
use crate::jinja::coverage::Site;
use crate::jinja::error::{bad_syntax, past_limit, unsupported};
use crate::jinja::python::first_repeated;
use crate::jinja::runtime::Operator;
use crate::jinja::syntax::{GENERATION, LONG_INTEGER, Line, MAX_CHAIN, original_name};

pub(super) struct Reader<'s> {
    pub source: &'s str,
    pub sites: Vec<Arc<Site>>,
    /// Of the expression being read.
    pub depth: usize,
    /// A fault that Python's compiler would find, unless Jinja2 folds it away first.
    pub pending: Option<TemplateError>,
    is_traced: bool,
    /// How many `for` statements are open.
    loops: usize,
    /// How many statements other than `if` are open, with the one being read.
    blocks: usize,
}

impl<'s> Reader<'s> {
    pub fn new(source: &'s str, is_traced: bool) -> Self {
        Self { source, sites: Vec::new(), depth: 0, pending: None, is_traced, loops: 0, blocks: 0 }
    }

    pub fn site(&mut self, line: Line, condition: impl FnOnce() -> String) -> Option<Arc<Site>> {
        self.is_traced.then(|| self.sites.push_mut(Arc::new(Site::new(line, condition()))).clone())
    }

    pub fn body(&mut self, stmts: &[Stmt<'s>]) -> Result<Body<'s>> {
        let read = |stmt| {
            let opened = usize::from(!matches!(stmt, &Stmt::IfCond(_)));
            self.blocks += opened;
            let statement = self.statement(stmt);
            self.blocks -= opened;
            self.pending.take().map_or(statement, Err)
        };
        stmts.iter().map(read).collect()
    }

    fn statement(&mut self, stmt: &Stmt<'s>) -> Result<Statement<'s>> {
        let refuse = |line: Line, construct| Err(TemplateError::at(line, unsupported(construct)));
        Ok(match stmt {
            Stmt::EmitExpr(output) => Statement::Output(self.expression(&output.expr)?),
            Stmt::IfCond(first) => self.branches(first)?,
            Stmt::ForLoop(for_loop) => Statement::For(self.for_loop(for_loop)?.into()),
            Stmt::Set(set) => Statement::Set(self.target(&set.target)?, self.expression(&set.expr)?),
            Stmt::SetBlock(block) => Statement::Capture {
                target: Some(self.target(&block.target)?),
                result: match &block.filter {
                    Some(filter) => self.expression(filter)?,
                    None => Expression::new(block.span().start_line, Form::Captured),
                },
                body: self.body(&block.body)?,
            },
            Stmt::FilterBlock(block) => Statement::Capture {
                target: None,
                result: self.expression(&block.filter)?,
                body: self.body(&block.body)?,
            },
            Stmt::WithBlock(block) => Statement::With {
                line: block.span().start_line,
                targets: block
                    .assignments
                    .iter()
                    .map(|(target, _)| parameter(target))
                    .collect::<Result<_>>()?,
                values: self.expressions(block.assignments.iter().map(|(_, value)| value))?,
                body: self.body(&block.body)?,
            },
            Stmt::AutoEscape(block) => {
                match (block.span().start_line, self.expression(&block.enabled)?.known) {
                    (line, Some(enabled)) if !enabled.is_true() => Statement::With {
                        line,
                        targets: Vec::new(),
                        values: Vec::new(),
                        body: self.body(&block.body)?,
                    },
                    (line, _) => return refuse(line, "turning on `autoescape`"),
                }
            }
            Stmt::Macro(definition) => {
                Statement::Macro(original_name(definition.name), self.function(definition)?)
            }
            Stmt::CallBlock(block) => match (&block.call.expr, self.function(&block.macro_decl)?) {
                (Expr::Var(callee), body) if callee.id == GENERATION => Statement::Generation(body),
                (_, caller) => {
                    Statement::Call(Expression::new(caller.line, self.call(&block.call, Some(caller))?))
                }
            },
            Stmt::Break(exit) => Statement::Break(exit.span().start_line),
            Stmt::Continue(exit) => Statement::Continue(exit.span().start_line),
            // An empty list of names is missing before any loader is asked.
            Stmt::Include(tag) if tag.ignore_missing && !matches!(tag.name, Expr::Const(_)) => {
                return refuse(tag.span().start_line, "`ignore missing` on a name that is not a literal");
            }
            Stmt::Include(tag) => self.load(&tag.name)?,
            Stmt::Import(tag) if !matches!(tag.name, Expr::Var(_)) => {
                return Err(TemplateError::at(tag.span().start_line, bad_syntax("cannot assign to this")));
            }
            Stmt::Import(tag) => self.load(&tag.expr)?,
            Stmt::FromImport(tag) => self.load(&tag.expr)?,
            Stmt::Extends(tag) if self.blocks > 1 => {
                return Err(TemplateError::at(
                    tag.span().start_line,
                    bad_syntax("`extends` cannot be in a block"),
                ));
            }
            Stmt::Extends(tag) => self.load(&tag.name)?,
            Stmt::Block(block) => return refuse(block.span().start_line, "`block`"),
            // Respelling leaves none of these.
            Stmt::Template(_) | Stmt::EmitRaw(_) | Stmt::Do(_) => return refuse(1, "this statement"),
        })
    }

    fn load(&mut self, name: &Expr<'s>) -> Result<Statement<'s>> {
        let fail = Operator::Fail("a chat template cannot load another template");
        Ok(Statement::Output(Expression::new(
            name.span().end_line,
            Form::Apply(fail, self.expressions([name])?),
        )))
    }

    fn branches(&mut self, mut branch: &Spanned<ast::IfCond<'s>>) -> Result<Statement<'s>> {
        let mut arms = Vec::new();
        loop {
            arms.push((
                self.condition(&branch.expr, branch.span().start_line)?,
                self.body(&branch.true_body)?,
            ));
            match branch.false_body.as_slice() {
                [Stmt::IfCond(next)] => branch = next,
                otherwise => return Ok(Statement::If(arms, self.body(otherwise)?)),
            }
        }
    }

    fn for_loop(&mut self, for_loop: &Spanned<ast::ForLoop<'s>>) -> Result<For<'s>> {
        let line = for_loop.span().start_line;
        self.loops += 1;
        let read = For {
            line,
            site: self.site(line, || {
                format!("for {} in {}", unparse_target(&for_loop.target), unparse(&for_loop.iter))
            }),
            target: self.target(&for_loop.target)?,
            items: self.expression(&for_loop.iter)?,
            test: for_loop.filter_expr.as_ref().map(|test| self.condition(test, line)).transpose()?,
            is_recursive: for_loop.recursive,
            body: self.body(&for_loop.body)?,
            otherwise: self.body(&for_loop.else_body)?,
        };
        self.loops -= 1;
        Ok(read)
    }

    fn function(&mut self, definition: &Spanned<ast::Macro<'s>>) -> Result<Function<'s>> {
        let line = definition.span().start_line;
        if definition.args.len() > MAX_CHAIN {
            let limit = past_limit(format_args!("a macro has more than {MAX_CHAIN} parameters"));
            return Err(TemplateError::at(line, limit));
        }
        let mut parameters = Vec::new();
        for argument in &definition.args {
            parameters.extend(parameter(argument)?.names());
        }
        if let Some(name) = first_repeated(parameters.iter().copied()) {
            return Err(TemplateError::at(
                line,
                bad_syntax(format_args!("the parameter '{name}' is repeated")),
            ));
        }
        Ok(Function {
            line,
            parameters,
            defaults: self.expressions(&definition.defaults)?,
            body: self.body(&definition.body)?,
        })
    }

    fn target(&self, expr: &Expr<'s>) -> Result<Target<'s>> {
        let target = parameter(expr)?;
        if self.loops > 0 && target.names().any(|name| name == "loop") {
            return Err(TemplateError::at(
                expr.span().end_line,
                bad_syntax("cannot assign to `loop` inside a loop"),
            ));
        }
        Ok(target)
    }
}

fn parameter<'s>(expr: &Expr<'s>) -> Result<Target<'s>> {
    match expr {
        Expr::Var(variable) if !variable.id.starts_with(LONG_INTEGER) => {
            Ok(Target::Name(original_name(variable.id)))
        }
        Expr::List(tuple) => tuple.items.iter().map(parameter).collect::<Result<_>>().map(Target::Tuple),
        Expr::GetAttr(attribute) if let Target::Name(namespace) = parameter(&attribute.expr)? => {
            Ok(Target::Attribute(namespace, attribute.name))
        }
        _ => Err(TemplateError::at(expr.span().end_line, bad_syntax("cannot assign to this"))),
    }
}

//! Reads MiniJinja's expressions into our tree.

use minijinja::Value;
use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};

use super::Result;
use super::read_statement::Reader;
use super::tree::{Condition, Expression, Form, Function};
use super::unparse::unparse;
use crate::jinja::error::{bad_syntax, past_limit, unsupported};
use crate::jinja::python::arithmetic::{self, Arithmetic};
use crate::jinja::python::compare::Comparison;
use crate::jinja::python::{Kind, Object, Py, Shape, first_repeated, py};
use crate::jinja::runtime::Operator;
use crate::jinja::syntax::{CALL, LONG_INTEGER, Line, original_name};
use crate::jinja::{TemplateError, builtins};

/// Jinja2 puts a bracket around each operation, and Python's parser stops at 200.
const MAX_DEPTH: usize = 190;

impl<'s> Reader<'s> {
    pub fn expression(&mut self, expr: &Expr<'s>) -> Result<Expression<'s>> {
        // Where an expression starts is not always recorded. Where it ends is, and its operator is near.
        let line = expr.span().end_line;
        let brackets =
            if matches!(expr, Expr::BinOp(binary) if matches!(binary.op, BinOpKind::Concat)) { 2 } else { 1 };
        self.depth += brackets;
        if self.depth > MAX_DEPTH {
            return Err(TemplateError::at(
                line,
                past_limit(format_args!("an expression nests more than {MAX_DEPTH} operations")),
            ));
        }
        let earlier = self.pending.take();
        let expression = Expression::new(line, self.form(expr, line)?);
        self.depth -= brackets;
        self.pending = earlier.or(self.pending.take().filter(|_| expression.known.is_none()));
        Ok(expression)
    }

    pub fn expressions<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr<'s>>,
    ) -> Result<Vec<Expression<'s>>>
    where
        's: 'e,
    {
        exprs.into_iter().map(|expr| self.expression(expr)).collect()
    }

    pub fn condition(&mut self, expr: &Expr<'s>, line: Line) -> Result<Condition<'s>> {
        Ok(Condition { site: self.site(line, || unparse(expr)), test: self.expression(expr)? })
    }

    fn form(&mut self, expr: &Expr<'s>, line: Line) -> Result<Form<'s>> {
        let literal = |value: Value| Expression::new(line, Form::Literal(value));
        Ok(match expr {
            Expr::Var(variable) if let Some(digits) = variable.id.strip_prefix(LONG_INTEGER) => {
                Form::Literal(Object::given(Kind::BigInt(digits.into()), 0))
            }
            Expr::Var(variable) => Form::Name(original_name(variable.id)),
            Expr::Const(constant) => Form::Literal(constant.value.clone()),
            Expr::List(list) => Form::Apply(Operator::List, self.expressions(&list.items)?),
            Expr::Tuple(tuple) => Form::Apply(Operator::Tuple, self.expressions(&tuple.items)?),
            Expr::Map(map) => {
                let operands =
                    self.expressions(map.keys.iter().zip(&map.values).flat_map(|(key, value)| [key, value]))?;
                Form::Apply(Operator::Dict, operands)
            }
            Expr::GetAttr(attribute) => {
                Form::Attribute(self.expression(&attribute.expr)?.into(), attribute.name)
            }
            Expr::GetItem(item) => match self.unescaped(&item.subscript_expr) {
                Some(name) => Form::Field(self.expression(&item.expr)?.into(), name),
                None => Form::Apply(Operator::Item, self.expressions([&item.expr, &item.subscript_expr])?),
            },
            Expr::Slice(slice) => {
                let mut operands = self.expressions([&slice.expr])?;
                for bound in [&slice.start, &slice.stop, &slice.step] {
                    operands.push(
                        bound
                            .as_ref()
                            .map_or_else(|| Ok(literal(().into())), |bound| self.expression(bound))?,
                    );
                }
                Form::Apply(Operator::Slice, operands)
            }
            Expr::UnaryOp(unary) => match unary.op {
                UnaryOpKind::Not => Form::Not(self.expression(&unary.expr)?.into()),
                UnaryOpKind::Neg => Form::Apply(Operator::Negate, self.expressions([&unary.expr])?),
            },
            Expr::BinOp(binary) => self.binary(binary, line)?,
            Expr::Compare(chain) => Form::Chain(
                chain.ops.iter().map(|link| comparison(link.op)).collect(),
                self.expressions([&chain.expr].into_iter().chain(chain.ops.iter().map(|link| &link.expr)))?,
            ),
            Expr::IfExpr(choice) => {
                let condition = self.condition(&choice.test_expr, choice.test_expr.span().end_line)?;
                Form::Choice(
                    condition.into(),
                    self.expressions([&choice.true_expr].into_iter().chain(&choice.false_expr))?,
                )
            }
            Expr::Filter(filter) if let Some(text) = encoded_text(filter) => Form::Apply(
                Operator::Filter("encode".into(), Some(builtins::encoded_length), Shape::default()),
                self.expressions([text])?,
            ),
            Expr::Filter(filter) => {
                let subject = filter.expr.as_ref().map_or_else(
                    || Ok(Expression::new(line, Form::Captured)),
                    |expr| self.expression(expr),
                )?;
                let (shape, operands) = self.arguments(subject, &filter.args, None)?;
                match filter.name {
                    CALL => Form::Call(shape, operands),
                    name => Form::Apply(
                        Operator::Filter(name.replace(' ', ""), builtins::filter(name), shape),
                        operands,
                    ),
                }
            }
            Expr::Test(test) => {
                let subject = self.expression(&test.expr)?;
                let (shape, operands) = self.arguments(subject, &test.args, None)?;
                Form::Apply(
                    Operator::Test(test.name.replace(' ', ""), builtins::test(test.name), shape),
                    operands,
                )
            }
            Expr::Call(call) => self.call(call, None)?,
        })
    }

    /// A string literal that stands in the source just as it is, so that an instruction can borrow it.
    fn unescaped(&self, expr: &Expr) -> Option<&'s str> {
        let Expr::Const(constant) = expr else { return None };
        let span = constant.span();
        let written = self.source.get(span.start_offset as usize + 1..span.end_offset as usize - 1)?;
        (constant.value.as_str() == Some(written)).then_some(written)
    }

    fn binary(&mut self, binary: &ast::BinOp<'s>, line: Line) -> Result<Form<'s>> {
        let operator = match binary.op {
            BinOpKind::Concat => return self.concatenation(binary),
            BinOpKind::ScAnd => {
                return Ok(Form::And(
                    [self.expression(&binary.left)?, self.expression(&binary.right)?].into(),
                ));
            }
            BinOpKind::ScOr => {
                return Ok(Form::Or(
                    [self.expression(&binary.left)?, self.expression(&binary.right)?].into(),
                ));
            }
            BinOpKind::Add => Operator::Sum,
            BinOpKind::Sub => Operator::Arithmetic(Arithmetic::Subtract),
            BinOpKind::Mul => Operator::Arithmetic(Arithmetic::Multiply),
            BinOpKind::Div => Operator::Arithmetic(Arithmetic::Divide),
            BinOpKind::FloorDiv => Operator::Arithmetic(Arithmetic::FloorDivide),
            BinOpKind::Rem => Operator::Arithmetic(Arithmetic::Remainder),
            BinOpKind::Pow => Operator::Arithmetic(Arithmetic::Power),
            BinOpKind::Eq => Operator::Compare(Comparison::Equal),
            BinOpKind::Ne => Operator::Compare(Comparison::NotEqual),
            BinOpKind::Lt => Operator::Compare(Comparison::Less),
            BinOpKind::Lte => Operator::Compare(Comparison::LessOrEqual),
            BinOpKind::Gt => Operator::Compare(Comparison::Greater),
            BinOpKind::Gte => Operator::Compare(Comparison::GreaterOrEqual),
            BinOpKind::In => Operator::Compare(Comparison::In),
        };
        let (left, right) = (self.expression(&binary.left)?, self.expression(&binary.right)?);
        Ok(match (&operator, left) {
            // A sum evaluates all its terms first. A call must not run before the terms to its left are added.
            (Operator::Sum, Expression { form: Form::Apply(Operator::Sum, mut terms), known: None, .. })
                if !right.has_call =>
            {
                terms.push(right);
                Form::Apply(operator, terms)
            }
            // Jinja2 pastes a negative constant into Python with no brackets, where `**` binds tighter than its sign.
            (Operator::Arithmetic(Arithmetic::Power), left)
                if right.known.is_none()
                    && let Some(magnitude) = magnitude(&left) =>
            {
                let power =
                    Form::Apply(operator, vec![Expression::new(line, Form::Literal(magnitude)), right]);
                Form::Apply(Operator::Negate, vec![Expression::new(line, power)])
            }
            (_, left) => Form::Apply(operator, vec![left, right]),
        })
    }

    fn concatenation(&mut self, mut binary: &ast::BinOp<'s>) -> Result<Form<'s>> {
        let mut parts = vec![&binary.right];
        while let Expr::BinOp(left) = &binary.left
            && matches!(left.op, BinOpKind::Concat)
        {
            binary = left;
            parts.push(&binary.right);
        }
        parts.push(&binary.left);
        Ok(Form::Apply(Operator::Concatenate, self.expressions(parts.into_iter().rev())?))
    }

    pub fn call(&mut self, call: &ast::Call<'s>, caller: Option<Function<'s>>) -> Result<Form<'s>> {
        let callee = self.expression(&call.expr)?;
        self.arguments(callee, &call.args, caller).map(|(shape, operands)| Form::Call(shape, operands))
    }

    fn arguments(
        &mut self,
        first: Expression<'s>,
        args: &[CallArg<'s>],
        caller: Option<Function<'s>>,
    ) -> Result<(Shape, Vec<Expression<'s>>)> {
        let line = first.line;
        let (mut shape, mut operands, mut named, mut mapping) =
            (Shape::default(), vec![first], Vec::new(), None);
        for argument in args {
            match argument {
                CallArg::Pos(expr) | CallArg::PosSplat(expr) if !shape.star && mapping.is_none() => {
                    shape.star = matches!(argument, CallArg::PosSplat(_));
                    operands.push(self.expression(expr)?);
                }
                CallArg::Kwarg(name, expr) if mapping.is_none() => {
                    named.push((original_name(name), self.expression(expr)?))
                }
                CallArg::KwargSplat(expr) if mapping.is_none() => mapping = Some(self.expression(expr)?),
                _ => {
                    return Err(TemplateError::at(
                        line,
                        bad_syntax("an argument follows `*` or `**` out of order"),
                    ));
                }
            }
        }
        named.extend(caller.map(|caller| ("caller", Expression::new(line, Form::Caller(caller.into())))));
        for (name, value) in named {
            shape.keywords.push(name.into());
            operands.push(value);
        }
        if operands.iter().chain(&mapping).all(|operand| operand.known.is_some()) {
            check_constant_keywords(
                &shape,
                mapping.as_ref().and_then(|mapping| mapping.known.as_ref()),
                line,
            )?;
        }
        if let Err(error) = shape.check_keywords() {
            self.pending.get_or_insert(TemplateError::at(line, error));
        }
        shape.double_star = mapping.is_some();
        operands.extend(mapping);
        Ok((shape, operands))
    }
}

/// Jinja2 gathers a constant filter's keywords with `dict.update`, which forgives what a call does not.
fn check_constant_keywords(shape: &Shape, mapping: Option<&Value>, line: Line) -> Result<()> {
    let refuse = |construct| Err(TemplateError::at(line, unsupported(construct)));
    let spread = match mapping.map(py) {
        Some(Py::Dict(spread)) => spread.entries(),
        Some(_) => return refuse("`**` on a constant that is not a dict"),
        None => &[],
    };
    let names =
        shape.keywords.iter().map(String::as_str).chain(spread.iter().filter_map(|(name, _)| name.as_str()));
    first_repeated(names).map_or(Ok(()), |_| refuse("a repeated keyword argument among constants"))
}

/// The `text` of `text.encode('utf-8') | length`, which is the one use that chat templates have for bytes.
fn encoded_text<'e, 's>(filter: &'e ast::Filter<'s>) -> Option<&'e Expr<'s>> {
    let Some(Expr::Call(call)) = &filter.expr else { return None };
    let Expr::GetAttr(method) = &call.expr else { return None };
    let is_utf8 = match call.args.as_slice() {
        [] => true,
        [CallArg::Pos(Expr::Const(name))] => matches!(name.value.as_str(), Some("utf-8" | "utf8" | "UTF-8")),
        _ => false,
    };
    let is_length = matches!(filter.name, "length" | "count") && filter.args.is_empty();
    (is_length && method.name == "encode" && is_utf8).then_some(&method.expr)
}

/// The size of a negative constant.
fn magnitude(base: &Expression) -> Option<Value> {
    let value = base.known.as_ref()?;
    let is_negative = matches!(py(value), Py::Int(..0))
        || matches!(py(value), Py::Float(number) if number.is_sign_negative());
    arithmetic::negate(value).ok().filter(|_| is_negative)
}

fn comparison(kind: CompareOpKind) -> Comparison {
    match kind {
        CompareOpKind::Eq => Comparison::Equal,
        CompareOpKind::Ne => Comparison::NotEqual,
        CompareOpKind::Lt => Comparison::Less,
        CompareOpKind::Lte => Comparison::LessOrEqual,
        CompareOpKind::Gt => Comparison::Greater,
        CompareOpKind::Gte => Comparison::GreaterOrEqual,
        CompareOpKind::In => Comparison::In,
        CompareOpKind::NotIn => Comparison::NotIn,
    }
}

//! A template with its chains flat, its constants evaluated and its blocks told apart.

use std::sync::Arc;

use minijinja::Value;

use crate::jinja::coverage::Site;
use crate::jinja::python::Shape;
use crate::jinja::python::compare::Comparison;
use crate::jinja::runtime::Operator;
use crate::jinja::syntax::Line;

pub(super) enum Statement<'s> {
    Output(Expression<'s>),
    /// A call block, which is its call with a [`Form::Caller`] among the arguments.
    Call(Expression<'s>),
    If(Vec<(Condition<'s>, Body<'s>)>, Body<'s>),
    For(Box<For<'s>>),
    Set(Target<'s>, Expression<'s>),
    /// A set block or, with no target, a filter block. The result is made from [`Form::Captured`].
    Capture {
        target: Option<Target<'s>>,
        body: Body<'s>,
        result: Expression<'s>,
    },
    With {
        line: Line,
        targets: Vec<Target<'s>>,
        values: Vec<Expression<'s>>,
        body: Body<'s>,
    },
    Macro(&'s str, Function<'s>),
    Generation(Function<'s>),
    Break(Line),
    Continue(Line),
}

pub(super) type Body<'s> = Vec<Statement<'s>>;

pub(super) struct For<'s> {
    pub line: Line,
    pub site: Option<Arc<Site>>,
    pub target: Target<'s>,
    pub items: Expression<'s>,
    pub test: Option<Condition<'s>>,
    pub is_recursive: bool,
    pub body: Body<'s>,
    pub otherwise: Body<'s>,
}

pub(super) struct Function<'s> {
    pub line: Line,
    pub parameters: Vec<&'s str>,
    /// For the last parameters.
    pub defaults: Vec<Expression<'s>>,
    pub body: Body<'s>,
}

pub(super) enum Target<'s> {
    Name(&'s str),
    /// A namespace and its attribute.
    Attribute(&'s str, &'s str),
    Tuple(Vec<Target<'s>>),
}

impl<'s> Target<'s> {
    /// The names and attributes that it assigns, in order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Tuple(targets) => targets.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'s str> {
        self.leaves()
            .into_iter()
            .filter_map(|leaf| if let Self::Name(name) = leaf { Some(*name) } else { None })
    }
}

pub(super) struct Condition<'s> {
    pub test: Expression<'s>,
    /// `None` unless the template is traced.
    pub site: Option<Arc<Site>>,
}

pub(super) struct Expression<'s> {
    pub line: Line,
    pub form: Form<'s>,
    /// Its value, if Jinja2 works that out while compiling.
    pub known: Option<Value>,
    /// Whether it holds a call, which may raise the template's own error or change a namespace.
    pub has_call: bool,
}

pub(super) enum Form<'s> {
    Literal(Value),
    Name(&'s str),
    /// Apart from [`Operator::Attribute`] because the name can go into an instruction.
    Attribute(Box<Expression<'s>>, &'s str),
    /// `a['name']`, likewise.
    Field(Box<Expression<'s>>, &'s str),
    Apply(Operator, Vec<Expression<'s>>),
    /// The callee comes first.
    Call(Shape, Vec<Expression<'s>>),
    Not(Box<Expression<'s>>),
    And(Box<[Expression<'s>; 2]>),
    Or(Box<[Expression<'s>; 2]>),
    /// `a < b < c`, with one more operand than comparisons.
    Chain(Vec<Comparison>, Vec<Expression<'s>>),
    /// `a if condition else b`, with or without `b`.
    Choice(Box<Condition<'s>>, Vec<Expression<'s>>),
    /// The text of the block around.
    Captured,
    Caller(Box<Function<'s>>),
}

impl<'s> Form<'s> {
    pub fn operands(&self) -> impl Iterator<Item = &Expression<'s>> {
        let (first, rest): (_, &[_]) = match self {
            Self::Literal(_) | Self::Name(_) | Self::Captured | Self::Caller(_) => (None, &[]),
            Self::Attribute(operand, _) | Self::Field(operand, _) | Self::Not(operand) => {
                (Some(&**operand), &[])
            }
            Self::Apply(_, operands) | Self::Call(_, operands) | Self::Chain(_, operands) => (None, operands),
            Self::And(pair) | Self::Or(pair) => (None, &**pair),
            Self::Choice(condition, branches) => (Some(&condition.test), branches),
        };
        first.into_iter().chain(rest)
    }
}

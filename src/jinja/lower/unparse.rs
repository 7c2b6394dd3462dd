//! An expression as source, for naming a branch. MiniJinja's spans do not say where one starts.

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};

use crate::jinja::syntax::{LONG_INTEGER, original_name};

/// How tightly each form binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Choice,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Concatenation,
    Product,
    Power,
    Filter,
    Sign,
    Postfix,
}

pub(super) fn unparse(expr: &Expr) -> String {
    spell(expr).1
}

pub(super) fn unparse_target(target: &Expr) -> String {
    if let Expr::List(tuple) = target { commas(tuple.items.iter().map(unparse)) } else { unparse(target) }
}

/// The expression, in brackets if it binds more loosely than `least`.
fn operand(expr: &Expr, least: Level) -> String {
    let (level, text) = spell(expr);
    if level < least { format!("({text})") } else { text }
}

fn spell(expr: &Expr) -> (Level, String) {
    let parent = |expr| operand(expr, Level::Postfix);
    let optional = |expr: &Option<Expr>| expr.as_ref().map(unparse).unwrap_or_default();
    let text = match expr {
        Expr::Var(variable) => original_name(variable.id).trim_start_matches(LONG_INTEGER).into(),
        Expr::Const(constant) if constant.value.as_str().is_some() => format!("{:?}", constant.value),
        Expr::Const(constant) => constant.value.to_string().to_lowercase(),
        Expr::List(list) => format!("[{}]", commas(list.items.iter().map(unparse))),
        Expr::Tuple(tuple) => format!(
            "({}{})",
            commas(tuple.items.iter().map(unparse)),
            if tuple.items.len() == 1 { "," } else { "" }
        ),
        Expr::Map(map) => {
            format!(
                "{{{}}}",
                commas(map.keys.iter().zip(&map.values).map(|(key, value)| format!(
                    "{}: {}",
                    unparse(key),
                    unparse(value)
                )))
            )
        }
        Expr::GetAttr(attribute) => format!("{}.{}", parent(&attribute.expr), attribute.name),
        Expr::GetItem(item) => format!("{}[{}]", parent(&item.expr), unparse(&item.subscript_expr)),
        Expr::Slice(slice) => {
            let step = slice.step.as_ref().map(|step| format!(":{}", unparse(step))).unwrap_or_default();
            format!("{}[{}:{}{step}]", parent(&slice.expr), optional(&slice.start), optional(&slice.stop))
        }
        Expr::Call(call) => format!("{}({})", parent(&call.expr), arguments(&call.args)),
        Expr::Filter(filter) => return applied(filter.expr.as_ref(), " | ", filter.name, &filter.args),
        Expr::Test(test) => return applied(Some(&test.expr), " is ", test.name, &test.args),
        Expr::UnaryOp(unary) => {
            return match (&unary.op, &unary.expr) {
                (UnaryOpKind::Neg, inner) => (Level::Sign, format!("-{}", operand(inner, Level::Sign))),
                (_, Expr::Test(test)) => applied(Some(&test.expr), " is not ", test.name, &test.args),
                (_, Expr::BinOp(binary)) if matches!(binary.op, BinOpKind::In) => {
                    infix(&binary.left, Level::Comparison, "not in", &binary.right)
                }
                (_, inner) => (Level::Not, format!("not {}", operand(inner, Level::Filter))),
            };
        }
        Expr::BinOp(binary) => {
            let (level, symbol) = binary_symbol(binary.op);
            return infix(&binary.left, level, symbol, &binary.right);
        }
        Expr::Compare(chain) => {
            let links = chain
                .ops
                .iter()
                .map(|link| format!(" {} {}", comparison_symbol(link.op), operand(&link.expr, Level::Sum)));
            return (Level::Comparison, operand(&chain.expr, Level::Sum) + &links.collect::<String>());
        }
        Expr::IfExpr(choice) => {
            let otherwise =
                choice.false_expr.as_ref().map(|expr| format!(" else {}", unparse(expr))).unwrap_or_default();
            let [value, test] = [&choice.true_expr, &choice.test_expr].map(|expr| operand(expr, Level::Or));
            return (Level::Choice, format!("{value} if {test}{otherwise}"));
        }
    };
    (Level::Postfix, text)
}

fn infix(left: &Expr, level: Level, symbol: &str, right: &Expr) -> (Level, String) {
    let (right_level, right) = spell(right);
    let right = if right_level <= level { format!("({right})") } else { right };
    (
        level,
        format!(
            "{} {symbol} {right}",
            operand(left, if level == Level::Comparison { Level::Sum } else { level })
        ),
    )
}

fn applied(subject: Option<&Expr>, joint: &str, name: &str, args: &[CallArg]) -> (Level, String) {
    let subject = subject.map(|subject| operand(subject, Level::Filter)).unwrap_or_default();
    let args = if args.is_empty() { String::new() } else { format!("({})", arguments(args)) };
    (Level::Filter, format!("{subject}{joint}{}{args}", original_name(name)))
}

fn arguments(args: &[CallArg]) -> String {
    commas(args.iter().map(|argument| match argument {
        CallArg::Pos(expr) => unparse(expr),
        CallArg::Kwarg(name, expr) => format!("{}={}", original_name(name), unparse(expr)),
        CallArg::PosSplat(expr) => format!("*{}", unparse(expr)),
        CallArg::KwargSplat(expr) => format!("**{}", unparse(expr)),
    }))
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn binary_symbol(kind: BinOpKind) -> (Level, &'static str) {
    match kind {
        BinOpKind::ScOr => (Level::Or, "or"),
        BinOpKind::ScAnd => (Level::And, "and"),
        BinOpKind::Eq => (Level::Comparison, "=="),
        BinOpKind::Ne => (Level::Comparison, "!="),
        BinOpKind::Lt => (Level::Comparison, "<"),
        BinOpKind::Lte => (Level::Comparison, "<="),
        BinOpKind::Gt => (Level::Comparison, ">"),
        BinOpKind::Gte => (Level::Comparison, ">="),
        BinOpKind::In => (Level::Comparison, "in"),
        BinOpKind::Add => (Level::Sum, "+"),
        BinOpKind::Sub => (Level::Sum, "-"),
        BinOpKind::Concat => (Level::Concatenation, "~"),
        BinOpKind::Mul => (Level::Product, "*"),
        BinOpKind::Div => (Level::Product, "/"),
        BinOpKind::FloorDiv => (Level::Product, "//"),
        BinOpKind::Rem => (Level::Product, "%"),
        BinOpKind::Pow => (Level::Power, "**"),
    }
}

fn comparison_symbol(kind: CompareOpKind) -> &'static str {
    match kind {
        CompareOpKind::Eq => "==",
        CompareOpKind::Ne => "!=",
        CompareOpKind::Lt => "<",
        CompareOpKind::Lte => "<=",
        CompareOpKind::Gt => ">",
        CompareOpKind::Gte => ">=",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => "not in",
    }
}

//! `arguments-python-literals`

use crate::audit::arguments::Written;
use crate::audit::finding::Severity::{Error, Warning};
use crate::audit::markup::{quoted, words};
use crate::audit::rule::{Fault, Place, Reads, Rule, no_obstacle};

pub(super) const RULE: Rule = Rule {
    name: "arguments-python-literals",
    finds: "Tool arguments come out as Python prints them, with `True`, `None` or single quotes. Calls that \
            are written as Python on purpose, like `f(x=True)`, do not count.",
    matters: "A tool parser that expects JSON rejects the call, or reads the value as a string.",
    example: "\"{{ name }}\": {{ value }}",
    fix: "Pass every value that is not a string through `tojson`.",
    reads: Reads::Shape,
    obstacle: no_obstacle,
    check: |step| step.arguments().iter().filter_map(|arguments| check(step.text()?, arguments)).collect(),
};

fn check(render: &str, arguments: &Written) -> Option<Fault> {
    let text = &arguments.text;
    let first_key = arguments.given.keys().next()?;
    if render[..arguments.start].ends_with('(') && text.starts_with(&format!("{first_key}=")) {
        return None;
    }
    let constants = words(text).filter(|word| matches!(*word, "True" | "False" | "None"));
    let quotes = ["':", "['"].into_iter().filter(|quote| text.contains(quote));
    let literal = constants.chain(quotes).find(|literal| !arguments.was_given(literal))?;
    let (cause, severity, message) = if text.contains(&format!("\"{first_key}\":")) {
        ("in-json", Error, "Arguments are written as JSON, but with Python's literals")
    } else {
        ("printed", Warning, "Arguments are written as Python prints them")
    };
    let fault = Fault::new(cause, severity, format!("{message}: {}", quoted(text)));
    Some(fault.at(Place::Output(arguments.start + text.find(literal)?)).quoting(text))
}

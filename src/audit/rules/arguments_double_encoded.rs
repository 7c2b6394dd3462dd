//! `arguments-double-encoded`

use crate::audit::arguments::Written;
use crate::audit::finding::Severity::{Error, Warning};
use crate::audit::markup::quoted;
use crate::audit::rule::{Fault, Place, Reads, Rule, no_obstacle};

pub(super) const RULE: Rule = Rule {
    name: "arguments-double-encoded",
    finds: "Tool arguments come out as a quoted, escaped string of JSON.",
    matters: "The model sees and learns calls that its tool parser cannot read. OpenAI clients and many data \
              sets give arguments as a JSON string.",
    example: "{{ call.function.arguments | tojson }}",
    fix: "Write `{{ arguments if arguments is string else arguments | tojson }}`, or parse the arguments \
          before rendering.",
    reads: Reads::Shape,
    obstacle: no_obstacle,
    check: |step| step.arguments().iter().filter_map(check).collect(),
};

fn check(arguments: &Written) -> Option<Fault> {
    let escaped = |quote: &str| arguments.text.find(quote).filter(|_| !arguments.was_given(&quote[..1]));
    let at = ["\\\"", "&#34;"].into_iter().find_map(escaped).filter(|_| !arguments.was_given("\""))?;
    let (cause, severity, form) = if arguments.given_as_string {
        ("string", Warning, "a JSON string")
    } else {
        ("object", Error, "an object")
    };
    let message = format!("Arguments given as {form} are encoded twice: {}", quoted(&arguments.text));
    Some(
        Fault::new(cause, severity, message).at(Place::Output(arguments.start + at)).quoting(&arguments.text),
    )
}

//! `not-portable`

use crate::audit::finding::Contrast;
use crate::audit::finding::Severity::Warning;
use crate::audit::markup::{parting, quoted};
use crate::audit::rule::{Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::render::Error;

pub(super) const RULE: Rule = Rule {
    name: "not-portable",
    finds: "Stock MiniJinja, wired as Rust servers wire it, fails or gives other text than Transformers.",
    matters: "Such a server gives the model other prompts than it was trained on, or none.",
    example: "{% if tools is iterable %}  {# true for none in MiniJinja #}",
    fix: "Keep to what both engines read alike. `chatparity check --engine minijinja` shows every difference.",
    reads: Reads::Words,
    obstacle: no_obstacle,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let text = step.text()?;
    match step.bench.stock.render(&step.request) {
        Ok(stock) if stock.text == text => None,
        Ok(stock) => {
            let (at, ours, theirs) = parting(text, &stock.text);
            let message = format!(
                "Stock MiniJinja writes {} where Transformers writes {}",
                quoted(theirs),
                quoted(ours)
            );
            let contrast =
                Contrast { label: "stock MiniJinja", request: step.request.clone(), output: stock.text };
            Some(Fault::new("differs", Warning, message).at(Place::Output(at)).beside(contrast))
        }
        Err(Error::Template(error)) => {
            let fault = Fault::new("fails", Warning, format!("Stock MiniJinja fails: {}", error.message));
            Some(fault.at(error.line.map_or(Place::Unknown, Place::Line)))
        }
        Err(_) => None,
    }
}

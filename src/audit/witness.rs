//! From a step that shows a fault to the finding that reports it.

use super::bench::Bench;
use super::fields::reword;
use super::finding::{Finding, Rows, Severity};
use super::rule::{Fault, Place, Reads, Rule};
use super::rules::RULES;
use super::shrink::shrink;
use super::step::Step;
use crate::chat::{LabelPolicy, Request};
use crate::render::Renderer;

/// What all the sightings of one finding share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    /// An index into [`RULES`].
    pub rule: usize,
    cause: Result<&'static str, usize>,
}

/// A request that shows a fault.
pub(super) struct Witness {
    pub identity: Identity,
    pub severity: Severity,
    pub spoils: &'static [LabelPolicy],
    request: Request,
}

/// Runs every rule on one step.
pub(super) fn witnesses(step: &Step) -> Vec<Witness> {
    let reworded = Some(reword(&step.request)).filter(|request| *request != step.request);
    let reworded = reworded.map(|request| Step::new(step.bench, request));
    let mut found = Vec::new();
    for (rule, Rule { reads, .. }) in RULES.iter().enumerate() {
        let step = reworded.as_ref().filter(|_| *reads == Reads::Shape).unwrap_or(step);
        found.extend(faults(rule, step).map(|(identity, Fault { severity, spoils, .. })| Witness {
            identity,
            severity,
            spoils,
            request: step.request.clone(),
        }));
    }
    found
}

fn faults(rule: usize, step: &Step) -> impl Iterator<Item = (Identity, Fault)> {
    (RULES[rule].check)(step).into_iter().map(move |mut fault| {
        // What takes a kwarg to bring about is not wrong for every user.
        if step.options().next().is_some() {
            fault.severity = fault.severity.max(Severity::Warning);
        }
        let cause = match fault.place {
            Place::Line(line) if fault.is_told_by_line => Err(line),
            _ => Ok(fault.cause),
        };
        (Identity { rule, cause }, fault)
    })
}

impl Witness {
    /// `traced` renders the same model, and knows the line that wrote each byte.
    pub fn into_finding(self, bench: &Bench, traced: &Renderer, rows: Option<Rows>) -> Option<Finding> {
        let fault_in = |step: &Step| {
            let mut found = faults(self.identity.rule, step);
            found.find(|(identity, fault)| *identity == self.identity && fault.severity <= self.severity)
        };
        let strings =
            |request: &Request| request.messages.iter().filter(|it| it["content"].is_string()).count();
        let shows_fault = |request: &Request| {
            let is_taken = !bench.support.needs_parts() || strings(request) <= strings(&self.request);
            is_taken && fault_in(&Step::new(bench, request.clone())).is_some()
        };
        let plainly_worded = |request: Request| Some(reword(&request)).filter(shows_fault).unwrap_or(request);
        let step = Step::new(bench, plainly_worded(shrink(self.request.clone(), shows_fault)));
        let (_, fault) = fault_in(&step)?;

        let line_at = |request: &Request, offset| traced.render(request).ok()?.line_at(offset);
        let line = match fault.place {
            Place::Unknown => None,
            Place::Line(line) => Some(line),
            Place::Output(offset) => line_at(&step.request, offset),
            Place::Contrast(offset) => {
                fault.contrast.as_ref().and_then(|other| line_at(&other.request, offset))
            }
        };
        let (rule, example) = (RULES[self.identity.rule], fault.example.unwrap_or(step.request));
        Some(Finding {
            rule: rule.name,
            cause: fault.cause,
            severity: fault.severity,
            message: fault.message,
            output: bench.subject.text(&example),
            template: bench.subject.template_name(&example),
            example,
            quote: fault.quote,
            contrast: fault.contrast,
            line,
            consequence: rule.matters,
            fix: rule.fix,
            rows,
        })
    }
}

//! Steers requests towards the branches that none has taken yet.

use std::sync::Arc;

use super::Generator;
use super::vocabulary::words_of;
use crate::chat::Request;
use crate::jinja::{Branch, Coverage, Dialect, Template};
use crate::model::Model;
use crate::render::Renderer;

/// The first requests are all well-formed, so that a fault that real clients meet is found in that form.
const WELL_FORMED_OPENING: usize = 100;

/// An endless iterator of requests for one model. The same seed and model give the same ones.
pub(crate) struct Explorer {
    generator: Generator,
    traced: Renderer,
    templates: Vec<Arc<Template>>,
    branches: Vec<Branch>,
    /// The requests that took a new branch, with the source lines of those branches.
    pioneers: Vec<(Request, Vec<usize>)>,
    /// How many of the next requests must be well-formed.
    well_formed: usize,
}

impl Explorer {
    /// A template that does not compile gives no guidance, and the requests are then made blindly.
    pub fn new(seed: u64, model: &Model) -> Self {
        let traced = Renderer::with_dialect(model.clone(), Dialect::Traced);
        let templates: Vec<_> = traced.own_templates().filter_map(|(_, template)| template.ok()).collect();
        let generator = Generator::new(seed, &templates.iter().map(Arc::as_ref).collect::<Vec<_>>());
        let branches = branches(&templates);
        Self {
            generator,
            traced,
            templates,
            branches,
            pioneers: Vec::new(),
            well_formed: WELL_FORMED_OPENING,
        }
    }

    /// Keeps to the shapes that real clients send, which gives up steering.
    pub fn stay_well_formed(&mut self) {
        self.well_formed = usize::MAX;
    }

    /// The branches that the requests so far have taken, in all of the model's templates.
    pub fn coverage(&self) -> Coverage {
        Coverage { branches: self.branches.clone() }
    }

    /// Renders the request, and keeps it to build on if it takes a new branch.
    pub fn learn(&mut self, request: &Request) {
        // A render that fails has still taken branches.
        let _ = self.traced.render(request);
        let after = branches(&self.templates);
        let new = self.branches.iter().zip(&after).filter(|(before, after)| after.taken && !before.taken);
        let lines: Vec<_> = new.map(|(branch, _)| branch.line).collect();
        if !lines.is_empty() {
            self.pioneers.push((request.clone(), lines));
            self.branches = after;
        }
    }

    /// Changes a request that got near an untaken branch, in the words of that branch's condition.
    fn aim(&mut self) -> Option<Request> {
        let dice = &mut self.generator.dice;
        let untaken: Vec<_> = self.branches.iter().filter(|branch| !branch.taken).collect();
        let target = dice.pick(&untaken)?;
        let distance = |lines: &[usize]| lines.iter().map(|line| line.abs_diff(target.line)).min();
        let (start, _) = if dice.percent(70) {
            self.pioneers.iter().rev().min_by_key(|(_, lines)| distance(lines))?
        } else {
            dice.pick(&self.pioneers)?
        };
        let hints = words_of(&target.condition);
        let mut request = self.generator.mutate(start, &hints);
        while self.generator.dice.percent(40) {
            request = self.generator.mutate(&request, &hints);
        }
        Some(request)
    }
}

impl Iterator for Explorer {
    type Item = Request;

    fn next(&mut self) -> Option<Request> {
        let request = if self.well_formed > 0 {
            self.well_formed -= 1;
            self.generator.well_formed()
        } else {
            let aimed = if self.generator.dice.percent(55) { self.aim() } else { None };
            aimed.unwrap_or_else(|| self.generator.request())
        };
        self.learn(&request);
        Some(request)
    }
}

fn branches(templates: &[Arc<Template>]) -> Vec<Branch> {
    templates.iter().flat_map(|template| template.coverage().branches).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_every_branch_of_the_models_own_template() {
        let source = "{% for m in messages %}{% if m.role == 'lookout' %}{% if m.sighted %}!{% endif %}{% endif %}{% endfor %}";
        let mut explorer = Explorer::new(1, &crate::model::tests::tiny().with_template(source));
        explorer.by_ref().take(2000).for_each(drop);
        let branches = explorer.coverage().branches;
        let conditions = branches.iter().filter(|branch| !branch.condition.starts_with("for"));
        assert_eq!(conditions.filter(|branch| branch.taken).count(), 4, "{branches:?}");
    }
}

//! The branches of each template that the trials take. It needs no goldens.

use rayon::prelude::*;
use serde::Serialize;

use crate::jinja::{Branch, Dialect};
use crate::render::Renderer;
use crate::suite::{ModelEntry, Plan, Problem, Trial};

#[derive(Debug, Serialize)]
pub(crate) struct TemplateCoverage {
    pub model: String,
    /// The template's name in the model: `default` where it has just one.
    pub template: String,
    pub outcomes: usize,
    /// The outcomes that no trial took.
    pub missed: Vec<Branch>,
    #[serde(skip)]
    pub source: String,
}

pub(crate) fn coverage(plan: &Plan) -> Result<Vec<TemplateCoverage>, Problem> {
    let models = plan.models.par_iter().map(|(model, trials)| of_model(model, trials));
    Ok(models.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn of_model(entry: &ModelEntry, trials: &[Trial]) -> Result<Vec<TemplateCoverage>, Problem> {
    let traced = Renderer::with_dialect(entry.load()?, Dialect::Traced);
    // A template that does not compile has no branches, and its trials say why.
    let templates: Vec<_> =
        traced.own_templates().filter_map(|(name, template)| Some((name, template.ok()?))).collect();
    for trial in trials {
        // A render that ends in an error has still taken branches.
        let _ = traced.render(&trial.variant.query.request);
    }
    let measured = templates.into_iter().map(|(name, template)| {
        let branches = template.coverage().branches;
        TemplateCoverage {
            model: entry.name.clone(),
            template: name.into(),
            outcomes: branches.len(),
            missed: branches.into_iter().filter(|branch| !branch.taken).collect(),
            source: template.source().into(),
        }
    });
    Ok(measured.collect())
}

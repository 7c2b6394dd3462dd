//! What a run covers: the selected trials of each model, and the goldens that belong to none.

use std::collections::BTreeSet;

use super::{Filter, ModelEntry, Suite, SuiteError, Trial};

/// The part of a suite that a filter selects.
pub(crate) struct Plan<'a> {
    pub suite: &'a Suite,
    pub filter: Filter,
    /// The models that have a selected trial, with those trials.
    pub models: Vec<(&'a ModelEntry, Vec<Trial<'a>>)>,
    /// The model and topic of each selected golden file that no trial reads.
    pub orphan_files: Vec<(String, String)>,
}

impl<'a> Plan<'a> {
    /// It fails if a pattern selects nothing, so that a slip cannot pass.
    pub fn new(suite: &'a Suite, patterns: &[String]) -> Result<Self, SuiteError> {
        let filter = Filter::new(patterns, suite);
        let selected = suite.models.iter().map(|model| (model, suite.trials(model, &filter)));
        let models: Vec<_> = selected.filter(|(_, trials)| !trials.is_empty()).collect();

        let mut orphan_files = Vec::new();
        for name in suite.snapshots.models()? {
            let in_use = suite.topics_of(&name);
            let unused =
                suite.snapshots.topics(&name)?.into_iter().filter(|topic| !in_use.contains(topic.as_str()));
            let selected = unused.filter(|topic| filter.selects(&format!("{name}/{topic}/")));
            orphan_files.extend(selected.map(|topic| (name.clone(), topic)));
        }

        let orphan_ids: Vec<_> =
            orphan_files.iter().map(|(model, topic)| format!("{model}/{topic}/")).collect();
        let ids = models.iter().flat_map(|(_, trials)| trials).map(|trial| &trial.id).chain(&orphan_ids);
        if let Some(pattern) = filter.idle_pattern(ids.map(String::as_str)) {
            return Err(SuiteError::IdleFilter(pattern.into()));
        }
        if models.is_empty() && orphan_files.is_empty() {
            return Err(SuiteError::NoTrials);
        }
        Ok(Self { suite, filter, models, orphan_files })
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial<'a>> {
        self.models.iter().flat_map(|(_, trials)| trials)
    }
}

impl Suite {
    fn topics_of(&self, model: &str) -> BTreeSet<&str> {
        let Some(model) = self.models.iter().find(|listed| listed.name == model) else {
            return BTreeSet::new();
        };
        let topics = self.topics.iter().filter(|topic| topic.variants_on(model).next().is_some());
        topics.map(|topic| topic.name.as_str()).collect()
    }
}

/// The trials of each topic in turn.
pub(crate) fn by_topic<'t, 'a>(trials: &'t [Trial<'a>]) -> impl Iterator<Item = &'t [Trial<'a>]> {
    trials.chunk_by(|a, b| std::ptr::eq(a.topic, b.topic))
}

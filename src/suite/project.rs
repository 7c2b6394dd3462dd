//! A project's `cases/` folder, read whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::problem::suggestion;
use super::{Filter, ModelEntry, Place, Problem, Problems, Snapshots, Topic, Trial, Variant, filter, models};
use crate::engine::EngineError;
use crate::files::{self, FileError};

/// Every model and case of a project.
#[derive(Debug)]
pub(crate) struct Suite {
    pub models: Vec<ModelEntry>,
    pub topics: Vec<Topic>,
    pub snapshots: Snapshots,
}

/// A job on the suite could not be done.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SuiteError {
    #[error("{} does not exist; `chatparity add MODEL` starts a project, and `--root` names another", .0.display())]
    NoProject(PathBuf),
    #[error(
        "no trial matches `{0}`; ids read like `model/topic/case[prompt]`, and `check --list` shows them"
    )]
    IdleFilter(String),
    #[error("the project has no trials; `chatparity add MODEL` adds a model and the standard cases")]
    NoTrials,
    #[error(transparent)]
    Problems(#[from] Problems),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl From<Problem> for SuiteError {
    fn from(problem: Problem) -> Self {
        Problems(vec![problem]).into()
    }
}

/// A path under the root, without the `./` that would clutter every message.
pub(crate) fn under(root: &Path, name: &str) -> PathBuf {
    root.strip_prefix(".").unwrap_or(root).join(name)
}

/// The model list, which need not exist yet.
pub(super) fn model_list(root: &Path) -> PathBuf {
    let other_spelling = under(root, "cases/models.yml");
    if other_spelling.exists() { other_spelling } else { under(root, "cases/models.yaml") }
}

impl Suite {
    pub fn load(root: &Path) -> Result<Self, SuiteError> {
        let mut problems = Problems::default();
        let models = Self::models(root, &mut problems)?;
        let is_list_sound = problems.0.is_empty();
        let mut topics: Vec<Topic> = Vec::new();
        for (name, file) in case_files(&under(root, "cases"), "")? {
            let start = Place::new(&file, 1);
            if file == model_list(root) {
                continue;
            } else if topics.iter().any(|topic| topic.name.to_lowercase() == name.to_lowercase()) {
                problems
                    .add(&start, format!("another file also holds the topic `{name}`; rename one of them"));
            }
            let text = files::read_text(&file).map_err(|error| start.problem(error.to_string()));
            if let Some(text) = problems.keep(text) {
                topics.push(Topic::parse(&name, &file, &text, &mut problems));
            }
        }
        let suite = Self { models, topics, snapshots: Snapshots::new(under(root, "snapshots")) };
        if is_list_sound {
            suite.find_unknown_models(&mut problems);
        }
        Ok(problems.or(suite)?)
    }

    /// The model list alone.
    pub fn models(root: &Path, problems: &mut Problems) -> Result<Vec<ModelEntry>, SuiteError> {
        let file = model_list(root);
        match files::read_text(&file) {
            Ok(text) => Ok(models::parse(&file, &text, problems)),
            Err(error) if error.is_not_found() => Err(SuiteError::NoProject(file)),
            Err(error) => Err(error.into()),
        }
    }

    /// The model's trials that the filter selects, in the order of the files.
    pub fn trials(&self, model: &ModelEntry, filter: &Filter) -> Vec<Trial<'_>> {
        let all = self
            .topics
            .iter()
            .flat_map(|topic| topic.variants_on(model).map(move |variant| (topic, variant)));
        all.map(|(topic, variant)| Trial {
            id: format!("{}/{}/{}", model.name, topic.name, variant.name),
            topic,
            variant,
        })
        .filter(|trial| filter.selects(&trial.id))
        .collect()
    }

    fn find_unknown_models(&self, problems: &mut Problems) {
        let names = || self.models.iter().map(|model| model.name.as_str());
        let mut seen = BTreeSet::new();
        for variant in self.topics.iter().flat_map(|topic| &topic.variants) {
            for pattern in variant.models.iter().flat_map(|patterns| patterns.iter()) {
                if seen.insert((&variant.place.file, pattern))
                    && !names().any(|name| filter::matches(pattern, name))
                {
                    let hint =
                        suggestion(pattern, names()).unwrap_or("; `chatparity add MODEL` adds one".into());
                    problems.add(&variant.place, format!("the model list has no `{pattern}`{hint}"));
                }
            }
        }
    }
}

impl Topic {
    pub fn variants_on(&self, model: &ModelEntry) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(|variant| match &variant.models {
            Some(patterns) => patterns.iter().any(|pattern| filter::matches(pattern, &model.name)),
            None => model.spec.standard != Some(false),
        })
    }
}

/// Each YAML file with its topic's name, in order. `tools/nested.yaml` holds the topic `tools.nested`.
fn case_files(folder: &Path, prefix: &str) -> Result<Vec<(String, PathBuf)>, FileError> {
    let mut found = Vec::new();
    let unreadable = |cause| FileError::reading(folder, cause);
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        // Editors keep their locks and backups under such names.
        if name.starts_with(['.', '#', '~']) {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            found.extend(case_files(&path, &format!("{prefix}{name}."))?);
        } else if let Some((stem, extension)) = name.rsplit_once('.')
            && ["yaml", "yml"].contains(&extension.to_lowercase().as_str())
        {
            found.push((format!("{prefix}{stem}"), path));
        }
    }
    found.sort();
    Ok(found)
}

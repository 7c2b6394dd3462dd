//! The standard cases that the binary embeds, and the start of a project from them.

use std::path::Path;

use super::project::{model_list, under};
use super::{ModelEntry, ModelSpec, Place, Problems, Suite, SuiteError, Topic, case, models, yaml};
use crate::engine::Query;
use crate::files;

const CASES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/standard_cases.rs"));

/// Each standard variant's `topic/name` and query.
pub(crate) fn standard_trials() -> Vec<(String, Query)> {
    let topics = standard_topics(&mut Problems::default());
    let named = |Topic { name, variants }| {
        variants
            .into_iter()
            .map(move |variant: super::Variant| (format!("{name}/{}", variant.name), variant.query))
    };
    topics.into_iter().flat_map(named).collect()
}

fn standard_topics(problems: &mut Problems) -> Vec<Topic> {
    let parse = |(file, text): &(&str, &str)| {
        Topic::parse(file.trim_end_matches(".yaml"), Path::new(file), text, problems)
    };
    CASES.iter().map(parse).collect()
}

/// Lists the model under `name`, unless it is listed already. A new
/// project gets its own copy of the standard cases, so that a later release cannot change its trials.
pub(crate) fn start_project(root: &Path, name: &str, spec: ModelSpec) -> Result<ModelEntry, SuiteError> {
    let list = model_list(root);
    let entry = ModelEntry::new(name.into(), Place::new(&list, 1), spec)?;
    let text = if list.exists() {
        let listed =
            Suite::load(root)?.models.into_iter().find(|listed| listed.name.eq_ignore_ascii_case(name));
        match listed {
            Some(listed) if listed.spec.is_same_model(&entry.spec) => return Ok(listed),
            Some(listed) => {
                let clash = format!(
                    "`{name}` is already another model or revision; give this one a `--name`, or edit the entry and run `chatparity record {name}`"
                );
                return Err(listed.place.problem(clash).into());
            }
            None => files::read_text(&list)?,
        }
    } else {
        let schema = case::schema();
        for (file, text) in CASES.iter().chain([&("schema.json", schema.as_str())]) {
            let path = under(root, "cases").join(file);
            if !path.exists() && !path.with_extension("yml").exists() {
                files::write_atomically(&path, text.as_bytes())?;
            }
        }
        format!("version: {}\nmodels:\n", yaml::VERSION)
    };
    files::write_atomically(&list, models::with_entry(&list, &text, &entry)?.as_bytes())?;
    Ok(entry)
}

impl ModelSpec {
    fn is_same_model(&self, other: &Self) -> bool {
        *self == Self { standard: self.standard, stable_prefix: self.stable_prefix, ..other.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standard_cases_suit_any_project() {
        let mut problems = Problems::default();
        let topics = standard_topics(&mut problems);
        problems.or(()).unwrap();
        let variants: Vec<_> = topics.iter().flat_map(|topic| &topic.variants).collect();
        assert!(variants.len() >= 200);
        for variant in variants {
            assert!(variant.models.is_none(), "{} names models that a new project lacks", variant.place);
            assert!(variant.query.labels.is_none(), "{} would make `add` install torch", variant.place);
        }
    }
}

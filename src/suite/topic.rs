//! One case file, checked and expanded.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::case::{Case, CaseFile};
use super::yaml::{self, Mapping};
use super::{Place, Problems, Variant, trial};

/// The variants in one case file. The topic's name is the file's.
#[derive(Debug)]
pub(crate) struct Topic {
    pub name: String,
    pub variants: Vec<Variant>,
}

/// The cases again, this time with their lines.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Located {
    cases: Vec<Spanned<Mapping>>,
}

impl Topic {
    pub fn parse(name: &str, file: &Path, text: &str, problems: &mut Problems) -> Self {
        let mut topic = Self { name: name.into(), variants: Vec::new() };
        let Some(settings) = problems.keep(yaml::parse::<Mapping>(file, text)) else { return topic };
        let Some(Located { cases }) = problems.keep(yaml::parse(file, text)) else { return topic };
        let settings: CaseFile = settings.read(file, problems);
        yaml::check_version(settings.version, file, problems);
        if cases.is_empty() {
            problems.add(&Place::new(file, 1), "there are no cases: the file needs a list named `cases`");
        }

        let mut first_lines = HashMap::new();
        for mapping in cases {
            let place = yaml::place_of(file, &mapping);
            let faults_before = problems.0.len();
            let mut case: Case = mapping.value.read(file, problems);
            // A key that is misspelt would otherwise be reported again as missing.
            let is_whole = problems.0.len() == faults_before;
            for fault in faults(&case, is_whole) {
                problems.add(&place, fault);
            }
            if let Some(name) = &case.name
                && let Some(line) = first_lines.insert(name.to_lowercase(), place.line)
            {
                problems.add(
                    &place,
                    format!("the case on line {line} is also named `{name}`; rename one of them"),
                );
            }
            case.models = case.models.or_else(|| settings.models.clone());
            let variants = trial::expand(case, &settings.toggles, &place);
            topic.variants.extend(problems.keep(variants).unwrap_or_default());
        }
        topic
    }
}

/// Whether the name can stand in a trial's id, a path and a command line.
pub(super) fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn faults(case: &Case, is_whole: bool) -> Vec<String> {
    let mut faults = Vec::new();
    match &case.name {
        Some(name) if !is_plain_name(name) => {
            faults
                .push(format!("the name `{name}` must be letters and digits, with `-`, `_` or `.` between"));
        }
        None if is_whole => faults.push("the case has no `name`".into()),
        _ => {}
    }
    if case.messages.is_none() && is_whole {
        faults.push("the case has no `messages`".into());
    }
    if case.models.as_ref().is_some_and(Vec::is_empty) {
        faults.push("`models` is empty, so the case would never run".into());
    }
    let messages = case.messages.iter().flatten().enumerate();
    faults.extend(messages.filter_map(|(index, message)| {
        let (typed, meant) = misspelt_key(message)?;
        Some(format!("message {index} has `{typed}` and no `{meant}`; did you mean `{meant}`?"))
    }));
    faults
}

/// Messages are free-form, so only a near miss of an absent standard key counts as a slip.
pub(crate) fn misspelt_key(message: &Value) -> Option<(&str, &str)> {
    let message = message.as_object()?;
    let absent = ["role", "content", "tool_calls", "reasoning_content"]
        .into_iter()
        .filter(|k| !message.contains_key(*k));
    absent
        .flat_map(|meant| message.keys().map(move |typed| (typed.as_str(), meant)))
        .find(|(typed, meant)| strsim::damerau_levenshtein(&typed.to_lowercase(), meant) <= 1)
}

//! The references' answers for one model and topic.

mod answer;
mod compact;

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Variant;
use super::stored::{self, Version};
use crate::files;
use crate::model::{Model, ModelError};
use crate::reference::Versions;
pub(crate) use answer::Golden;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GoldenFile {
    version: Version,
    pub model: Subject,
    pub reference: Versions,
    goldens: Vec<Group>,
}

/// What the goldens were recorded on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Subject {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    revision: Option<String>,
    template: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tokenizer: Option<String>,
}

/// The variants of one case that share an answer, each with its input's fingerprint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    trials: IndexMap<String, String>,
    answer: Golden,
}

impl Subject {
    pub fn of(model: &Model) -> Result<Self, ModelError> {
        // Jinja reads every line ending alike, so a CRLF checkout must not make goldens stale.
        let named = model
            .templates()
            .iter()
            .map(|(name, source)| format!("{name}\0{}\0", source.replace("\r\n", "\n")));
        Ok(Self {
            revision: model.revision().map(Into::into),
            template: files::fingerprint(named.collect::<String>().as_bytes()),
            tokenizer: model.tokenizer_fingerprint()?,
        })
    }

    /// The part of the model that is no longer as it was recorded.
    pub fn changed_part(&self, now: &Self) -> Option<&'static str> {
        let parts = [
            ("template", self.template != now.template),
            ("tokenizer", self.tokenizer != now.tokenizer),
            ("revision", self.revision != now.revision),
        ];
        parts.into_iter().find_map(|(part, has_changed)| has_changed.then_some(part))
    }
}

impl GoldenFile {
    pub fn new<'a>(
        model: Subject,
        reference: Versions,
        answers: impl IntoIterator<Item = (&'a Variant, Golden)>,
    ) -> Self {
        let mut goldens: Vec<Group> = Vec::new();
        let (mut case, mut case_start) = (None, 0);
        for (variant, answer) in answers {
            // Grouping across cases would let an edit to one case move the lines of another.
            if case.replace(&variant.place) != Some(&variant.place) {
                case_start = goldens.len();
            }
            let trial = (variant.name.clone(), variant.fingerprint.clone());
            match goldens[case_start..].iter_mut().find(|group| group.answer == answer) {
                Some(group) => group.trials.extend([trial]),
                None => goldens.push(Group { trials: [trial].into(), answer }),
            }
        }
        Self { version: Version, model, reference, goldens }
    }

    /// Each variant's name, with its input's fingerprint and its golden.
    pub fn entries(&self) -> impl Iterator<Item = (&str, (&str, &Golden))> {
        self.goldens.iter().flat_map(|group| {
            group
                .trials
                .iter()
                .map(|(name, fingerprint)| (name.as_str(), (fingerprint.as_str(), &group.answer)))
        })
    }

    pub fn by_name(&self) -> HashMap<&str, (&str, &Golden)> {
        self.entries().collect()
    }

    pub(super) fn to_text(&self) -> String {
        stored::to_text(self)
    }
}

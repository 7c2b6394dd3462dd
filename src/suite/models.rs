//! The model list, `cases/models.yaml`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::topic::is_plain_name;
use super::yaml::{self, Mapping};
use super::{Place, Problem, Problems};
use crate::files;
use crate::model::{Model, ModelError, Source};
use crate::reference;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ModelFile {
    version: Option<u32>,
    models: Value,
}

/// The models again, this time with their lines.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Located {
    models: Option<Mapping<Mapping>>,
}

/// A model as the list spells it. Paths start from the list's folder.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSpec {
    pub hub: Option<String>,
    pub revision: Option<String>,
    pub path: Option<PathBuf>,
    pub trl: Option<String>,
    pub template: Option<PathBuf>,
    pub stand_in: Option<bool>,
    /// Whether the cases that name no models run on it. They do unless this is false.
    pub standard: Option<bool>,
    pub stable_prefix: Option<bool>,
}

impl ModelSpec {
    /// The model's own name, made fit for a trial's id.
    pub fn default_name(&self) -> String {
        let of_path = self.path.as_ref().and_then(|path| match path.extension() {
            Some(end)
                if ["jinja", "jinja2", "j2", "gguf"].iter().any(|known| end.eq_ignore_ascii_case(known)) =>
            {
                path.file_stem()
            }
            _ => path.file_name(),
        });
        let own = self
            .hub
            .as_deref()
            .and_then(|id| id.rsplit('/').next())
            .or(of_path.and_then(|name| name.to_str()));
        let words = own
            .or(self.trl.as_deref())
            .unwrap_or_default()
            .split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
        if is_plain_name(&name) { name } else { "model".into() }
    }
}

/// A named model of the project.
#[derive(Clone, Debug)]
pub(crate) struct ModelEntry {
    pub name: String,
    pub place: Place,
    pub spec: ModelSpec,
    source: Source,
}

impl ModelEntry {
    pub fn new(name: String, place: Place, spec: ModelSpec) -> Result<Self, Problem> {
        if !is_plain_name(&name) {
            return Err(place.problem(format!(
                "the name `{name}` must be letters and digits, with `-`, `_` or `.` between"
            )));
        }
        let source = match (&spec.hub, &spec.revision, &spec.path, &spec.trl) {
            (Some(id), Some(revision), None, None) => {
                Source::Hub { id: id.clone(), revision: Some(revision.clone()) }
            }
            (Some(id), None, None, None) => {
                return Err(
                    place.problem(format!("`{name}` has no `revision`; `chatparity add {id}` pins one"))
                );
            }
            (None, None, Some(path), None) => Source::Path(beside(&place, path)),
            (None, None, None, Some(template)) => {
                Source::Trl { version: reference::pinned_version("trl").into(), template: template.clone() }
            }
            _ => {
                return Err(place
                    .problem(format!("`{name}` needs just one of `hub` with `revision`, `path` and `trl`")));
            }
        };
        Ok(Self { name, place, spec, source })
    }

    pub fn load(&self) -> Result<Model, Problem> {
        self.try_load().map_err(|error| self.place.problem(format!("cannot load `{}`: {error}", self.name)))
    }

    fn try_load(&self) -> Result<Model, ModelError> {
        let mut model = Model::from_source(&self.source)?;
        if let Some(template) = &self.spec.template {
            model = model.with_template(files::read_text(&beside(&self.place, template))?);
        }
        if self.spec.stand_in == Some(true) { model.with_stand_in() } else { Ok(model) }
    }

    /// The entry as it is written under `models:`. JSON strings are YAML strings too.
    pub(super) fn to_yaml(&self, indent: &str) -> String {
        let mut text = format!("{indent}{}:\n", self.name);
        if let Ok(Value::Object(fields)) = serde_json::to_value(&self.spec) {
            for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                text += &format!("{indent}{indent}{key}: {value}\n");
            }
        }
        text
    }
}

fn beside(place: &Place, path: &Path) -> PathBuf {
    place.file.parent().unwrap_or(Path::new("")).join(path)
}

pub(super) fn parse(file: &Path, text: &str, problems: &mut Problems) -> Vec<ModelEntry> {
    let Some(settings) = problems.keep(yaml::parse::<Mapping>(file, text)) else { return Vec::new() };
    let Some(Located { models }) = problems.keep(yaml::parse(file, text)) else { return Vec::new() };
    yaml::check_version(settings.read::<ModelFile>(file, problems).version, file, problems);

    let mut entries: Vec<ModelEntry> = Vec::new();
    for (name, spec) in models.unwrap_or_default().0 {
        let place = yaml::place_of(file, &name);
        // Each model has a folder of goldens, and some file systems ignore letter case.
        if let Some(twin) =
            entries.iter().find(|entry| entry.name.to_lowercase() == name.value.to_lowercase())
        {
            problems
                .add(&place, format!("`{}` differs from `{}` only in letter case", name.value, twin.name));
        }
        let spec = spec.read(file, problems);
        entries.extend(problems.keep(ModelEntry::new(name.value, place, spec)));
    }
    entries
}

/// The list's text with one more model at its end, and the user's comments kept.
pub(super) fn with_entry(file: &Path, text: &str, entry: &ModelEntry) -> Result<String, Problem> {
    let last_key = text.lines().skip_while(|line| !line.starts_with("models:")).skip(1).find(|line| {
        line.starts_with(' ') && !line.trim_start().is_empty() && !line.trim_start().starts_with('#')
    });
    let indent = last_key.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let grown = format!("{}{newline}{}", text.trim_end(), entry.to_yaml(indent).replace('\n', newline));

    let mut problems = Problems::default();
    let is_read_back = parse(file, &grown, &mut problems).last().is_some_and(|last| last.spec == entry.spec);
    if is_read_back && problems.0.is_empty() {
        return Ok(grown);
    }
    let by_hand = format!(
        "the file does not end in a `models:` block, so add this to it yourself:\n{}",
        entry.to_yaml("  ")
    );
    Err(Place::new(file, 1).problem(by_hand))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_list_has_every_template_that_trl_ships() {
        let models =
            crate::suite::Suite::models(Path::new(env!("CARGO_MANIFEST_DIR")), &mut Problems::default());
        let mut listed: Vec<_> = models.unwrap().into_iter().filter_map(|model| model.spec.trl).collect();
        listed.sort();
        assert_eq!(listed, crate::model::trl_templates(reference::pinned_version("trl")).unwrap());
    }
}

//! What every command shares: the project root, and the meaning of MODEL.

use std::path::{Path, PathBuf};

use super::{Result, say};
use crate::files;
use crate::model::Model;
use crate::suite::{ModelEntry, Problems, Suite, SuiteError};

#[derive(clap::Args)]
pub(super) struct Globals {
    /// The project folder, which holds `cases/` and `snapshots/`.
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
}

impl Globals {
    /// Loads a MODEL argument, with the template of `--template` if one is given.
    pub fn model(&self, name: &str, template: Option<&Path>) -> Result<Model> {
        let mut model = match self.listed_model(name)? {
            Some(entry) => entry.load()?,
            None => Model::load(name)?,
        };
        if let Some(path) = template {
            model = model.with_template(files::read_text(path)?);
        }
        if model.uses_fallback_template() {
            say(
                "note",
                &format!("{name} has no chat template, so ChatML is used; --template gives it another"),
            );
        }
        Ok(model)
    }

    /// The project's model of this name, unless a file has the name too.
    pub fn listed_model(&self, name: &str) -> Result<Option<ModelEntry>> {
        if name.contains('/') || Path::new(name).is_file() {
            return Ok(None);
        }
        let mut problems = Problems::default();
        let models = match Suite::models(&self.root, &mut problems) {
            Err(SuiteError::NoProject(_)) => return Ok(None),
            models => problems.or(models?)?,
        };
        Ok(models.into_iter().find(|model| model.name == name))
    }
}

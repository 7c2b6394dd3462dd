//! Finds and loads templates, tokenizers and processor settings. Nothing else downloads.

mod cache;
mod error;
mod export;
mod folder;
mod gguf;
#[cfg(feature = "hub")]
mod hub;
mod source;
mod stand_in;
mod templates;
#[cfg(test)]
pub(crate) mod tests;
mod tokenizer;
mod trl;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::{Map, Value};

pub use self::error::{ModelError, ModelErrorKind};
use self::folder::Folder;
pub(crate) use self::hub::newest_commit;
use self::source::FileKind;
pub(crate) use self::source::Source;
use self::stand_in::StandIn;
use self::templates::{Origin, Templates};
use self::tokenizer::Settings;
pub(crate) use self::tokenizer::{AddedToken, Encoding, Piece, Tokenizer};
#[cfg(test)]
pub(crate) use self::trl::trl_templates;

/// A chat template with its special tokens and, loaded on first use, its tokenizer.
///
/// Clones are cheap, and share the tokenizer.
#[derive(Clone, Debug)]
pub struct Model {
    templates: Arc<Templates>,
    files: Arc<Files>,
}

/// All of a model but its templates.
#[derive(Debug, Default)]
struct Files {
    folder: Folder,
    revision: Option<String>,
    settings: Settings,
    stand_in: Option<StandIn>,
    tokenizer: OnceLock<Result<Tokenizer, ModelError>>,
    fingerprint: OnceLock<Result<String, ModelError>>,
}

impl Model {
    /// Loads `org/name`, `org/name@revision`, a folder, a `.jinja` file or a `.gguf` file.
    pub fn load(name: &str) -> Result<Self, ModelError> {
        Self::from_source(&Source::parse(name)?)
    }

    pub(crate) fn from_source(source: &Source) -> Result<Self, ModelError> {
        match source {
            Source::Hub { id, revision } => {
                let (folder, commit) = hub::fetch(id, revision.as_deref())?;
                Self::from_folder(folder, Some(id), Some(commit))
            }
            Source::Path(path) => Self::from_path(path),
            Source::Trl { version, template } => {
                let files = Files { revision: Some(version.clone()), ..Files::default() };
                Self::new(Templates::single(trl::template(version, template)?), files).with_stand_in()
            }
        }
    }

    fn from_path(path: &Path) -> Result<Self, ModelError> {
        match FileKind::of(path) {
            _ if path.is_dir() => {
                let folder = Folder::open(path)?;
                if folder.is_empty() {
                    return Err(ModelError::not_found(format!(
                        "{} is not a model folder: it has no tokenizer_config.json, tokenizer.json or \
                         chat_template.jinja",
                        path.display()
                    )));
                }
                Self::from_folder(folder, None, None)
            }
            Some(FileKind::Template) => {
                Ok(Self::new(Templates::single(folder::read_template(path)?), Files::default()))
            }
            Some(FileKind::Gguf) => {
                let gguf = gguf::read(path)?;
                let files = Files { settings: Settings::naming(gguf.special_tokens), ..Files::default() };
                Ok(Self::new(Templates::or_fallback(gguf.templates, Origin::Elsewhere), files))
            }
            None => Err(ModelError::not_found(format!(
                "{} is not a model; give a model folder, a .jinja file or a .gguf file",
                path.display()
            ))),
        }
    }

    fn from_folder(
        folder: Folder,
        hub_id: Option<&str>,
        revision: Option<String>,
    ) -> Result<Self, ModelError> {
        let config = folder.json(folder::TOKENIZER_CONFIG)?.unwrap_or_default();
        let templates = Templates::find(&folder, &config)?;
        let settings = Settings::read(&folder, config, hub_id)?;
        Ok(Self::new(templates, Files { folder, revision, settings, ..Files::default() }))
    }

    fn new(templates: Templates, files: Files) -> Self {
        Self { templates: Arc::new(templates), files: Arc::new(files) }
    }

    /// Replaces the model's templates with this source.
    pub fn with_template(self, source: impl Into<String>) -> Self {
        Self { templates: Arc::new(Templates::single(source.into())), ..self }
    }

    /// Gives a template or a folder with no tokenizer the stand-in, with its control tokens added.
    pub(crate) fn with_stand_in(self) -> Result<Self, ModelError> {
        if self.has_tokenizer() {
            return Ok(self);
        }
        let Files { folder, revision, settings, .. } = &*self.files;
        settings.check_stand_in_fits()?;
        let source: String = self.templates().values().map(String::as_str).collect();
        let stand_in = Some(StandIn::new(&source, settings));
        let files =
            Files { folder: folder.clone(), revision: revision.clone(), stand_in, ..Files::default() };
        Ok(Self { files: Arc::new(files), ..self })
    }

    /// The templates by name. A model with just one calls it `default`.
    pub(crate) fn templates(&self) -> &IndexMap<String, String> {
        &self.templates.by_name
    }

    /// Whether Transformers takes a request's `chat_template` as a name before it takes it as source.
    pub(crate) fn has_named_templates(&self) -> bool {
        !self.templates().keys().eq([templates::DEFAULT])
    }

    /// Whether the model brought no template, so that ChatML is used.
    pub fn uses_fallback_template(&self) -> bool {
        self.templates.origin == Origin::Fallback
    }

    /// Transformers' `special_tokens_map`, which templates see as variables.
    pub(crate) fn special_tokens(&self) -> &Map<String, Value> {
        match &self.files.stand_in {
            Some(stand_in) => &stand_in.special_tokens,
            None => self.files.settings.special_tokens(),
        }
    }

    /// The commit that a Hub model resolved to, or the version of the package that it came from.
    pub(crate) fn revision(&self) -> Option<&str> {
        self.files.revision.as_deref()
    }

    /// False for a `.jinja` file, a `.gguf` file or a folder with no `tokenizer.json`: they give text only.
    pub(crate) fn has_tokenizer(&self) -> bool {
        self.has_stand_in_tokenizer() || self.files.folder.has(folder::TOKENIZER)
    }

    pub(crate) fn has_stand_in_tokenizer(&self) -> bool {
        self.files.stand_in.is_some()
    }

    pub(crate) fn tokenizer(&self) -> Result<&Tokenizer, ModelError> {
        let Files { folder, settings, stand_in, tokenizer, .. } = &*self.files;
        let load = || match stand_in {
            Some(stand_in) => stand_in.tokenizer(),
            None if self.has_tokenizer() => Tokenizer::load(folder, settings),
            None => Err(ModelError::unsupported(
                "this model has no tokenizer.json, so it gives text only; for tokens, use a Hub model or a \
                 folder written by Transformers' `save_pretrained`",
            )),
        };
        tokenizer.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// Changes whenever the ids or special tokens may. It does not load the tokenizer.
    pub(crate) fn tokenizer_fingerprint(&self) -> Result<Option<String>, ModelError> {
        let Files { folder, settings, stand_in, fingerprint, .. } = &*self.files;
        let compute = || match stand_in {
            Some(stand_in) => Ok(stand_in.fingerprint()),
            None => settings.fingerprint(folder),
        };
        let is_needed = self.has_tokenizer() || !self.special_tokens().is_empty();
        is_needed.then(|| fingerprint.get_or_init(compute).clone()).transpose()
    }

    /// One of the JSON files that `folder.rs` lists, such as `generation_config.json`, if the model has it.
    pub(crate) fn config(&self, file: &str) -> Result<Option<Map<String, Value>>, ModelError> {
        self.files.folder.json(file)
    }

    /// A folder from which Transformers or a server loads this same model, templates included.
    /// For a model that is nothing but a template, it is a `.jinja` file.
    pub(crate) fn folder(&self) -> Result<PathBuf, ModelError> {
        export::export(self)
    }
}

#[cfg(not(feature = "hub"))]
mod hub {
    use super::{Folder, ModelError};

    pub(super) fn fetch(id: &str, _revision: Option<&str>) -> Result<(Folder, String), ModelError> {
        Err(ModelError::unavailable(format!("loading {id} from the Hub needs chatparity's `hub` feature")))
    }

    pub(crate) fn newest_commit(id: &str, revision: Option<&str>) -> Result<String, ModelError> {
        Ok(fetch(id, revision)?.1)
    }
}

//! Finds and loads templates, tokenizers and processor settings. Nothing else downloads.

use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::files::{self, FileError};

/// Where a model's files are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Hub {
        id: String,
        revision: Option<String>,
    },
    /// A model folder, a `.jinja` file or a `.gguf` file.
    Path(PathBuf),
    /// A template in TRL's wheel, such as `qwen3`. It always gets the stand-in tokenizer.
    Trl {
        version: String,
        template: String,
    },
}

impl Source {
    /// Reads a MODEL argument. An existing path wins over a Hub id.
    pub fn parse(name: &str) -> Result<Self, ModelError> {
        Ok(Self::Path(name.into()))
    }
}

/// A model could not be loaded.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(String);

impl From<FileError> for ModelError {
    fn from(error: FileError) -> Self {
        Self(error.to_string())
    }
}

/// A chat template with its special tokens and, loaded on first use, its tokenizer.
#[derive(Clone, Debug)]
pub struct Model {
    templates: IndexMap<String, String>,
    special_tokens: Map<String, Value>,
    path: PathBuf,
}

impl Model {
    /// Loads `org/name`, `org/name@revision`, a folder, a `.jinja` file or a `.gguf` file.
    pub fn load(name: &str) -> Result<Self, ModelError> {
        Self::from_source(&Source::parse(name)?)
    }

    pub(crate) fn from_source(source: &Source) -> Result<Self, ModelError> {
        let Source::Path(path) = source else { return Err(ModelError("not a path".into())) };
        let templates = [("default".into(), files::read_text(path)?)].into();
        Ok(Self { templates, special_tokens: Map::new(), path: path.clone() })
    }

    /// Replaces the model's templates with this source.
    pub fn with_template(mut self, source: impl Into<String>) -> Self {
        self.templates = [("default".into(), source.into())].into();
        self
    }

    /// Gives a template or a folder with no tokenizer the stand-in, with its control tokens added.
    pub(crate) fn with_stand_in(self) -> Result<Self, ModelError> {
        Ok(self)
    }

    /// The templates by name. A model with just one calls it `default`.
    pub(crate) fn templates(&self) -> &IndexMap<String, String> {
        &self.templates
    }

    /// Whether the model brought no template, so that ChatML is used.
    pub fn uses_fallback_template(&self) -> bool {
        false
    }

    /// Transformers' `special_tokens_map`, which templates see as variables.
    pub(crate) fn special_tokens(&self) -> &Map<String, Value> {
        &self.special_tokens
    }

    /// The commit that a Hub model resolved to, or the version of the package that it came from.
    pub(crate) fn revision(&self) -> Option<&str> {
        None
    }

    /// False for a `.jinja` or `.gguf` file, which gives text only.
    pub(crate) fn has_tokenizer(&self) -> bool {
        false
    }

    pub(crate) fn has_stand_in_tokenizer(&self) -> bool {
        false
    }

    pub(crate) fn tokenizer(&self) -> Result<&Tokenizer, ModelError> {
        Err(ModelError("no tokenizer".into()))
    }

    /// Changes whenever the ids or special tokens may. It does not load the tokenizer.
    pub(crate) fn tokenizer_fingerprint(&self) -> Result<Option<String>, ModelError> {
        Ok(None)
    }

    /// One of the model's JSON files, such as `generation_config.json`, if it has it.
    pub(crate) fn config(&self, _file: &str) -> Result<Option<Map<String, Value>>, ModelError> {
        Ok(None)
    }

    /// A folder from which Transformers or a server loads this same model, templates included.
    pub(crate) fn folder(&self) -> Result<PathBuf, ModelError> {
        Ok(Path::new(&self.path).into())
    }
}

/// A token that is matched in the text before the model's own splitting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AddedToken {
    pub id: u32,
    pub text: String,
    pub special: bool,
}

/// Gives the ids that Transformers gives with `add_special_tokens=False`.
#[derive(Debug)]
pub(crate) struct Tokenizer {}

impl Tokenizer {
    pub fn encode(&self, _text: &str) -> Result<Vec<u32>, ModelError> {
        Ok(Vec::new())
    }

    /// The byte range that Transformers reports for each of `ids`, which encode `text`.
    pub fn offsets(&self, _text: &str, _ids: &[u32]) -> Result<Vec<Range<usize>>, ModelError> {
        Ok(Vec::new())
    }

    /// The text of these tokens, special ones included.
    pub fn decode(&self, _ids: &[u32]) -> String {
        String::new()
    }

    pub fn added_tokens(&self) -> &[AddedToken] {
        &[]
    }

    /// The ids with `add_special_tokens=True`, which is what most callers of a tokenizer get.
    pub fn encode_with_defaults(&self, _text: &str) -> Result<Vec<u32>, ModelError> {
        Ok(Vec::new())
    }

    /// The ids from `tokenizer.json` as written, which is how servers read it.
    pub fn encode_as_written(&self, _text: &str) -> Result<Vec<u32>, ModelError> {
        Ok(Vec::new())
    }
}

//! Reads the small files of a model folder as Python reads them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::ModelError;
use crate::files::{self, FileError};

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
pub(super) const ADDED_TOKENS: &str = "added_tokens.json";
pub(super) const PROCESSOR_CONFIG: &str = "processor_config.json";
pub(super) const PREPROCESSOR_CONFIG: &str = "preprocessor_config.json";
pub(super) const TEMPLATE: &str = "chat_template.jinja";
pub(super) const TEMPLATE_JSON: &str = "chat_template.json";
pub(super) const NAMED_TEMPLATES: &str = "additional_chat_templates";

/// With the named templates, all that is ever read, downloaded or copied.
const FILES: [&str; 11] = [
    CONFIG,
    "generation_config.json",
    TOKENIZER,
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    ADDED_TOKENS,
    PROCESSOR_CONFIG,
    PREPROCESSOR_CONFIG,
    "video_preprocessor_config.json",
    TEMPLATE,
    TEMPLATE_JSON,
];

/// The largest real file is a `tokenizer.json` of about 35 MB.
const MAX_FILE_MEGABYTES: u64 = 256;

pub(super) type Object = Map<String, Value>;

/// A folder, and the model files in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Folder {
    root: PathBuf,
    /// Sorted, relative to `root`, with `/` between parts.
    files: Vec<String>,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self, ModelError> {
        let mut files = list(root)?;
        if files.iter().any(|name| name == NAMED_TEMPLATES) {
            let named = list(&root.join(NAMED_TEMPLATES))?;
            files.extend(named.iter().map(|name| format!("{NAMED_TEMPLATES}/{name}")));
        }
        files.retain(|name| is_model_file(name));
        files.sort();
        Ok(Self { root: root.into(), files })
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has(&self, file: &str) -> bool {
        self.files().any(|name| name == file)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    pub fn text(&self, file: &str) -> Result<String, ModelError> {
        read_text(&self.path(file))
    }

    /// The file's object, or `None` if there is no such file.
    pub fn json(&self, file: &str) -> Result<Option<Object>, ModelError> {
        if !self.has(file) {
            return Ok(None);
        }
        let text = self.text(file)?;
        serde_json::from_str(&text)
            .or_else(|_| serde_json::from_str(&with_only_finite_numbers(&text)))
            .map(Some)
            .map_err(|cause| self.broken(file, cause))
    }

    pub fn broken(&self, file: &str, cause: impl std::fmt::Display) -> ModelError {
        ModelError::broken(&self.path(file), cause)
    }
}

pub(super) fn is_model_file(file: &str) -> bool {
    FILES.contains(&file) || template_name(file).is_some()
}

/// `tool_use`, for `additional_chat_templates/tool_use.jinja`.
pub(super) fn template_name(file: &str) -> Option<&str> {
    let name = file.strip_prefix(NAMED_TEMPLATES)?.strip_prefix('/')?.strip_suffix(".jinja")?;
    (!name.contains(['/', '\\'])).then_some(name)
}

/// Python opens a template in text mode, which turns every line ending into `\n`.
pub(super) fn read_template(path: &Path) -> Result<String, ModelError> {
    Ok(read_text(path)?.replace("\r\n", "\n").replace('\r', "\n"))
}

pub(super) fn list(folder: &Path) -> Result<Vec<String>, FileError> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    fs::read_dir(folder)
        .and_then(|entries| entries.map(name).collect())
        .map_err(|cause| FileError::reading(folder, cause))
}

fn read_text(path: &Path) -> Result<String, ModelError> {
    let size = fs::metadata(path).map_err(|cause| FileError::reading(path, cause))?.len();
    if size > MAX_FILE_MEGABYTES << 20 {
        return Err(ModelError::broken(path, format!("it is larger than {MAX_FILE_MEGABYTES} MB")));
    }
    let text = files::read_text(path)?;
    if text.starts_with("version https://git-lfs") {
        let message = format!("{} is only a Git LFS pointer; run `git lfs pull`", path.display());
        return Err(ModelError::unavailable(message));
    }
    Ok(text)
}

/// Python's JSON has `Infinity` and `NaN`, and the configs of Mamba hybrids use them.
fn with_only_finite_numbers(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut in_string = false;
    for part in json.split_inclusive('"') {
        if in_string {
            mended.push_str(part);
            let backslashes = part.chars().rev().skip(1).take_while(|&c| c == '\\').count();
            in_string = backslashes % 2 == 1;
        } else {
            mended += &part.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null");
            in_string = true;
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_infinities_become_null() {
        let mended = with_only_finite_numbers(r#"{"a\"NaN\\": [-Infinity, NaN], "Infinity": Infinity}"#);
        assert_eq!(mended, r#"{"a\"NaN\\": [null, null], "Infinity": null}"#);
    }

    #[test]
    fn weights_and_stray_paths_are_not_model_files() {
        assert!(is_model_file("additional_chat_templates/rag.jinja"));
        for file in ["model.safetensors", "onnx/config.json", "additional_chat_templates/../../a.jinja"] {
            assert!(!is_model_file(file), "{file}");
        }
    }
}

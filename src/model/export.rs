//! Writes a model out as a small folder, from which other programs load the same model.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::folder::{self, Object};
use super::source::is_plain_name;
use super::stand_in::StandIn;
use super::templates::{DEFAULT, Origin};
use super::{Model, ModelError, cache};
use crate::files::{self, FileError};

/// Lets Transformers load a model that has special tokens but no vocabulary, for text only.
const EMPTY_TOKENIZER: &str =
    r#"{"version": "1.0", "added_tokens": [], "model": {"type": "BPE", "vocab": {}, "merges": []}}"#;

/// A tokenizer class that runs `tokenizer.json` as written, under the name that every version knows.
const AS_WRITTEN: &str = "PreTrainedTokenizerFast";

/// Settings that describe a model's own tokenizer, and so not the one that takes its place.
const TOKEN_SETTINGS: [&str; 5] = [
    "added_tokens_decoder",
    "additional_special_tokens",
    "auto_map",
    "fast_tokenizer_files",
    "split_special_tokens",
];

/// The folder is named for its contents, so it is written once and never changes.
pub(super) fn export(model: &Model) -> Result<PathBuf, ModelError> {
    let contents = Contents::of(model)?;
    let fingerprint = model.tokenizer_fingerprint()?;
    let key = files::fingerprint(json!([contents.files, fingerprint]).to_string().as_bytes());
    let exported = cache::folder("exported", &key, |draft| {
        for (file, text) in &contents.files {
            files::write_atomically(&draft.join(file), text.as_bytes())?;
        }
        match &fingerprint {
            Some(fingerprint) if model.has_tokenizer() => link_tokenizer(model, fingerprint, draft),
            _ => Ok(()),
        }
    })?;
    Ok(if contents.files.contains_key(folder::TOKENIZER_CONFIG) {
        exported
    } else {
        exported.join(folder::TEMPLATE)
    })
}

/// Models that differ only in their templates share one copy of `tokenizer.json`.
fn link_tokenizer(model: &Model, fingerprint: &str, draft: &Path) -> Result<(), ModelError> {
    let shared = cache::folder("tokenizers", fingerprint, |shared| {
        let text = match model.files.stand_in {
            Some(_) => StandIn::tokenizer_json(model.tokenizer()?)?,
            None => model.files.folder.text(folder::TOKENIZER)?,
        };
        Ok(files::write_atomically(&shared.join(folder::TOKENIZER), text.as_bytes())?)
    })?;
    let link = draft.join(folder::TOKENIZER);
    Ok(fs::hard_link(shared.join(folder::TOKENIZER), &link)
        .map_err(|cause| FileError::writing(&link, cause))?)
}

/// The text of every file but a real `tokenizer.json`.
struct Contents<'a> {
    model: &'a Model,
    files: BTreeMap<String, String>,
}

impl<'a> Contents<'a> {
    fn of(model: &'a Model) -> Result<Self, ModelError> {
        let source = &model.files.folder;
        let small = source.files().filter(|&file| file != folder::TOKENIZER);
        let files =
            small.map(|file| Ok((file.into(), source.text(file)?))).collect::<Result<_, ModelError>>()?;
        let mut contents = Self { model, files };

        let mut config = source.json(folder::TOKENIZER_CONFIG)?.unwrap_or_default();
        if model.templates.origin != Origin::Folder {
            config.shift_remove("chat_template");
            contents.replace_templates()?;
        }
        if model.has_stand_in_tokenizer() || !model.has_tokenizer() {
            contents.replace_tokenizer(&mut config);
        } else if model.files.settings.is_class_from_hub_id {
            config.insert("tokenizer_class".into(), AS_WRITTEN.into());
        }
        let is_bare_template = source.is_empty()
            && !model.has_tokenizer()
            && model.special_tokens().is_empty()
            && !model.has_named_templates();
        if !is_bare_template {
            contents.insert_json(folder::TOKENIZER_CONFIG, &config.into());
        }
        Ok(contents)
    }

    fn replace_templates(&mut self) -> Result<(), ModelError> {
        self.files.retain(|file, _| !file.ends_with(".jinja") && file != folder::TEMPLATE_JSON);
        if let Some(mut config) = self.model.config(folder::PROCESSOR_CONFIG)? {
            config.shift_remove("chat_template");
            self.insert_json(folder::PROCESSOR_CONFIG, &config.into());
        }
        for (name, source) in self.model.templates() {
            let file = match name.as_str() {
                DEFAULT => folder::TEMPLATE.into(),
                _ if is_plain_name(name) => format!("{}/{name}.jinja", folder::NAMED_TEMPLATES),
                _ => {
                    return Err(ModelError::unsupported(format!(
                        "the template name {name:?} cannot be a file's"
                    )));
                }
            };
            self.files.insert(file, source.clone());
        }
        Ok(())
    }

    /// Leaves the added tokens to `tokenizer.json`, and spells out the special ones.
    fn replace_tokenizer(&mut self, config: &mut Object) {
        self.files.retain(|file, _| file != folder::SPECIAL_TOKENS_MAP && file != folder::ADDED_TOKENS);
        config.retain(|key, _| !TOKEN_SETTINGS.contains(&key.as_str()));
        let tokens = self.model.special_tokens().clone().into_iter();
        let (suffixed, others): (Object, Object) = tokens.partition(|(name, _)| name.ends_with("_token"));
        config.extend(suffixed);
        config.insert("extra_special_tokens".into(), others.into());
        config.insert("tokenizer_class".into(), AS_WRITTEN.into());
        if !self.model.has_tokenizer() {
            self.files.insert(folder::TOKENIZER.into(), EMPTY_TOKENIZER.into());
        }
        if !self.files.contains_key(folder::CONFIG) {
            // Servers will not start without an architecture, though rendering never uses it.
            let config = json!({
                "model_type": "llama",
                "architectures": ["LlamaForCausalLM"],
                "vocab_size": 65536,
                "max_position_embeddings": 131_072,
            });
            self.insert_json(folder::CONFIG, &config);
        }
    }

    fn insert_json(&mut self, file: &str, value: &Value) {
        self.files.insert(file.into(), format!("{value:#}\n"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::{folder_with, load, recorded};

    fn reloaded(model: &Model) -> (tempfile::TempDir, Model) {
        let mut files = json!(Contents::of(model).unwrap().files);
        if model.has_tokenizer() {
            files[folder::TOKENIZER] = model.files.folder.text(folder::TOKENIZER).unwrap().into();
        }
        let folder = folder_with(&files);
        let model = load(&folder).unwrap();
        (folder, model)
    }

    #[test]
    fn an_exported_folder_is_the_same_model_with_no_rival_templates() {
        for (name, folder) in recorded::folders() {
            let original = load(&folder).unwrap();
            for model in [original.clone(), original.with_template("other")] {
                let (_folder, copy) = reloaded(&model);
                assert_eq!(copy.templates(), model.templates(), "{name}");
                assert_eq!(copy.templates.origin, Origin::Folder, "{name}");
                assert_eq!(
                    copy.tokenizer_fingerprint().unwrap(),
                    model.tokenizer_fingerprint().unwrap(),
                    "{name}"
                );
            }
        }
    }

    #[test]
    fn a_model_with_no_vocabulary_keeps_its_special_tokens() {
        let config = json!({
            "tokenizer_class": "Qwen2Tokenizer",
            "unk_token": null,
            "extra_special_tokens": {"cue": "<c>"},
        });
        let folder = folder_with(&json!({folder::TOKENIZER_CONFIG: config}));
        let expected = json!({"eos_token": "<|endoftext|>", "pad_token": "<|endoftext|>", "cue": "<c>"});
        assert_eq!(json!(reloaded(&load(&folder).unwrap()).1.special_tokens()), expected);
    }
}

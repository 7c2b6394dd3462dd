//! Finds a model's templates where Transformers looks for them.

use indexmap::IndexMap;
use serde_json::Value;

use super::ModelError;
use super::folder::{self, Folder, Object};

pub(super) const DEFAULT: &str = "default";
const CHATML: &str = include_str!("chatml.jinja");

type Named = IndexMap<String, String>;

#[derive(Clone, Debug)]
pub(super) struct Templates {
    pub by_name: Named,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The folder gives these to its tokenizer and to its processor alike.
    Folder,
    /// They were given apart from the folder, or only one of the two finds them there.
    Elsewhere,
    Fallback,
}

impl Templates {
    pub fn single(source: String) -> Self {
        Self::or_fallback(only_default(source), Origin::Elsewhere)
    }

    pub fn or_fallback(by_name: Named, origin: Origin) -> Self {
        if by_name.is_empty() {
            return Self { by_name: only_default(CHATML.into()), origin: Origin::Fallback };
        }
        Self { by_name, origin }
    }

    /// A tokenizer and a processor look in different places. A model with a processor is used
    /// through it, so its choice comes first there; each fills in when the other finds nothing.
    pub fn find(folder: &Folder, tokenizer_config: &Object) -> Result<Self, ModelError> {
        let in_files = in_files(folder)?;
        let mut of_tokenizer = in_files.clone();
        if of_tokenizer.is_empty() {
            of_tokenizer = in_config(folder, folder::TOKENIZER_CONFIG, tokenizer_config)?;
        }
        let has_processor = folder.has(folder::PROCESSOR_CONFIG)
            || folder.has(folder::PREPROCESSOR_CONFIG)
            || tokenizer_config.get("processor_class").is_some_and(Value::is_string);
        if !has_processor && !of_tokenizer.is_empty() {
            return Ok(Self { by_name: of_tokenizer, origin: Origin::Folder });
        }
        let of_processor = in_processor_configs(folder)?.unwrap_or(in_files);
        let origin = if of_processor == of_tokenizer { Origin::Folder } else { Origin::Elsewhere };
        Ok(Self::or_fallback(if of_processor.is_empty() { of_tokenizer } else { of_processor }, origin))
    }
}

fn only_default(source: String) -> Named {
    [(DEFAULT.into(), source)].into()
}

fn in_files(folder: &Folder) -> Result<Named, ModelError> {
    let default = folder.has(folder::TEMPLATE).then_some((DEFAULT, folder::TEMPLATE));
    let named = folder.files().filter_map(|file| Some((folder::template_name(file)?, file)));
    let read = |(name, file): (&str, &str)| Ok((name.into(), folder::read_template(&folder.path(file))?));
    default.into_iter().chain(named).map(read).collect()
}

fn in_processor_configs(folder: &Folder) -> Result<Option<Named>, ModelError> {
    for file in [folder::PROCESSOR_CONFIG, folder::TEMPLATE_JSON] {
        let named = in_config(folder, file, &folder.json(file)?.unwrap_or_default())?;
        if !named.is_empty() {
            return Ok(Some(named));
        }
    }
    Ok(None)
}

fn in_config(folder: &Folder, file: &str, config: &Object) -> Result<Named, ModelError> {
    let entry = |name: Option<&str>, source: &Value| Some((name?.to_owned(), source.as_str()?.to_owned()));
    let named = match config.get("chat_template") {
        None | Some(Value::Null) => Some(Named::new()),
        Some(Value::String(source)) => Some(only_default(source.clone())),
        Some(Value::Array(list)) => {
            list.iter().map(|one| entry(one["name"].as_str(), &one["template"])).collect()
        }
        Some(Value::Object(map)) => map.iter().map(|(name, source)| entry(Some(name), source)).collect(),
        Some(_) => None,
    };
    named.ok_or_else(|| {
        folder
            .broken(file, "`chat_template` must be a string, or a list of objects with `name` and `template`")
    })
}

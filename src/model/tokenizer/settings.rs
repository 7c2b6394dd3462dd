//! The special and added tokens that a model declares, merged as `from_pretrained` merges them.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::added::Declared;
use super::class::{self, Class};
use super::file::{self, TokenizerFile};
use super::rebuild::Options;
use crate::files;
use crate::model::ModelError;
use crate::model::folder::{self, Folder, Object};

const STANDARD_NAMES: [&str; 7] =
    ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];
const EXTRA: &str = "extra_special_tokens";
/// The name of `extra_special_tokens` before Transformers 5.
const ADDITIONAL: &str = "additional_special_tokens";

/// All that decides a model's ids and special tokens, apart from `tokenizer.json`.
///
/// Its serialized form is part of the fingerprint that goldens store.
#[derive(Debug, Default, Serialize)]
pub(in crate::model) struct Settings {
    class: Class,
    options: Options,
    special_tokens: Object,
    /// The named special tokens, then the extra ones.
    special: Vec<Declared>,
    /// The added tokens that the configs list, by the id that they claim.
    listed: BTreeMap<u32, Declared>,
    /// Without `added_tokens_decoder`, the list in `tokenizer.json` is merged into `listed`.
    is_list_partial: bool,
    /// A setting that changes the ids in a way that we do not follow.
    unfollowed: Option<&'static str>,
    #[serde(skip)]
    imposed_class: Option<&'static str>,
    /// A copy of the model in a folder would get another class, unless it declared this one.
    #[serde(skip)]
    pub is_class_from_hub_id: bool,
}

impl Settings {
    /// For a model that has nothing but these special tokens.
    pub fn naming(special_tokens: Object) -> Self {
        Self { special_tokens, ..Self::default() }
    }

    pub fn read(folder: &Folder, mut config: Object, hub_id: Option<&str>) -> Result<Self, ModelError> {
        let model_config = folder.json(folder::CONFIG)?.unwrap_or_default();
        let choice = class::choose(folder, &model_config, &config, hub_id)?;
        let broken = |cause| folder.broken(folder::TOKENIZER_CONFIG, cause);

        let decoder = config.shift_remove("added_tokens_decoder");
        let mut names = Names::read(&config);
        if decoder.is_none() {
            names.merge_special_tokens_map(folder.json(folder::SPECIAL_TOKENS_MAP)?.unwrap_or_default());
        }
        let listed = match &decoder {
            Some(decoder) => BTreeMap::deserialize(decoder)
                .map_err(|cause| broken(format!("in `added_tokens_decoder`: {cause}")))?,
            None => read_added_tokens_json(folder, &names)?,
        };
        for (name, token) in choice.default_tokens {
            names.named.entry(name).or_insert(token);
        }
        if !names.named.contains_key("pad_token") && folder.has(folder::TOKENIZER) {
            names
                .named
                .insert("pad_token".into(), file::padding_token(&folder.path(folder::TOKENIZER)).into());
        }
        let (special_tokens, special) = names.resolve().map_err(broken)?;

        let is_on = |key: &str| config.get(key).is_some_and(|value| *value == true);
        let options = Options {
            add_prefix_space: config.get("add_prefix_space").and_then(Value::as_bool),
            legacy: is_on("legacy"),
            unk_token: special_tokens.get("unk_token").and_then(Value::as_str).map(Into::into),
        };
        let unfollowed = [
            ("split_special_tokens", is_on("split_special_tokens")),
            ("fix_mistral_regex", is_on("fix_mistral_regex") && is_old_mistral(&model_config)),
            ("fast_tokenizer_files", config.contains_key("fast_tokenizer_files")),
        ];
        Ok(Self {
            class: choice.class,
            options,
            special_tokens,
            special,
            listed,
            is_list_partial: decoder.is_none(),
            unfollowed: unfollowed.into_iter().find_map(|(setting, applies)| applies.then_some(setting)),
            imposed_class: choice.imposed,
            is_class_from_hub_id: choice.is_from_hub_id,
        })
    }

    pub fn special_tokens(&self) -> &Object {
        &self.special_tokens
    }

    pub fn declared_tokens(&self) -> impl Iterator<Item = &Declared> {
        self.listed.values().chain(&self.special)
    }

    pub fn check_stand_in_fits(&self) -> Result<(), ModelError> {
        self.imposed_class.map_or(Ok(()), |class| {
            Err(ModelError::unsupported(format!(
                "the `model_type` in config.json makes Transformers rebuild any tokenizer as {class}, so this \
                 model cannot have the stand-in; add its tokenizer.json"
            )))
        })
    }

    /// Covers `tokenizer.json` too, however its lines end.
    pub fn fingerprint(&self, folder: &Folder) -> Result<String, ModelError> {
        let mut file = Xxh3::new();
        if folder.has(folder::TOKENIZER) {
            folder.text(folder::TOKENIZER)?.trim().split('\r').for_each(|part| file.update(part.as_bytes()));
        }
        Ok(files::fingerprint(json!([self, file.digest()]).to_string().as_bytes()))
    }

    /// Turns the file into the pipeline that Transformers runs, with its tokens in the order added.
    pub(super) fn apply(&self, file: &mut TokenizerFile) -> Result<(), ModelError> {
        if let Some(setting) = self.unfollowed {
            return Err(ModelError::unsupported(format!(
                "tokenizer_config.json sets `{setting}`, which chatparity does not follow; only text \
                 can be rendered"
            )));
        }
        let mut listed = self.listed.clone();
        if self.is_list_partial {
            listed.extend(file.added_tokens.iter().filter_map(|token| Some((token.id?, token.clone()))));
        }
        self.class.rebuild(&self.options, file)?;

        let tokens = &mut file.added_tokens;
        let is_named = |token: &Declared| self.special_tokens.values().any(|named| *named == token.content);
        tokens.extend(
            listed
                .into_values()
                .map(|token| Declared { special: token.special || is_named(&token), ..token }),
        );
        let present: HashSet<String> = tokens.iter().map(|token| token.content.clone()).collect();
        for token in &self.special {
            if !present.contains(&token.content) {
                tokens.push(Declared { special: token.special || is_named(token), ..token.clone() });
            }
        }
        // These classes add the special tokens once more, which resets how they match.
        match self.class {
            Class::Qwen2 => {
                tokens.extend(self.special.iter().map(|token| Declared::plain(&token.content, true)))
            }
            Class::Cohere => {
                let extra = self.special.iter().filter(|token| !is_named(token));
                tokens.extend(extra.map(|token| Declared { special: true, ..token.clone() }));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Special tokens as the configs give them: each a string, an object or null.
struct Names {
    named: IndexMap<String, Value>,
    /// Those named inside `extra_special_tokens`, or by a plain string. Nothing overrides them.
    model_specific: IndexMap<String, Value>,
    extra: Option<Vec<Value>>,
}

impl Names {
    fn read(config: &Object) -> Self {
        let mut names = Self { named: IndexMap::new(), model_specific: IndexMap::new(), extra: None };
        for (key, value) in config.iter().filter(|(key, _)| key.ends_with("_token")) {
            if STANDARD_NAMES.contains(&key.as_str()) || value["__type"] == "AddedToken" {
                names.named.insert(key.clone(), value.clone());
            } else if value.is_string() {
                names.model_specific.insert(key.clone(), value.clone());
            }
        }
        let is_filled = |value: &&Value| ![json!(null), json!([]), json!({})].contains(value);
        names.set_extra(config.get(EXTRA).filter(is_filled).or(config.get(ADDITIONAL)).or(config.get(EXTRA)));
        names
    }

    fn set_extra(&mut self, extra: Option<&Value>) {
        match extra {
            Some(Value::Object(named)) => self.model_specific.extend(named.clone()),
            Some(Value::Array(tokens)) => self.extra.get_or_insert_default().extend(tokens.iter().cloned()),
            _ => {}
        }
    }

    fn merge_special_tokens_map(&mut self, mut map: Object) {
        let additional = map.shift_remove(ADDITIONAL);
        self.set_extra(map.get(EXTRA));
        if self.extra.is_none() {
            self.set_extra(additional.as_ref());
        }
        for (key, mut token) in map.into_iter().filter(|(key, _)| key.ends_with("_token")) {
            if let Some(token) = token.as_object_mut() {
                token.insert("special".into(), true.into());
            }
            self.named.insert(key, token);
        }
    }

    /// Transformers' `special_tokens_map`, and all the special tokens in the order that it adds them.
    fn resolve(mut self) -> Result<(Object, Vec<Declared>), String> {
        let declare = |name: &str, token: &Value| match token {
            Value::String(content) => Ok(Declared::plain(content, true)),
            _ => Declared::deserialize(token)
                .map_err(|_| format!("`{name}` has {token}, which is not a token")),
        };
        self.named.extend(self.model_specific);
        self.named.retain(|_, token| !token.is_null());
        self.named
            .sort_by_cached_key(|name, _| STANDARD_NAMES.iter().take_while(|known| *known != name).count());

        let (mut map, mut all) = (Object::new(), Vec::new());
        for (name, token) in self.named {
            let token = declare(&name, &token)?;
            map.insert(name, token.content.clone().into());
            all.push(token);
        }
        for token in self.extra.unwrap_or_default() {
            all.push(declare(EXTRA, &token)?);
        }
        Ok((map, all))
    }
}

fn read_added_tokens_json(folder: &Folder, names: &Names) -> Result<BTreeMap<u32, Declared>, ModelError> {
    let standard = STANDARD_NAMES.iter().filter_map(|&name| names.named.get(name));
    let special: Vec<&Value> = standard.chain(names.extra.iter().flatten()).collect();
    let entry = |(content, id): (String, Value)| {
        let id = u32::deserialize(id).map_err(|cause| folder.broken(folder::ADDED_TOKENS, cause))?;
        let is_special = special.iter().any(|&token| *token == content || token["content"] == content);
        Ok((id, Declared { normalized: Some(!is_special), ..Declared::plain(&content, is_special) }))
    };
    folder.json(folder::ADDED_TOKENS)?.unwrap_or_default().into_iter().map(entry).collect()
}

/// Transformers heeds `fix_mistral_regex` only for Mistral models saved before its version 5.
fn is_old_mistral(model_config: &Object) -> bool {
    let text = |key: &str| model_config.get(key).and_then(Value::as_str);
    let major =
        text("transformers_version").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    let types = ["mistral", "mistral3", "voxtral", "ministral", "pixtral"];
    !model_config.is_empty()
        && major.is_none_or(|major| major < 5)
        && text("model_type").is_none_or(|name| types.contains(&name))
}

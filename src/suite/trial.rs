//! From a case to its variants, one for each setting of the toggles, and from those to trials.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use jiff::civil::{DateTime, datetime};
use serde_json::Value;

use super::case::{Case, Toggles};
use super::{Place, Problem, Topic};
use crate::chat::{Escape, Request};
use crate::engine::{Query, Want};
use crate::files;
use crate::render::Renderer;
use crate::render::content_format::ContentFormats;

/// What templates take for the time, unless a case says otherwise.
pub(crate) const PINNED_CLOCK: DateTime = datetime(2026, 3, 4, 5, 6, 7, 0);
const MOST_VARIANTS: usize = 4096;

/// A case under one setting of its toggles.
#[derive(Debug)]
pub(crate) struct Variant {
    /// Such as `parallel-calls[prompt,no-think]`.
    pub name: String,
    pub place: Place,
    pub query: Query,
    /// Changes whenever the reference's answer may.
    pub fingerprint: String,
    pub stable_prefix: Option<bool>,
    /// Patterns of model names. `None` is every model that takes the standard cases.
    pub(super) models: Option<Arc<[String]>>,
}

/// A variant on one model.
#[derive(Debug)]
pub(crate) struct Trial<'a> {
    /// Such as `smollm3/tools/parallel-calls[prompt,no-think]`.
    pub id: String,
    pub topic: &'a Topic,
    pub variant: &'a Variant,
}

impl Variant {
    /// What any engine is asked. Content is converted here, so that the references get the same
    /// messages as the engine under test.
    pub fn query_for(&self, subject: &Renderer) -> Cow<'_, Query> {
        let mut query = Cow::Borrowed(&self.query);
        if !subject.model().has_tokenizer() {
            query.to_mut().want = vec![Want::Text];
        }
        if self.query.request.content_format.is_some()
            && let Ok(messages) = ContentFormats::default().convert(subject, &self.query.request)
        {
            let request = &mut query.to_mut().request;
            (request.messages, request.content_format) = (messages.into_owned(), None);
        }
        query
    }
}

pub(super) fn expand(mut case: Case, file_toggles: &Toggles, place: &Place) -> Result<Vec<Variant>, Problem> {
    let toggles = match case.toggles.take() {
        Some(own) => match own.keys().find(|key| case.sets(key)) {
            Some(key) => return Err(place.problem(format!("`{key}` is both set and toggled; remove one"))),
            None => own,
        },
        // What the case sets for itself wins over the file's toggles.
        None => file_toggles.clone().into_iter().filter(|(key, _)| !case.sets(key)).collect(),
    };
    let models: Option<Arc<[String]>> = case.models.take().map(Into::into);
    let mut settings = vec![(case, Vec::new())];
    for (key, values) in &toggles {
        let fault = |cause: String| place.problem(format!("the toggle `{key}` {cause}"));
        check_toggle(key, values, settings.len()).map_err(fault)?;
        let mut crossed = Vec::new();
        for (case, tags) in &settings {
            for value in values {
                let (mut case, mut tags) = (case.clone(), tags.clone());
                if value != "unset" {
                    case.set(key, value).map_err(|error| fault(format!("has a bad value: {error}")))?;
                    tags.extend(tag(key, value));
                }
                crossed.push((case, tags));
            }
        }
        settings = crossed;
    }
    let variants = settings.into_iter().map(|(case, tags)| {
        let mut name = case.name.clone().unwrap_or_default();
        if !tags.is_empty() {
            name = format!("{name}[{}]", tags.join(","));
        }
        let stable_prefix = case.stable_prefix;
        let query = case.into_query(place.file.parent().unwrap_or(Path::new(".")));
        let fingerprint = fingerprint(&query);
        Variant { name, place: place.clone(), query, fingerprint, stable_prefix, models: models.clone() }
    });
    Ok(variants.collect())
}

fn check_toggle(key: &str, values: &[Value], variants_so_far: usize) -> Result<(), String> {
    // Any other key is a template's own kwarg, so a slip here would silently toggle nothing.
    let near_miss = ["add_generation_prompt", "enable_thinking"]
        .into_iter()
        .find(|meant| *meant != key && strsim::damerau_levenshtein(&key.to_lowercase(), meant) <= 2);
    if let Some(meant) = near_miss {
        return Err(format!("looks misspelt; did you mean `{meant}`?"));
    }
    if values.is_empty() {
        return Err("has no values, so the case would never run".into());
    }
    if values.len() * variants_so_far > MOST_VARIANTS {
        return Err(format!("takes the case past {MOST_VARIANTS} combinations"));
    }
    let tags: Vec<_> = values.iter().map(|value| tag(key, value).filter(|_| value != "unset")).collect();
    if let Some(repeat) = (0..tags.len()).find(|index| tags[..*index].contains(&tags[*index])) {
        return Err(format!("repeats the value {}", values[repeat]));
    }
    // YAML 1.1 read these as booleans. As strings they would all be true to a template.
    let is_old_boolean = |value: &&Value| {
        value.as_str().is_some_and(|word| ["on", "off", "yes", "no"].contains(&word.to_lowercase().as_str()))
    };
    match values.iter().find(is_old_boolean) {
        Some(word) if key == "enable_thinking" => Err(format!("has the text {word}; write true or false")),
        _ => Ok(()),
    }
}

/// How a setting reads in a trial's id.
fn tag(key: &str, value: &Value) -> Option<String> {
    match (key, value) {
        ("add_generation_prompt", Value::Bool(on)) => on.then(|| "prompt".into()),
        ("enable_thinking", Value::Bool(on)) => Some(if *on { "think" } else { "no-think" }.into()),
        (_, Value::String(word)) if super::topic::is_plain_name(word) && word.parse::<Value>().is_err() => {
            Some(format!("{key}={word}"))
        }
        _ => Some(format!("{key}={value}")),
    }
}

impl Case {
    fn sets(&self, key: &str) -> bool {
        match key {
            "add_generation_prompt" => self.add_generation_prompt.is_some(),
            "labels" => self.labels.is_some(),
            kwarg => self.chat_template_kwargs.contains_key(kwarg),
        }
    }

    fn set(&mut self, key: &str, value: &Value) -> serde_json::Result<()> {
        match key {
            "add_generation_prompt" => {
                self.add_generation_prompt = Some(serde_json::from_value(value.clone())?)
            }
            "labels" => self.labels = Some(serde_json::from_value(value.clone())?),
            kwarg => drop(self.chat_template_kwargs.insert(kwarg.into(), value.clone())),
        }
        Ok(())
    }

    fn into_query(self, cases_folder: &Path) -> Query {
        let request = Request {
            messages: self.messages.unwrap_or_default(),
            tools: self.tools,
            documents: self.documents,
            add_generation_prompt: self.add_generation_prompt.unwrap_or_default(),
            continue_final_message: self.continue_final_message.unwrap_or_default(),
            chat_template_kwargs: self.chat_template_kwargs,
            chat_template: self.chat_template,
            now: Some(self.now.unwrap_or(PINNED_CLOCK)),
            content_format: self.content_format,
        };
        let mut query = Query::new(request, &[Want::Text]);
        (query.labels, query.rejected, query.escape) = (self.labels, self.rejected, self.escape);
        if self.features {
            query.media_root = std::path::absolute(cases_folder.join(".")).ok();
        }
        if !self.text_only {
            query.want = everything_comparable(&query, self.features);
        }
        query
    }
}

impl Query {
    /// Whether the text ends with a finished assistant turn that has a prompt.
    pub fn ends_in_answer(&self) -> bool {
        let request = &self.request;
        matches!(&request.messages[..], [_, .., last] if last["role"] == "assistant")
            && !request.add_generation_prompt
            && request.continue_final_message.is_off()
    }
}

/// All that the references can say of this query.
fn everything_comparable(query: &Query, features: bool) -> Vec<Want> {
    if query.labels.is_some() {
        return vec![Want::InputIds, Want::Labels];
    }
    let request = &query.request;
    // Transformers gives no mask for a message that is left open, or for escaped input.
    let is_plain =
        request.continue_final_message.is_off() && query.escape.is_none_or(|escape| escape == Escape::Off);
    let wanted = [
        (Want::Text, true),
        (Want::InputIds, true),
        (Want::AssistantMasks, is_plain),
        (Want::Prompt, is_plain && query.ends_in_answer() && !features),
        (Want::Features, features),
    ];
    wanted.into_iter().filter_map(|(field, is_wanted)| is_wanted.then_some(field)).collect()
}

/// Covers the query and the media files that it names, but not where the project lies.
fn fingerprint(query: &Query) -> String {
    let portable = Query { media_root: None, ..query.clone() };
    let mut input = serde_json::to_vec(&portable).unwrap_or_default();
    if let Some(root) = &query.media_root {
        let parts =
            query.request.messages.iter().filter_map(|message| message["content"].as_array()).flatten();
        let names = parts.filter_map(Value::as_object).flat_map(|part| part.values());
        for name in names.filter_map(|name| name.as_str().or(name["url"].as_str())) {
            let path = root.join(name);
            if path.is_file() {
                input.extend(std::fs::read(path).unwrap_or_default());
            }
        }
    }
    files::fingerprint(&input)
}

//! Everything that is learnt about a model before the rules run.

use super::framing::Framing;
use super::subject::Subject;
use super::support::Support;
use crate::jinja::Dialect;
use crate::render::content_format::ContentFormats;
use crate::render::{Error, Renderer};

pub(super) struct Bench {
    pub subject: Subject,
    pub support: Support,
    pub framing: Framing,
    pub formats: ContentFormats,
    /// The same model on MiniJinja as Rust servers wire it.
    pub stock: Renderer,
    /// The tokens at which generation stops.
    pub stop_tokens: Vec<u32>,
}

impl Bench {
    pub fn new(subject: Subject) -> Result<Self, Error> {
        let support = Support::learn(&subject);
        Ok(Self {
            framing: Framing::learn(&subject, &support).unwrap_or_default(),
            stock: Renderer::with_dialect(subject.model().clone(), Dialect::Stock),
            stop_tokens: stop_tokens(&subject)?,
            formats: ContentFormats::default(),
            support,
            subject,
        })
    }
}

/// Servers stop at the tokenizer's end-of-sequence token and at the ids of the generation
/// config, which Transformers takes from the model's config when there is none.
fn stop_tokens(subject: &Subject) -> Result<Vec<u32>, Error> {
    let Ok(tokenizer) = subject.tokenizer() else { return Ok(Vec::new()) };
    let config = match subject.model().config("generation_config.json")? {
        Some(config) => Some(config),
        None => subject.model().config("config.json")?,
    };
    let listed = match config.and_then(|mut config| config.remove("eos_token_id")) {
        Some(serde_json::Value::Array(ids)) => ids,
        id => Vec::from_iter(id),
    };
    let mut ids: Vec<u32> = listed.iter().filter_map(|id| id.as_u64()?.try_into().ok()).collect();
    if let Some(eos) = subject.special_token("eos_token") {
        ids.extend(tokenizer.encode(eos)?.pop());
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(ids)
}

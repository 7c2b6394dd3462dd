//! The families of processors. To add one, write its file and list it in [`CLASSES`].

mod gemma3;
mod idefics3;
mod qwen2_audio;
mod qwen2_vl;

use std::fmt::{self, Debug};
use std::sync::Arc;

use super::block::MediaKind;
use super::error::{MediaError, Result};
use super::features::Features;
use super::sampling::Sampling;
use super::settings::{Config, Settings};
use super::source::Source;
use crate::model::Model;

/// Twice the longest context of these models. It bounds an item's memory too.
const MAX_ITEM_TOKENS: usize = 262_144;

/// How one family of models takes media.
pub(super) trait Family: Debug + Send + Sync {
    /// `None` for a kind of media that the family does not take.
    fn tokens(&self, kind: MediaKind) -> Option<&Tokens>;

    /// Lays out one file of a kind that has tokens, reading as little of it as it can.
    fn plan(&self, kind: MediaKind, source: &Source, sampling: Sampling) -> Result<Plan>;
}

/// The tokens that stand for one kind of media.
#[derive(Debug)]
pub(super) struct Tokens {
    /// The template writes one for each block.
    pub placeholder: String,
    /// The model puts one feature in the place of each.
    pub feature: String,
    /// Whether `mm_token_type_ids` marks the tags around the feature tokens too.
    pub marks_whole_expansion: bool,
}

impl Tokens {
    /// For a placeholder that is repeated once for each feature.
    fn repeated(token: String) -> Self {
        Self { placeholder: token.clone(), feature: token, marks_whole_expansion: false }
    }

    fn features(&self, count: usize) -> Result<String> {
        Ok(self.feature.repeat(within_limit(count)?))
    }
}

fn within_limit(tokens: usize) -> Result<usize> {
    if tokens > MAX_ITEM_TOKENS {
        return Err(MediaError::Input(format!(
            "it would take {tokens} tokens, and the limit is {MAX_ITEM_TOKENS}; \
             lower the processor's size, or sample a video's frames with `fps`"
        )));
    }
    Ok(tokens)
}

type Extractor = dyn Fn(&Source) -> Result<Features> + Send + Sync;

/// What one file becomes.
pub(super) struct Plan {
    /// The text that takes the placeholder's place.
    pub expansion: String,
    pub feature_tokens: usize,
    pub cut_short: bool,
    extract: Box<Extractor>,
}

impl Plan {
    fn new(
        expansion: String,
        feature_tokens: usize,
        extract: impl Fn(&Source) -> Result<Features> + Send + Sync + 'static,
    ) -> Self {
        Self { expansion, feature_tokens, cut_short: false, extract: Box::new(extract) }
    }

    pub fn features(&self, source: &Source) -> Result<Features> {
        (self.extract)(source)
    }
}

impl Debug for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Plan").field("feature_tokens", &self.feature_tokens).finish_non_exhaustive()
    }
}

type Loader = fn(&Config) -> Result<Arc<dyn Family>>;

/// Transformers' processor classes, each with the `model_type` that implies it.
const CLASSES: [(&str, &str, Loader); 6] = [
    ("Gemma3Processor", "gemma3", gemma3::load),
    ("Idefics3Processor", "idefics3", idefics3::load),
    ("SmolVLMProcessor", "smolvlm", idefics3::load_smolvlm),
    ("Qwen2AudioProcessor", "qwen2_audio", qwen2_audio::load),
    ("Qwen2VLProcessor", "qwen2_vl", qwen2_vl::load),
    ("Qwen2_5_VLProcessor", "qwen2_5_vl", qwen2_vl::load_timed),
];

/// The class that `AutoProcessor` would choose, and its family.
pub(super) fn choose(model: &Model, config: &Config) -> Result<(&'static str, Arc<dyn Family>)> {
    let named = named_class(model, config)?;
    let implied = match named {
        Some(_) => None,
        None => Settings::read(model, "config.json")?.get::<String>("model_type")?,
    };
    let found = CLASSES.iter().find(|(class, model_type, _)| {
        named.as_deref() == Some(class) || implied.as_deref() == Some(model_type)
    });
    let Some((class, _, load)) = found else {
        let known = CLASSES.map(|(class, ..)| class).join(", ");
        let unknown =
            |name| MediaError::Unsupported(format!("{name} is not supported; media work with {known}"));
        return Err(match (named, implied) {
            (Some(class), _) => unknown(format!("the media processor {class}")),
            (None, Some(model_type)) if !config.is_empty() => {
                unknown(format!("the processor of model type `{model_type}`"))
            }
            _ => MediaError::Dropped(format!(
                "the model has no media processor that we know; media work with {known}"
            )),
        });
    };
    let overrides = ["text_kwargs", "images_kwargs", "videos_kwargs", "audio_kwargs"];
    if let Some(key) = overrides.into_iter().find(|key| config.processor.has(key)) {
        return Err(config.processor.refuse(key));
    }
    Ok((class, load(config)?))
}

fn named_class(model: &Model, config: &Config) -> Result<Option<String>> {
    const KEY: &str = "processor_class";
    for settings in [&config.processor, &config.image, &config.video] {
        if let Some(class) = settings.get(KEY)? {
            return Ok(Some(class));
        }
    }
    match Settings::read(model, "tokenizer_config.json")?.get(KEY)? {
        None => Settings::read(model, "config.json")?.get(KEY),
        class => Ok(class),
    }
}

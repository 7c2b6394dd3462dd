//! A processor's settings, gathered from the files where Transformers looks for them.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{MediaError, Result};
use crate::model::Model;

const PROCESSOR_FILE: &str = "processor_config.json";
const PREPROCESSOR_FILE: &str = "preprocessor_config.json";
const VIDEO_FILE: &str = "video_preprocessor_config.json";

/// The settings of a processor and of its parts.
#[derive(Debug)]
pub(super) struct Config {
    pub processor: Settings,
    pub image: Settings,
    pub video: Settings,
    pub audio: Settings,
    /// The tokenizer's named tokens, which override a family's own.
    pub tokens: Settings,
}

impl Config {
    /// Newer models nest each part in the processor's file; older ones have a file for it.
    pub fn of(model: &Model) -> Result<Self> {
        let processor = Settings::read(model, PROCESSOR_FILE)?;
        let preprocessor = Settings::read(model, PREPROCESSOR_FILE)?;
        let video = Settings::read(model, VIDEO_FILE)?;
        let nested = |key: &str| {
            let values = processor.values.get(key)?.as_object()?.clone();
            Some(Settings { place: format!("`{key}` in {PROCESSOR_FILE}"), values })
        };
        Ok(Self {
            image: nested("image_processor").unwrap_or_else(|| preprocessor.clone()),
            video: nested("video_processor")
                .unwrap_or_else(|| if video.values.is_empty() { preprocessor.clone() } else { video }),
            audio: nested("feature_extractor").or_else(|| nested("audio_processor")).unwrap_or(preprocessor),
            tokens: Settings::new("tokenizer_config.json", model.special_tokens().clone()),
            processor,
        })
    }

    fn parts(&self) -> [&Settings; 4] {
        [&self.processor, &self.image, &self.video, &self.audio]
    }

    /// Whether the model is for text alone.
    pub fn is_empty(&self) -> bool {
        self.parts().iter().all(|part| part.values.is_empty())
    }

    /// Changes whenever a setting that shapes the tensors does.
    pub fn fingerprint(&self) -> String {
        Value::from_iter(self.parts().map(|part| part.values.clone())).to_string()
    }
}

/// One JSON object of settings, in which null means unset.
#[derive(Clone, Debug)]
pub(super) struct Settings {
    place: String,
    values: Map<String, Value>,
}

impl Settings {
    pub fn new(place: &str, values: Map<String, Value>) -> Self {
        Self { place: place.into(), values }
    }

    pub fn read(model: &Model, file: &str) -> Result<Self> {
        Ok(Self::new(file, model.config(file)?.unwrap_or_default()))
    }

    /// The value at a key such as `patch_size` or `size.height`.
    fn value(&self, key: &str) -> Option<&Value> {
        let value = match key.split_once('.') {
            Some((outer, inner)) => self.values.get(outer)?.get(inner),
            None => self.values.get(key),
        };
        value.filter(|value| !value.is_null())
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.value(key).map(|value| T::deserialize(value).map_err(|_| self.refuse(key))).transpose()
    }

    pub fn or<T: DeserializeOwned>(&self, key: &str, default: T) -> Result<T> {
        Ok(self.get(key)?.unwrap_or(default))
    }

    /// A whole number from 1 to `most`. Inside an object that is given, it has no default.
    pub fn count(&self, key: &str, default: usize, most: usize) -> Result<usize> {
        match (self.get(key)?, key.split_once('.')) {
            (Some(count), _) if (1..=most).contains(&count) => Ok(count),
            (Some(_), _) => Err(self.refuse(key)),
            (None, Some((outer, _))) if self.has(outer) => Err(self.refuse(outer)),
            (None, _) => Ok(default),
        }
    }

    /// Refuses any value but the one that we implement.
    pub fn only<T: DeserializeOwned + PartialEq>(&self, key: &str, implemented: T) -> Result<()> {
        match self.get::<T>(key)? {
            Some(value) if value != implemented => Err(self.refuse(key)),
            _ => Ok(()),
        }
    }

    /// Refuses settings that are absent, or that are for another class than `classes`.
    pub fn of_class(&self, key: &str, classes: &[impl AsRef<str>]) -> Result<()> {
        if self.values.is_empty() {
            return Err(MediaError::Unsupported(format!("the model has no {}", self.place)));
        }
        match self.get::<String>(key)? {
            Some(class) if !classes.iter().any(|known| known.as_ref() == class.trim_end_matches("Fast")) => {
                Err(self.refuse(key))
            }
            _ => Ok(()),
        }
    }

    pub fn refuse(&self, key: &str) -> MediaError {
        let value: &dyn Display = self.value(key).map_or(&"unset", |value| value);
        MediaError::Unsupported(format!(
            "the processor setting `{key}` = {value} ({}) is not supported",
            self.place
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(values: Value) -> Settings {
        Settings::new("a.json", values.as_object().unwrap().clone())
    }

    #[test]
    fn null_means_the_default() {
        let unset = settings(json!({"size": null, "do_resize": null}));
        assert_eq!(unset.count("size.height", 224, 4096).unwrap(), 224);
        unset.only("do_resize", true).unwrap();
    }

    #[test]
    fn refuses_by_name() {
        let odd = settings(json!({"size": {"shortest_edge": 3}, "patch_size": 0, "do_resize": false}));
        let refusal = |result: Result<usize>| result.unwrap_err().to_string();
        assert!(refusal(odd.count("size.height", 224, 4096)).contains(r#"`size` = {"shortest_edge":3}"#));
        assert!(refusal(odd.count("patch_size", 14, 64)).contains("`patch_size` = 0 (a.json)"));
        assert!(odd.only("do_resize", true).is_err());
    }
}

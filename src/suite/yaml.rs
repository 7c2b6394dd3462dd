//! YAML as people type it, read so that every fault has a line.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};
use serde_saphyr::{Options, RenderOptions, SnippetMode, Spanned, UserMessageFormatter};

use super::problem::suggestion;
use super::{Place, Problem, Problems};

/// The version of the case and model list formats.
pub(super) const VERSION: u32 = 1;

pub(crate) fn parse<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T, Problem> {
    let value = serde_saphyr::from_str_with_options(text, options()).map_err(|error| {
        let mut style = RenderOptions::new(&UserMessageFormatter);
        style.snippets = SnippetMode::Off;
        let line = error.location().map_or(1, |location| location.line() as usize);
        Place::new(file, line).problem(error.render_with_options(style))
    })?;
    match line_of_huge_integer(text) {
        Some(line) => Err(Place::new(file, line)
            .problem("YAML holds integers of at most 128 bits; use JSON, or quote it if it is text")),
        None => Ok(value),
    }
}

/// The YAML library would silently round such an integer to a float.
fn line_of_huge_integer(text: &str) -> Option<usize> {
    const DIGITS_IN_128_BITS: usize = 39;
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() >= DIGITS_IN_128_BITS)?;
    Parser::new_from_str(text).map_while(Result::ok).find_map(|(event, span)| {
        let Event::Scalar { value: scalar, style: ScalarStyle::Plain { .. }, .. } = event else {
            return None;
        };
        let digits = scalar.trim_start_matches(['-', '+']);
        let is_integer =
            digits.len() >= DIGITS_IN_128_BITS && digits.bytes().all(|byte| byte.is_ascii_digit());
        (is_integer && scalar.parse::<i128>().is_err() && scalar.parse::<u128>().is_err())
            .then(|| span.start.line())
    })
}

fn options() -> Options {
    let mut options = Options::default();
    // What a person types as text stays text: `no`, `y`, `007` and `1_000`.
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    options.allow_numeric_underscores = false;
    options.reject_unsupported_tags = true;
    if let Some(budget) = &mut options.budget {
        // One anchored tool list may well serve every case in a file.
        budget.enforce_alias_anchor_ratio = false;
    }
    options
}

/// A mapping whose keys know their lines.
pub(super) struct Mapping<V = Value>(pub Vec<(Spanned<String>, V)>);

pub(super) fn place_of<T>(file: &Path, node: &Spanned<T>) -> Place {
    Place::new(file, node.referenced.line() as usize)
}

impl Mapping {
    /// Reads the mapping as a `T`, whose fields must all be optional. Each key is tried alone, so
    /// that one fault does not hide the next; a faulty key is reported and left out.
    pub fn read<T: DeserializeOwned + JsonSchema + Default>(self, file: &Path, problems: &mut Problems) -> T {
        let mut sound = Map::new();
        for (key, value) in self.0 {
            let alone = Value::Object(Map::from_iter([(key.value.clone(), value)]));
            match (T::deserialize(&alone), alone) {
                (Ok(_), Value::Object(entry)) => sound.extend(entry),
                (outcome, _) => {
                    problems.add(&place_of(file, &key), complaint::<T>(&key.value, outcome.err()))
                }
            }
        }
        serde_json::from_value(sound.into()).unwrap_or_default()
    }
}

fn complaint<T: JsonSchema>(key: &str, error: Option<serde_json::Error>) -> String {
    let schema = schemars::schema_for!(T);
    let properties = schema.get("properties").and_then(Value::as_object);
    let known: Vec<&str> = properties.into_iter().flat_map(Map::keys).map(String::as_str).collect();
    match error {
        Some(error) if known.contains(&key) => format!("`{key}`: {error}"),
        _ => {
            let hint = suggestion(key, known.iter().copied());
            format!(
                "unknown key `{key}`{}",
                hint.unwrap_or_else(|| format!("; the keys are {}", known.join(", ")))
            )
        }
    }
}

/// A file with no `version` is taken for the first.
pub(super) fn check_version(version: Option<u32>, file: &Path, problems: &mut Problems) {
    if let Some(version) = version.filter(|version| *version != VERSION) {
        let message =
            format!("this file has format version {version}, and this chatparity reads version {VERSION}");
        problems.add(&Place::new(file, 1), message);
    }
}

impl<V> Default for Mapping<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Mapping<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<V>(PhantomData<V>);

        impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
            type Value = Mapping<V>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a mapping")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Mapping)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

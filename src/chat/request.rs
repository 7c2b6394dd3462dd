//! The arguments of `apply_chat_template`.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A conversation and how to render it. The fields mean what they mean in Transformers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// The messages, as free-form as templates take them.
    pub messages: Vec<Value>,
    /// JSON schemas of the tools. Templates can tell `None` from an empty list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Value>>,
    /// Documents for retrieval-augmented templates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub documents: Option<Vec<Value>>,
    /// Ends the text with the opening of an assistant turn.
    #[serde(default)]
    pub add_generation_prompt: bool,
    /// Leaves the last message open, for the model to go on with.
    #[serde(default, skip_serializing_if = "Continuation::is_off")]
    pub continue_final_message: Continuation,
    /// More variables for the template, such as `enable_thinking`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub chat_template_kwargs: Map<String, Value>,
    /// Source that overrides the model's template, or the name of one of its templates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chat_template: Option<String>,
    /// What `strftime_now` takes for the local time. `None` reads the clock.
    #[serde(
        default,
        deserialize_with = "super::clock::deserialize",
        skip_serializing_if = "Option::is_none"
    )]
    pub now: Option<DateTime>,
    /// Converts each message's content first. `None` passes it as given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_format: Option<ContentFormat>,
}

impl Request {
    /// A request for these messages, with everything else left unset.
    pub fn new(messages: impl IntoIterator<Item = Value>) -> Self {
        Self { messages: messages.into_iter().collect(), ..Self::default() }
    }
}

/// The value of `continue_final_message`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "harness", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "true, false or the name of a message field")]
pub enum Continuation {
    /// Whether to continue the last message's `content`.
    Content(bool),
    /// Continues another field, such as `reasoning_content`.
    Field(String),
}

impl Continuation {
    /// The field of the last message that is left open.
    pub(crate) fn field(&self) -> Option<&str> {
        match self {
            Self::Content(on) => on.then_some("content"),
            Self::Field(name) => (!name.is_empty()).then_some(name),
        }
    }

    pub(crate) fn is_off(&self) -> bool {
        self.field().is_none()
    }
}

impl Default for Continuation {
    fn default() -> Self {
        Self::Content(false)
    }
}

/// The shape in which a message's `content` reaches the template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "harness", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ContentFormat {
    /// Whichever the template takes.
    Auto,
    /// One string.
    String,
    /// A list of typed parts.
    Openai,
}

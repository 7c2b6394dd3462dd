//! The case file format. The comments here become the descriptions in `cases/schema.json`.

use indexmap::IndexMap;
use jiff::civil::DateTime;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::chat::{Continuation, Escape, LabelPolicy};

/// The values to try for `add_generation_prompt`, `labels` or any template kwarg. Every
/// combination is a trial. The value `unset` leaves the setting out.
pub(super) type Toggles = IndexMap<String, Vec<Value>>;

/// The conversations of one topic.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "chatparity cases", extend("required" = ["cases"]))]
pub(super) struct CaseFile {
    /// The version of this format: 1.
    pub version: Option<u32>,
    /// Names from `models.yaml`, where `*` matches anything. Without it, cases run on every model.
    pub models: Option<Vec<String>>,
    /// The toggles of each case that has none of its own.
    pub toggles: Toggles,
    /// Ignored: a place to define YAML anchors.
    pub anchors: Value,
    /// The conversations.
    #[schemars(with = "Vec<Case>")]
    pub cases: Vec<Value>,
}

/// One conversation.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["name", "messages"]))]
pub(super) struct Case {
    /// Unique in its file: letters, digits, `-`, `_` and `.`.
    pub name: Option<String>,
    /// What the case is for.
    pub about: Option<String>,
    /// Replaces the file's `models`.
    pub models: Option<Vec<String>>,
    /// The values to try for `add_generation_prompt`, `labels` or any template kwarg. Every
    /// combination is a trial, and `unset` leaves the setting out. Replaces the file's `toggles`.
    pub toggles: Option<Toggles>,
    /// The messages, as `apply_chat_template` takes them.
    pub messages: Option<Vec<Value>>,
    /// JSON schemas of the tools.
    pub tools: Option<Vec<Value>>,
    /// Documents for retrieval-augmented templates.
    pub documents: Option<Vec<Value>>,
    /// Ends the text with the opening of an assistant turn.
    pub add_generation_prompt: Option<bool>,
    /// Leaves the last message, or the named field of it, open.
    pub continue_final_message: Option<Continuation>,
    /// More variables for the template.
    pub chat_template_kwargs: Map<String, Value>,
    /// Source that replaces the model's template, or the name of one of its templates.
    pub chat_template: Option<String>,
    /// Converts each message's content before any engine sees it.
    pub content_format: Option<crate::chat::ContentFormat>,
    /// The time that templates see, such as `2026-03-04T05:06:07`, which is the default.
    #[serde(deserialize_with = "crate::chat::clock::deserialize")]
    #[schemars(with = "Option<String>")]
    pub now: Option<DateTime>,
    /// Fails if the template rewrites history, or the last turn's prompt is not a prefix.
    pub stable_prefix: Option<bool>,
    /// Compares the text alone, without ids and masks.
    pub text_only: bool,
    /// Compares training labels under this policy with TRL's.
    pub labels: Option<LabelPolicy>,
    /// Makes a preference pair: this message takes the place of the last on the rejected side.
    pub rejected: Option<Value>,
    /// Encodes these tokens in the data as ordinary text.
    pub escape: Option<Escape>,
    /// Runs the model's processor on the media, whose paths start from the `cases` folder.
    pub features: bool,
}

/// The JSON Schema that editors use.
pub(super) fn schema() -> String {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<CaseFile>().as_value())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_schema_is_current() {
        crate::files::assert_generated("cases/schema.json", &super::schema());
    }
}

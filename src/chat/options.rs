//! How a conversation becomes a training row.

use serde::{Deserialize, Serialize};

/// Which tokens are trained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "harness", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum LabelPolicy {
    /// One row for each assistant turn, whose prompt must be a prefix of it.
    #[default]
    PerTurn,
    /// One row for the conversation, with every assistant turn trained.
    Assistant,
    /// The last turn, cut where TRL cuts a prompt from its completion.
    Completion,
}

/// Which tokens in the data are encoded as ordinary text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "harness", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Escape {
    /// Special tokens.
    #[default]
    Special,
    /// Special tokens, and the other added tokens that the template writes.
    Control,
    /// None, as in Transformers. For trusted data.
    Off,
}

//! What an engine is asked.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::chat::{Escape, LabelPolicy, Request};

/// One line of the engine protocol, less its `id` and `model`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Query {
    #[serde(flatten)]
    pub request: Request,
    pub want: Vec<Want>,
    /// The policy behind [`Want::Labels`]. `per-turn` labels the last turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<LabelPolicy>,
    /// Makes a preference pair: this message takes the place of the last one on the rejected side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<Value>,
    /// `None` follows Transformers, which escapes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escape: Option<Escape>,
    /// The folder that relative media paths start from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_root: Option<std::path::PathBuf>,
}

impl Query {
    pub fn new(request: Request, want: &[Want]) -> Self {
        Self { request, want: want.into(), ..Self::default() }
    }

    /// The plainest query there is, for finding out whether an engine works at all.
    pub fn greeting() -> Self {
        let mut request = Request::new([serde_json::json!({"role": "user", "content": "Hello"})]);
        request.add_generation_prompt = true;
        Self::new(request, &[Want::Text])
    }

    pub fn wants(&self, field: Want) -> bool {
        self.want.contains(&field)
    }

    /// Why a renderer that only makes prompts has no answer to this query, if it has none.
    pub fn beyond_serving(&self) -> Option<&'static str> {
        if self.wants(Want::Labels) || self.rejected.is_some() {
            Some("the engine makes no training labels")
        } else if self.wants(Want::Features) {
            Some("the engine returns no media features")
        } else if self.escape.is_some_and(|escape| escape != Escape::Off) {
            Some("the engine does not escape special tokens")
        } else {
            None
        }
    }
}

/// A field of an [`Answer`](super::Answer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Want {
    Text,
    InputIds,
    AssistantMasks,
    Prompt,
    /// With `token_type_ids` for a pair.
    Labels,
    /// With `mm_token_type_ids`. The ids and masks are then those after media expansion.
    Features,
}

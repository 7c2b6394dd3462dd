//! One golden: a reference's response, as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::compact::{Ids, Ranges};
use crate::engine::{Answer, Failure, FailureKind, PromptPrefix, Response, TensorDigest};
use crate::render::IGNORE_INDEX;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Golden {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
    /// Lines that keep their terminators.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_ids: Option<Ids>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assistant_masks: Option<Ranges>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<PromptPrefix>,
    /// The tokens whose label is their id. The others' is -100.
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<Ranges>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token_type_ids: Option<Ranges>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mm_token_type_ids: Option<Ranges>,
    #[serde(skip_serializing_if = "Option::is_none")]
    features: Option<BTreeMap<String, TensorDigest>>,
}

impl Golden {
    /// Stands for each id of a stand-in tokenizer that nobody could reproduce.
    pub const UNKNOWN_ID: u32 = u32::MAX;

    /// Keeps a reference's response, or says why it is no verdict on the trial.
    pub fn new(response: Response, hash_ids: bool) -> Result<Self, String> {
        let answer = match response {
            Response::Answer(answer) => *answer,
            Response::Unsupported(why) => return Err(why),
            Response::Error(Failure { kind: FailureKind::Engine | FailureKind::Model, message }) => {
                return Err(message);
            }
            Response::Error(failure) => return Ok(Self { error: Some(failure), ..Self::default() }),
        };
        let trained =
            answer.labels.as_ref().map(|labels| labels.iter().map(|label| u8::from(*label != IGNORE_INDEX)));
        let ids = answer.input_ids.clone();
        let golden = Self {
            error: None,
            text: answer.text.as_ref().map(|text| text.split_inclusive('\n').map(Into::into).collect()),
            input_ids: ids.clone().map(|ids| if hash_ids { Ids::hashed(&ids) } else { Ids::Listed(ids) }),
            assistant_masks: answer.assistant_masks.as_deref().map(Ranges::of),
            prompt: answer.prompt,
            labels: trained.map(|trained| Ranges::of(&trained.collect::<Vec<_>>())),
            token_type_ids: answer.token_type_ids.as_deref().map(Ranges::of),
            mm_token_type_ids: answer.mm_token_type_ids.as_deref().map(Ranges::of),
            features: answer.features.clone(),
        };
        if golden.response(ids.as_deref(), |_| None) != Response::Answer(answer.into()) {
            return Err("its labels or masks do not fit its token ids".into());
        }
        Ok(golden)
    }

    /// The response again. Hashed ids are recovered from whichever has the same hash: `guess`,
    /// or what `encode` makes of the text.
    pub fn response(&self, guess: Option<&[u32]>, encode: impl FnOnce(&str) -> Option<Vec<u32>>) -> Response {
        if let Some(failure) = &self.error {
            return Response::Error(failure.clone());
        }
        let text = self.text.as_ref().map(|lines| lines.concat());
        let input_ids = self.input_ids.as_ref().map(|stored| match (stored, guess) {
            (Ids::Listed(ids), _) => ids.clone(),
            (_, Some(guess)) if Ids::hashed(guess) == *stored => guess.to_vec(),
            _ => (text.as_deref().and_then(encode).filter(|ids| Ids::hashed(ids) == *stored))
                .unwrap_or_else(|| vec![Self::UNKNOWN_ID; stored.count()]),
        });
        let ids = input_ids.as_deref().unwrap_or_default();
        let values = |ranges: &Option<Ranges>| ranges.as_ref().map(|ranges| ranges.values(ids.len()));
        let label = |(index, trained): (usize, u8)| match ids.get(index) {
            Some(id) if trained == 1 => i64::from(*id),
            _ => IGNORE_INDEX,
        };
        Response::Answer(Box::new(Answer {
            text,
            assistant_masks: values(&self.assistant_masks),
            prompt: self.prompt,
            labels: values(&self.labels).map(|trained| trained.into_iter().enumerate().map(label).collect()),
            token_type_ids: values(&self.token_type_ids),
            mm_token_type_ids: values(&self.mm_token_type_ids),
            features: self.features.clone(),
            input_ids,
        }))
    }

    /// Whether its tensors' last digits may vary from one processor to another.
    pub fn has_features(&self) -> bool {
        self.features.is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::suite::stored;

    fn answers() -> impl Strategy<Value = Answer> {
        let text = "(\\PC|[\r\n\t \u{0}\u{7f}\u{85}\u{a0}\u{200b}\u{2028}\u{feff}\u{e0001}]){0,40}";
        (text, prop::collection::vec((0..200_000u32, 0..2u8, 0..3u8), 0..40)).prop_map(|(text, tokens)| {
            Answer {
                text: Some(text),
                input_ids: Some(tokens.iter().map(|token| token.0).collect()),
                assistant_masks: Some(tokens.iter().map(|token| token.1).collect()),
                labels: Some(
                    tokens.iter().map(|token| if token.1 == 0 { token.0.into() } else { -100 }).collect(),
                ),
                token_type_ids: Some(tokens.iter().map(|token| token.2).collect()),
                ..Answer::default()
            }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_golden_survives_storage_and_a_crlf_checkout(answer in answers(), hash_ids: bool) {
            let response = Response::Answer(answer.clone().into());
            let file = stored::to_text(&Golden::new(response.clone(), hash_ids).unwrap());
            prop_assert!(!file.chars().any(|c| crate::chat::is_invisible(c) && !"\n\t".contains(c)));

            let golden: Golden = serde_json::from_str(&file.replace('\n', "\r\n")).unwrap();
            prop_assert_eq!(golden.response(None, |_| answer.input_ids.clone()), response);
        }
    }

    #[test]
    fn hashed_ids_never_take_a_wrong_guess() {
        let response =
            |ids: Vec<u32>| Response::Answer(Answer { input_ids: Some(ids), ..Answer::default() }.into());
        let golden = Golden::new(response(vec![1, 2]), true).unwrap();
        assert_eq!(golden.response(Some(&[2, 1]), |_| None), response(vec![Golden::UNKNOWN_ID; 2]));
    }

    #[test]
    fn a_crash_of_the_reference_is_never_a_golden() {
        let crash = Response::Error(Failure { kind: FailureKind::Engine, message: "killed".into() });
        assert_eq!(Golden::new(crash, false), Err("killed".into()));
    }
}

//! Whether two engines agree, and if not, in which layer they first part.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Answer, Failure, FailureKind, Response, TensorDigest};

/// How a response stands to the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Same,
    /// The two have nothing to compare, which is never a pass.
    Unsupported,
    Differs(DifferenceKind),
}

/// The first cause of a difference. Later layers only echo it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DifferenceKind {
    Text,
    Tokens,
    Mask,
    Error,
    Prefix,
    Features,
}

impl DifferenceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Tokens => "tokens",
            Self::Mask => "mask",
            Self::Error => "error",
            Self::Prefix => "prefix",
            Self::Features => "features",
        }
    }
}

/// Compares the fields that both responses have.
pub(crate) fn compare(expected: &Response, actual: &Response) -> Comparison {
    use Response::{Answer, Error, Unsupported};
    match (expected, actual) {
        (Error(failure), _) | (_, Error(failure)) if failure.kind == FailureKind::Engine => {
            Comparison::Differs(DifferenceKind::Error)
        }
        (Unsupported(_), _) | (_, Unsupported(_)) => Comparison::Unsupported,
        (Answer(expected), Answer(actual)) => compare_answers(expected, actual),
        (Error(expected), Error(actual)) if failures_agree(expected, actual) => Comparison::Same,
        (Error(_), Error(_)) => Comparison::Differs(DifferenceKind::Error),
        (Error(failure), Answer(answer)) | (Answer(answer), Error(failure)) => match failure.kind {
            _ if **answer == super::Answer::default() => Comparison::Unsupported,
            // Only labelling meets a broken prefix, so an engine that gives no labels has no say.
            FailureKind::Prefix if answer.labels.is_none() => Comparison::Unsupported,
            FailureKind::Prefix => Comparison::Differs(DifferenceKind::Prefix),
            _ => Comparison::Differs(DifferenceKind::Error),
        },
    }
}

/// Engines word their own errors as they like, and wrap the template's in their own words.
fn failures_agree(expected: &Failure, actual: &Failure) -> bool {
    match (expected.kind, actual.kind) {
        (FailureKind::Template, _) => actual.message.contains(&expected.message),
        // An engine that could not load the model has said nothing about the request.
        (kind, FailureKind::Model) => kind == FailureKind::Model,
        _ => true,
    }
}

fn compare_answers(expected: &Answer, actual: &Answer) -> Comparison {
    use DifferenceKind::{Features, Mask, Prefix, Text, Tokens};

    // Labels and features are the point of their trials, and they change what the ids are.
    if expected.labels.is_some() != actual.labels.is_some()
        || expected.features.is_some() != actual.features.is_some()
    {
        return match equal(&expected.text, &actual.text) {
            Some(false) => Comparison::Differs(Text),
            _ => Comparison::Unsupported,
        };
    }
    let features = expected.features.as_ref().zip(actual.features.as_ref());
    let layers = [
        (Text, equal(&expected.text, &actual.text)),
        (Tokens, equal(&expected.input_ids, &actual.input_ids)),
        (Mask, equal(&expected.assistant_masks, &actual.assistant_masks)),
        (Prefix, equal(&expected.prompt, &actual.prompt)),
        (Mask, equal(&expected.labels, &actual.labels)),
        (Mask, equal(&expected.token_type_ids, &actual.token_type_ids)),
        (Mask, equal(&expected.mm_token_type_ids, &actual.mm_token_type_ids)),
        (Features, features.map(|(expected, actual)| tensors_agree(expected, actual))),
    ];
    match layers.iter().find(|(_, agrees)| *agrees == Some(false)) {
        Some((kind, _)) => Comparison::Differs(*kind),
        None if layers.iter().any(|(_, agrees)| agrees.is_some()) => Comparison::Same,
        None => Comparison::Unsupported,
    }
}

fn equal<T: PartialEq>(expected: &Option<T>, actual: &Option<T>) -> Option<bool> {
    Some(expected.as_ref()? == actual.as_ref()?)
}

fn tensors_agree(expected: &BTreeMap<String, TensorDigest>, actual: &BTreeMap<String, TensorDigest>) -> bool {
    expected.keys().eq(actual.keys())
        && expected.values().zip(actual.values()).all(|(expected, actual)| {
            expected.shape == actual.shape
                && expected.values.len() == actual.values.len()
                && expected
                    .values
                    .iter()
                    .zip(&actual.values)
                    .all(|(a, b)| (a - b).abs() <= expected.tolerance)
        })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::Comparison::{Differs, Same, Unsupported};
    use super::DifferenceKind::{Error, Features, Mask, Prefix, Text, Tokens};
    use super::*;

    fn compared(expected: Value, actual: Value) -> Comparison {
        let [expected, actual] = [expected, actual].map(|mut fields| {
            fields["id"] = json!(0);
            crate::engine::protocol::parse_response(&fields.to_string(), 0).unwrap()
        });
        compare(&expected, &actual)
    }

    fn error(kind: &str, message: &str) -> Value {
        json!({"error": {"kind": kind, "message": message}})
    }

    #[test]
    fn the_first_layer_that_differs_is_named() {
        let answer = |text, id, mask, shared| json!({"text": text, "input_ids": [id], "assistant_masks": [mask], "prompt": {"length": 1, "shared": shared}});
        let against = |actual| compared(answer("a", 1, 1, 1), actual);
        assert_eq!(against(answer("b", 2, 0, 0)), Differs(Text));
        assert_eq!(against(answer("a", 2, 0, 0)), Differs(Tokens));
        assert_eq!(against(answer("a", 1, 0, 0)), Differs(Mask));
        assert_eq!(against(answer("a", 1, 1, 0)), Differs(Prefix));
        assert_eq!(against(json!({"input_ids": [1]})), Same);
    }

    #[test]
    fn nothing_in_common_is_not_a_pass() {
        assert_eq!(compared(json!({"text": "a"}), json!({"input_ids": [1]})), Unsupported);
        assert_eq!(compared(json!({"text": "a", "labels": [1]}), json!({"text": "a"})), Unsupported);
        assert_eq!(compared(error("render", "x"), json!({})), Unsupported);
        assert_eq!(compared(error("prefix", "x"), json!({"text": "a"})), Unsupported);
    }

    #[test]
    fn errors_agree_unless_the_templates_own_message_is_lost() {
        assert_eq!(compared(error("render", "x"), error("request", "y")), Same);
        assert_eq!(compared(error("template", "no system"), error("other", "400: no system!")), Same);
        assert_eq!(compared(error("template", "no system"), error("template", "no")), Differs(Error));
        assert_eq!(compared(error("render", "x"), error("model", "x")), Differs(Error));
        assert_eq!(compared(error("engine", "x"), error("engine", "x")), Differs(Error));
        assert_eq!(compared(error("render", "x"), error("engine", "x")), Differs(Error));
        assert_eq!(compared(error("render", "x"), json!({"text": ""})), Differs(Error));
        assert_eq!(compared(json!({"labels": [1]}), error("prefix", "x")), Differs(Prefix));
    }

    #[test]
    fn features_get_the_expected_sides_tolerance() {
        let pixels = |value, tolerance| json!({"features": {"pixels": {"shape": [1], "values": [value], "tolerance": tolerance}}});
        assert_eq!(compared(pixels(1.0, 0.1), pixels(1.05, 0.0)), Same);
        assert_eq!(compared(pixels(1.0, 0.1), pixels(1.2, 9.0)), Differs(Features));
        assert_eq!(compared(pixels(1.0, 0.1), json!({"features": {}})), Differs(Features));
    }
}

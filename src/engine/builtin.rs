//! The built-in renderer as an engine. It follows Transformers and TRL: nothing is escaped unless the
//! query asks, and no loss is an error.

use std::collections::BTreeMap;

use super::{Answer, Engine, EngineError, FailureKind, Query, Response, TensorDigest, Want};
use crate::chat::{Escape, LabelPolicy, Sample};
use crate::jinja::TemplateErrorKind;
use crate::render::{Attached, Cause, Error, Renderer, RowOptions, Treatment};

/// Answers with the subject itself.
pub(crate) struct Builtin;

impl Engine for Builtin {
    fn name(&self) -> &str {
        "builtin"
    }

    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError> {
        Ok(queries.iter().map(|query| Self::respond(subject, query)).collect())
    }
}

impl Builtin {
    pub fn respond(renderer: &Renderer, query: &Query) -> Response {
        answer(renderer, query).map_or_else(Response::from, |answer| Response::Answer(answer.into()))
    }
}

fn answer(renderer: &Renderer, query: &Query) -> Result<Answer, Error> {
    let is_row = query.wants(Want::Labels) || query.labels.is_some() || query.rejected.is_some();
    let has_tokenizer = renderer.model().has_tokenizer();
    if !has_tokenizer && (is_row || query.wants(Want::Features) || !query.wants(Want::Text)) {
        return Err(Error::Unsupported("the model has no tokenizer, so it gives only text".into()));
    }
    let mut answer = if is_row {
        row_answer(renderer, query)?
    } else if has_tokenizer && query.want.iter().any(|field| *field != Want::Text) {
        token_answer(renderer, query)?
    } else {
        Answer { text: Some(renderer.render(&query.request)?.text), ..Answer::default() }
    };
    answer.text.take_if(|_| !query.wants(Want::Text));
    answer.input_ids.take_if(|_| !query.wants(Want::InputIds));
    Ok(answer)
}

fn token_answer(renderer: &Renderer, query: &Query) -> Result<Answer, Error> {
    let wants_masks = query.wants(Want::AssistantMasks);
    let treatment = Treatment {
        escape: escape(renderer, query, wants_masks)?,
        expand_media: query.wants(Want::Features),
        media_root: query.media_root.as_deref(),
    };
    let mut answer = Answer::default();
    let encoded = if query.wants(Want::Prompt) {
        let (encoded, prompt) = renderer.encode_with_prompt(&query.request, treatment)?;
        answer.prompt = Some(prompt);
        encoded
    } else {
        renderer.encode_as(&query.request, treatment)?
    };
    if wants_masks {
        answer.assistant_masks = Some(encoded.assistant_masks()?.into_iter().map(u8::from).collect());
    }
    if query.wants(Want::Features) {
        add_features(&mut answer, encoded.media.as_ref(), encoded.input_ids.len())?;
    }
    Ok(Answer { text: Some(encoded.rendered.text), input_ids: Some(encoded.input_ids), ..answer })
}

fn row_answer(renderer: &Renderer, query: &Query) -> Result<Answer, Error> {
    let labels = query.labels.unwrap_or_default();
    let options = RowOptions {
        labels,
        escape: escape(renderer, query, labels == LabelPolicy::Assistant)?,

        allow: Vec::from_iter(Cause::ALLOWABLE.iter().copied().filter(|cause| match cause {
            Cause::NothingSupervised => labels != LabelPolicy::Assistant,
            cause => *cause != Cause::MediaDropped,
        })),
        generation: false,
    };
    let no_row =
        || Error::Request("the last message is not an assistant turn, so it cannot be labelled".into());
    let mut last_messages = query.request.messages.last().into_iter().chain(&query.rejected);
    if labels != LabelPolicy::Assistant && last_messages.any(|last| last["role"] != "assistant") {
        return Err(no_row());
    }
    let row = renderer.rows(&sample(query, labels), &options)?.pop().ok_or_else(no_row)?;
    let mut answer = Answer::default();
    if query.wants(Want::Labels) {
        answer.labels = Some(row.labels());
        answer.token_type_ids = row.token_type_ids();
    }
    if query.wants(Want::Features) {
        add_features(&mut answer, row.media.as_ref(), row.input_ids.len())?;
    }
    Ok(Answer { text: Some(row.text), input_ids: Some(row.input_ids), ..answer })
}

/// The sample whose one row answers the query.
fn sample(query: &Query, labels: LabelPolicy) -> Sample {
    let earlier = query.request.messages.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let weights = if labels == LabelPolicy::Assistant { Vec::new() } else { vec![0.0; earlier.len()] };
    Sample {
        rejected: query.rejected.as_ref().map(|last| earlier.iter().chain([last]).cloned().collect()),
        rejected_weights: weights.clone(),
        weights,
        completion_start: Some(earlier.len()),
        media_root: query.media_root.clone(),
        ..query.request.clone().into()
    }
}

/// Where masks are asked for, Transformers ignores the model's own setting.
fn escape(renderer: &Renderer, query: &Query, with_masks: bool) -> Result<Escape, Error> {
    match query.escape {
        Some(escape) => Ok(escape),
        None if with_masks => Ok(Escape::Off),
        None => renderer.model_escape(),
    }
}

fn add_features(answer: &mut Answer, media: Option<&Attached>, tokens: usize) -> Result<(), Error> {
    answer.mm_token_type_ids = Some(media.map_or_else(|| vec![0; tokens], |media| media.token_types.clone()));
    answer.features = Some(media.map(digests).transpose()?.unwrap_or_default());
    Ok(())
}

#[cfg(feature = "media")]
fn digests(media: &Attached) -> Result<BTreeMap<String, TensorDigest>, Error> {
    let digest = |tensor: &crate::media::Tensor| TensorDigest {
        shape: tensor.shape().into(),
        values: tensor.digest(),
        tolerance: tensor.tolerance(),
    };
    Ok(media.features()?.iter().map(|(name, tensor)| (name.into(), digest(tensor))).collect())
}

/// Without the feature, media is refused before it gets here.
#[cfg(not(feature = "media"))]
fn digests(_: &Attached) -> Result<BTreeMap<String, TensorDigest>, Error> {
    Ok(BTreeMap::new())
}

impl From<Error> for Response {
    fn from(error: Error) -> Self {
        let kind = match &error {
            _ if error.cause() == Cause::Unsupported => return Self::Unsupported(error.to_string()),
            Error::Template(raised) if raised.kind == TemplateErrorKind::Raised => {
                return Self::failure(FailureKind::Template, &raised.message);
            }
            Error::Template(_) => FailureKind::Render,
            Error::Model(_) => FailureKind::Model,
            Error::Prefix(_) => FailureKind::Prefix,
            _ => FailureKind::Request,
        };
        Self::failure(kind, error.to_string())
    }
}

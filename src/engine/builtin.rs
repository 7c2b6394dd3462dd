//! The built-in renderer as an engine.

use super::{Answer, Engine, EngineError, Failure, FailureKind, Query, Response, Want};
use crate::jinja::TemplateErrorKind;
use crate::render::{Error, Renderer};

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
    let mut answer = Answer::default();
    if query.want.iter().all(|field| *field == Want::Text) {
        answer.text = Some(renderer.render(&query.request)?.text);
        return Ok(answer);
    }
    let encoded = renderer.encode(&query.request)?;
    if query.wants(Want::AssistantMasks) {
        answer.assistant_masks =
            Some(renderer.assistant_masks(&encoded)?.into_iter().map(u8::from).collect());
    }
    answer.text = query.wants(Want::Text).then_some(encoded.rendered.text);
    answer.input_ids = query.wants(Want::InputIds).then_some(encoded.input_ids);
    Ok(answer)
}

impl From<Error> for Response {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Unsupported(_) => return Self::Unsupported(error.to_string()),
            Error::Request(_) | Error::Rejected { .. } => FailureKind::Request,
            Error::Prefix(_) => FailureKind::Prefix,
            Error::Model(_) => FailureKind::Model,
            Error::Template(failed) => match failed.kind {
                TemplateErrorKind::Unsupported => return Self::Unsupported(error.to_string()),
                TemplateErrorKind::Raised => {
                    return Self::Error(Failure {
                        kind: FailureKind::Template,
                        message: failed.message.clone(),
                    });
                }
                _ => FailureKind::Render,
            },
        };
        Self::Error(Failure { kind, message: error.to_string() })
    }
}

//! Stock MiniJinja as an engine: what a template meets in a Rust server.

use super::{Answer, Builtin, Engine, EngineError, Query, Response, Want};
use crate::jinja::Dialect;
use crate::model::Model;
use crate::render::Renderer;

/// Gives text and ids. Servers keep no generation spans, so there are no masks or labels.
pub(crate) struct Stock;

impl Engine for Stock {
    fn name(&self) -> &str {
        "minijinja"
    }

    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError> {
        let renderer = Self::renderer(subject.model().clone());
        Ok(queries.iter().map(|query| Self::respond(&renderer, query)).collect())
    }
}

impl Stock {
    pub fn renderer(model: Model) -> Renderer {
        Renderer::with_dialect(model, Dialect::Stock)
    }

    /// `renderer` comes from [`Self::renderer`].
    pub fn respond(renderer: &Renderer, query: &Query) -> Response {
        if let Some(why) = query.beyond_serving() {
            return Response::Unsupported(why.into());
        }
        let want: Vec<_> =
            [Want::Text, Want::InputIds].into_iter().filter(|field| query.wants(*field)).collect();
        match Builtin::respond(renderer, &Query::new(query.request.clone(), &want)) {
            Response::Answer(answer) if *answer == Answer::default() => {
                Response::Unsupported("stock MiniJinja gives only text and ids".into())
            }
            response => response,
        }
    }
}

//! A running vLLM, SGLang or llama.cpp server, as an engine.

mod api;
mod changes;
mod clock;
mod exchange;
mod handshake;
mod http;
mod outage;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

use super::{
    Builtin, Comparison, Engine, EngineError, FailureKind, Query, Response, Settings, Want, compare,
};
use crate::chat::Request;
use crate::files;
use crate::render::Renderer;
use exchange::{Exchange, Route, Served};
use http::Http;
use outage::Outages;

pub(super) use api::Api;

pub(super) struct Server {
    name: String,
    api: Api,
    http: Http,
    outages: Outages,
    served_model: Option<String>,
    route: OnceLock<Result<Route, String>>,
    /// By the fingerprint of each model that the server was found to serve.
    served: Mutex<HashMap<String, Served>>,
}

impl Server {
    pub fn new(name: &str, api: Api, url: &str, settings: &Settings) -> Result<Self, EngineError> {
        Ok(Self {
            name: name.into(),
            api,
            http: Http::new(url, settings.timeout)?,
            outages: Outages::default(),
            served_model: settings.served_model.clone(),
            route: OnceLock::new(),
            served: Mutex::default(),
        })
    }

    fn unusable(&self, why: &str) -> EngineError {
        EngineError::Setup(format!("cannot test the server at {}: {why}", self.http.base()))
    }

    fn exchange<'a>(&'a self, subject: &'a Renderer) -> Result<Exchange<'a>, EngineError> {
        let route = self.route.get_or_init(|| self.find_route().map_err(|error| error.to_string()));
        let route = route.as_ref().map_err(|why| EngineError::Setup(why.clone()))?;

        let model = subject.model();
        let identity = format!("{:?} {:?}", model.templates(), model.tokenizer_fingerprint()?);
        let key = files::fingerprint(identity.as_bytes());
        let known = || self.served.lock().unwrap_or_else(PoisonError::into_inner);
        let served = known().get(&key).cloned();
        let served = served.map_or_else(|| self.shake_hands(route, subject), Ok)?;
        known().insert(key, served.clone());
        Ok(Exchange { server: self, route, subject, served })
    }

    /// The deliberate changes after which `request` is one that `accounts_for` the server's answer.
    fn changes(
        &self,
        subject: &Renderer,
        request: &Request,
        accounts_for: impl Fn(&Request) -> bool,
    ) -> Option<String> {
        let request = subject.with_content_converted(request).ok()?;
        let template = subject.template_for(&request).ok()?;
        let support = subject.content_support(&request).ok()?;
        changes::explain(self.api, &request, template.source(), &support, accounts_for)
    }
}

impl Engine for Server {
    fn name(&self) -> &str {
        &self.name
    }

    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError> {
        let exchange = self.exchange(subject)?;
        // One request is in flight for each thread.
        queries.par_iter().map(|query| exchange.respond(query)).collect()
    }

    fn explain(&self, subject: &Renderer, query: &Query, actual: &Response) -> Option<String> {
        let agrees = |request: &Request, want: &[Want]| {
            match Builtin::respond(subject, &Query::new(request.clone(), want)) {
                // Almost any change can make a template fail somehow. Only its own words confirm one.
                Response::Error(failure) if failure.kind != FailureKind::Template => false,
                ours => compare(&ours, actual) == Comparison::Same,
            }
        };
        let has_ids = matches!(actual, Response::Answer(answer) if answer.input_ids.is_some());
        self.changes(subject, &query.request, |changed| {
            agrees(changed, &[Want::Text]) && (!has_ids || agrees(changed, &[Want::InputIds]))
        })
    }
}

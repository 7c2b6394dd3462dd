//! A program that speaks the protocol, as an engine.

mod child;
mod group;
mod pool;

use std::borrow::Cow;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use super::{Engine, EngineError, FailureKind, Query, Response, Settings, Want, protocol};
use crate::render::Renderer;
use child::Child;
use pool::Pool;

/// The most requests that await an answer from one child.
const WINDOW: usize = 32;

/// After this many failures in a row, the program must show that it can still answer at all.
const SUSPICIOUS_RUN: usize = 3;

/// Runs copies of a program as they are needed, and replaces any that fails.
pub(crate) struct Process {
    name: String,
    command: Box<dyn Fn() -> Command + Send + Sync>,
    timeout: Duration,
    core_only: bool,
    pool: Pool,
    /// A model and a query that the program has answered.
    answered: OnceLock<(String, Query)>,
    /// Why the program is of no use, once that is known.
    broken: OnceLock<String>,
}

impl Process {
    pub fn new(name: impl Into<String>, command: impl Fn() -> Command + Send + Sync + 'static) -> Self {
        Self {
            name: name.into(),
            command: Box::new(command),
            timeout: Settings::default().timeout,
            core_only: false,
            pool: Pool::new(),
            answered: OnceLock::new(),
            broken: OnceLock::new(),
        }
    }

    /// Sets the time for each answer. A child's first answer gets twice as long.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For a program that may know only the protocol's core: it is sent no more than a trial needs.
    pub fn core_only(self) -> Self {
        Self { core_only: true, ..self }
    }

    fn spawn(&self) -> Result<Child, EngineError> {
        if let Some(why) = self.broken.get() {
            return Err(EngineError::Setup(why.clone()));
        }
        let mut command = (self.command)();
        Child::spawn(&mut command).map_err(|cause| {
            EngineError::Setup(format!("cannot start {}: {cause}", command.get_program().display()))
        })
    }

    fn line(&self, id: usize, model: &str, query: &Query) -> Result<Vec<u8>, EngineError> {
        let query = if self.core_only { pared_down(query) } else { Cow::Borrowed(query) };
        protocol::request_line(id as u64, model, &query)
            .map_err(|cause| EngineError::Setup(format!("cannot write a request: {cause}")))
    }

    /// Adds responses until every query has one or the child fails. Ids are places in `queries`.
    fn converse(
        &self,
        child: &mut Child,
        model: &str,
        queries: &[&Query],
        responses: &mut Vec<Response>,
    ) -> Result<Option<child::Fault>, EngineError> {
        let mut sent = responses.len();
        for id in responses.len()..queries.len() {
            while sent < queries.len().min(id + WINDOW) {
                child.send(self.line(sent, model, queries[sent])?);
                sent += 1;
            }
            match child.receive(id as u64, self.timeout) {
                Ok(response) => responses.push(response),
                Err(fault) => return Ok(Some(fault)),
            }
            self.answered.get_or_init(|| (model.into(), queries[id].clone()));
        }
        Ok(None)
    }

    /// Puts an easy request to a new child, which tells a bad trial from a bad program.
    fn require_an_answer(&self, model: &str) -> Result<(), EngineError> {
        let (model, query) =
            self.answered.get().cloned().unwrap_or_else(|| (model.into(), Query::greeting()));
        let mut child = self.spawn()?;
        let Some(fault) = self.converse(&mut child, &model, &[&query], &mut Vec::new())? else {
            return Ok(());
        };
        let why = format!("the engine `{}` cannot answer at all: it {}", self.name, child.post_mortem(fault));
        Err(EngineError::Setup(self.broken.get_or_init(|| why).clone()))
    }
}

impl Engine for Process {
    fn name(&self) -> &str {
        &self.name
    }

    fn answer(&self, subject: &Renderer, queries: &[&Query]) -> Result<Vec<Response>, EngineError> {
        let folder = subject.model().folder()?;
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        let model = folder.to_str().ok_or_else(|| {
            EngineError::Setup(format!("the path {} is not UTF-8, so JSON cannot carry it", folder.display()))
        })?;
        let mut lease = self.pool.lease(model);
        let mut responses = Vec::with_capacity(queries.len());
        let mut failures_in_a_row = 0;
        while responses.len() < queries.len() {
            let mut child = lease.child.take().map_or_else(|| self.spawn(), Ok)?;
            let before = responses.len();
            let Some(fault) = self.converse(&mut child, model, queries, &mut responses)? else {
                lease.child = Some(child);
                break;
            };
            failures_in_a_row = if responses.len() > before { 1 } else { failures_in_a_row + 1 };
            let account = format!("the engine {}", child.post_mortem(fault));
            responses.push(Response::failure(FailureKind::Engine, account));
            if self.answered.get().is_none() || failures_in_a_row % SUSPICIOUS_RUN == 0 {
                self.require_an_answer(model)?;
            }
        }
        Ok(responses)
    }
}

/// Leaves out what a trial can do without. Labels, pairs and media cannot be told in core fields.
fn pared_down(query: &Query) -> Cow<'_, Query> {
    if query.beyond_serving().is_some() || query.want == [Want::Prompt] {
        return Cow::Borrowed(query);
    }
    let want: Vec<_> = query.want.iter().copied().filter(|field| *field != Want::Prompt).collect();
    Cow::Owned(Query::new(query.request.clone(), &want))
}

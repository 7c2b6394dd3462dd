//! The verdict on each trial of one model.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{Evidence, Failure, Kind, ModelResult, Status, TrialResult, evidence, flags};
use crate::engine::{
    Builtin, Comparison, DifferenceKind, Engine, EngineError, Query, Response, Stock, compare,
};
use crate::files;
use crate::render::Renderer;
use crate::suite::{
    Golden, GoldenFile, ModelEntry, Place, Plan, Problems, Subject, SuiteError, Trial, by_topic,
};

pub(super) struct Judge<'a> {
    plan: &'a Plan<'a>,
    engine: &'a dyn Engine,
}

/// A trial's golden, or why it has none to compare with.
type Lookup<'g> = Result<&'g Golden, Status>;

impl<'a> Judge<'a> {
    pub fn new(plan: &'a Plan<'a>, engine: &'a dyn Engine) -> Self {
        Self { plan, engine }
    }

    pub fn model(&self, entry: &ModelEntry, trials: &[Trial]) -> Result<ModelResult, SuiteError> {
        let subject = Renderer::new(entry.load()?);
        let model = subject.model();
        let present = Subject::of(model).map_err(|error| entry.place.problem(error.to_string()))?;

        let mut problems = Problems::default();
        let read = |trials: &[Trial]| self.plan.suite.snapshots.read(&entry.name, &trials[0].topic.name);
        let files: Vec<_> = by_topic(trials).map(|trials| problems.keep(read(trials)).flatten()).collect();
        let files = problems.or(files)?;

        let (mut lookups, mut orphans) = (Vec::new(), Vec::new());
        for (trials, file) in by_topic(trials).zip(&files) {
            lookups.extend(look_up(trials, file.as_ref(), &present));
            orphans.extend(file.iter().flat_map(|file| self.orphans(entry, &trials[0], file)));
        }

        let queries: Vec<Cow<Query>> = trials.iter().map(|trial| trial.variant.query_for(&subject)).collect();
        let asked: Vec<&Query> = (queries.iter().zip(&lookups))
            .filter_map(|(query, lookup)| lookup.is_ok().then_some(query.as_ref()))
            .collect();
        let responses = if asked.is_empty() { Ok(Vec::new()) } else { self.engine.answer(&subject, &asked) };
        let responses = responses.map_err(|error| EngineError::Setup(format!("{}: {error}", entry.name)))?;

        let (mut responses, mut differences) = (responses.into_iter(), Vec::new());
        let mut results = Vec::with_capacity(trials.len());
        for ((trial, query), lookup) in trials.iter().zip(&queries).zip(lookups) {
            let mut flags = Vec::new();
            let status = match lookup.map(|golden| (golden, responses.next())) {
                Err(status) => status,
                Ok((_, None)) => Status::Unsupported("the engine gave no response".into()),
                Ok((golden, Some(actual))) => {
                    let expected = expected(golden, &actual, &subject);
                    let must_be_stable =
                        trial.variant.stable_prefix.or(entry.spec.stable_prefix) == Some(true);
                    if must_be_stable || self.is_builtin() {
                        flags = flags::prefix_breaks(&subject, query, &expected);
                    }
                    let status = self.compared(&subject, query, &expected, actual);
                    match (status, flags.first()) {
                        (Status::Passed, Some(flag)) if must_be_stable => flags::unstable(flag),
                        (status @ Status::Failed(_), _) => {
                            differences.push((results.len(), query.as_ref(), expected));
                            status
                        }
                        (status, _) => status,
                    }
                }
            };
            results.push(TrialResult {
                id: trial.id.clone(),
                place: trial.variant.place.clone(),
                status,
                flags,
            });
        }
        if self.is_builtin() {
            blame_the_lowering(&subject, &differences, &mut results)?;
        }
        results.extend(orphans);
        Ok(ModelResult {
            name: entry.name.clone(),
            has_stand_in_tokenizer: model.has_stand_in_tokenizer(),
            uses_fallback_template: model.uses_fallback_template(),
            trials: results,
        })
    }

    fn is_builtin(&self) -> bool {
        self.engine.name() == Builtin.name()
    }

    fn compared(&self, subject: &Renderer, query: &Query, expected: &Response, actual: Response) -> Status {
        let kind = match (compare(expected, &actual), &actual) {
            (Comparison::Same, _) => return Status::Passed,
            (Comparison::Unsupported, Response::Unsupported(why)) => return Status::Unsupported(why.clone()),
            (Comparison::Unsupported, _) => {
                return Status::Unsupported("the engine returns none of what this trial compares".into());
            }
            (Comparison::Differs(kind), _) => kind,
        };
        if let Some(change) = self.engine.explain(subject, query, &actual) {
            return Status::Explained(change);
        }
        let evidence = Evidence::new(kind, expected, &actual, subject.model());
        Status::Failed(Box::new(Failure {
            kind: Kind::Differs(kind),
            cause: evidence.cause(kind),
            evidence: Some(evidence),
            outcome: Some(format!(
                "{} {}",
                kind.name(),
                files::fingerprint(&evidence::outcome(expected, &actual))
            )),
        }))
    }

    /// The goldens in this file, which `sibling` reads, that no trial of the model has.
    fn orphans(&self, entry: &ModelEntry, sibling: &Trial, file: &GoldenFile) -> Vec<TrialResult> {
        let (model, topic) = (&entry.name, &sibling.topic.name);
        let in_use: HashSet<&str> =
            sibling.topic.variants_on(entry).map(|variant| variant.name.as_str()).collect();
        let unused = file.entries().filter(|(name, _)| !in_use.contains(name));
        let ids = unused
            .map(|(name, _)| format!("{model}/{topic}/{name}"))
            .filter(|id| self.plan.filter.selects(id));
        let place = || Place::new(&self.plan.suite.snapshots.path(model, topic), 1);
        ids.map(|id| TrialResult::orphan(id, place(), "this golden's case or toggle is gone")).collect()
    }
}

fn look_up<'g>(trials: &[Trial], file: Option<&'g GoldenFile>, present: &Subject) -> Vec<Lookup<'g>> {
    let goldens = file.map(GoldenFile::by_name).unwrap_or_default();
    let changed_part = file.and_then(|file| file.model.changed_part(present));
    let look_up = |trial: &Trial| match (goldens.get(trial.variant.name.as_str()), changed_part) {
        (None, _) => Err(Status::failed(Kind::Missing, "there is no golden")),
        (_, Some(part)) => {
            Err(Status::failed(Kind::Stale, format!("the model's {part} has changed since recording")))
        }
        (Some((fingerprint, _)), _) if *fingerprint != trial.variant.fingerprint => {
            Err(Status::failed(Kind::Stale, "the case has changed since recording"))
        }
        (Some((_, golden)), _) => Ok(*golden),
    };
    trials.iter().map(look_up).collect()
}

fn expected(golden: &Golden, actual: &Response, subject: &Renderer) -> Response {
    let Response::Answer(actual) = actual else { return golden.response(None, |_| None) };
    let ids = actual.input_ids.as_deref();
    golden.response(ids, |text| ids.and_then(|_| subject.model().tokenizer().ok()?.encode(text).ok()))
}

/// Where the unlowered template gives the golden's text, the fault lies in our rewrite of it.
fn blame_the_lowering(
    subject: &Renderer,
    differences: &[(usize, &Query, Response)],
    results: &mut [TrialResult],
) -> Result<(), SuiteError> {
    if differences.is_empty() {
        return Ok(());
    }
    let queries: Vec<_> = differences.iter().map(|(_, query, _)| *query).collect();
    for ((index, _, expected), stock) in differences.iter().zip(Stock.answer(subject, &queries)?) {
        if let Status::Failed(failure) = &mut results[*index].status
            && matches!(failure.kind, Kind::Differs(DifferenceKind::Text | DifferenceKind::Error))
            && compare(expected, &stock) == Comparison::Same
        {
            failure.kind = Kind::TemplateRewrite;
        }
    }
    Ok(())
}

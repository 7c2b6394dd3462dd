//! The search on one model: generate, ask both engines, shrink.

use std::collections::HashSet;
use std::mem::discriminant;
use std::time::{Duration, Instant};

use super::{Disagreement, ModelOutcome, Tally};
use crate::chat::Request;
use crate::engine::{Comparison, Engine, EngineError, FailureKind, Query, Response, Want, compare};
use crate::generate::{Explorer, shrink};
use crate::render::Renderer;

/// Batches grow while they are quicker than this, so that a slow engine still stops on time.
const QUICK_BATCH: Duration = Duration::from_millis(250);
const LARGEST_BATCH: usize = 256;

/// With less time than this, a model would do little but load.
const LEAST_SHARE: Duration = Duration::from_secs(2);

/// After this long, shrinking settles for what it has.
const LONGEST_SHRINK: Duration = Duration::from_secs(20);

/// Two engines, and what to ask of them.
pub(crate) struct Fuzzer<'a> {
    pub engine: &'a dyn Engine,
    pub reference: &'a dyn Engine,
    pub seed: u64,
    /// Compares token ids and assistant masks as well as text.
    pub tokens: bool,
    /// Sends only requests of the shapes that real clients send.
    pub well_formed: bool,
}

/// The search ends at whichever limit comes first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub requests: usize,
    pub deadline: Option<Instant>,
    pub disagreements: usize,
}

impl Budget {
    /// An even share of the requests and of the time, for the first of `models` still to run.
    pub fn share(self, models: usize) -> Self {
        let now = Instant::now();
        let deadline =
            self.deadline.map(|end| end.min(now + LEAST_SHARE.max((end - now).div_f64(models as f64))));
        Self { requests: self.requests.div_ceil(models), deadline, ..self }
    }

    /// Takes off what the search on one model has used.
    pub fn spend(&mut self, outcome: &ModelOutcome) {
        self.requests -= outcome.tally.requests();
        self.disagreements -= outcome.disagreements.len();
    }

    pub fn is_spent(&self) -> bool {
        self.requests == 0
            || self.disagreements == 0
            || self.deadline.is_some_and(|end| end <= Instant::now())
    }
}

/// How one request came out.
enum Verdict {
    Agreed,
    Refused(String),
    Explained(String),
    Unsupported(String),
    Disagreed(Box<Disagreement>),
}

impl Fuzzer<'_> {
    /// Keeps the first disagreement of each sort, shrunk. `progress` hears of each batch of requests.
    pub fn search(
        &self,
        subject: &Renderer,
        budget: Budget,
        progress: impl Fn(usize),
    ) -> Result<ModelOutcome, EngineError> {
        let mut explorer = Explorer::new(self.seed, subject.model());
        if self.well_formed {
            explorer.stay_well_formed();
        }
        let (mut tally, mut disagreements, mut sorts) = (Tally::default(), Vec::new(), HashSet::new());
        let (mut left, mut batch_size) = (budget, 1);
        // One batch runs whatever the time, which an engine may have spent on starting.
        while tally.requests() == 0 || !left.is_spent() {
            let started = Instant::now();
            let verdicts = self.judge(subject, explorer.by_ref().take(batch_size.min(left.requests)))?;
            progress(verdicts.len());
            if started.elapsed() < QUICK_BATCH {
                batch_size = LARGEST_BATCH.min(batch_size * 2);
            }
            for verdict in verdicts {
                left.requests -= 1;
                match verdict {
                    Verdict::Agreed => tally.agreed += 1,
                    Verdict::Refused(reason) => tally.refused.count(reason),
                    Verdict::Explained(reason) => tally.explained.count(reason),
                    Verdict::Unsupported(reason) => tally.unsupported.count(reason),
                    Verdict::Disagreed(found) => {
                        tally.disagreed += 1;
                        if sorts.insert(sort_of(&found)) {
                            disagreements.push(self.shrunk(subject, *found));
                            left.disagreements -= 1;
                        }
                    }
                }
                if left.disagreements == 0 {
                    break;
                }
            }
        }
        Ok(ModelOutcome { tally, disagreements, coverage: explorer.coverage() })
    }

    fn shrunk(&self, subject: &Renderer, mut smallest: Disagreement) -> Disagreement {
        let (symptoms, started) = (symptoms_of(&smallest), Instant::now());
        shrink(smallest.request.clone(), |candidate| {
            if started.elapsed() > LONGEST_SHRINK {
                return false;
            }
            // If an engine breaks down now, what has been found is still worth reporting.
            match self.judge(subject, [candidate.clone()]).ok().and_then(|mut verdicts| verdicts.pop()) {
                Some(Verdict::Disagreed(found)) if symptoms_of(&found) == symptoms => {
                    smallest = *found;
                    true
                }
                _ => false,
            }
        });
        smallest
    }

    fn judge(
        &self,
        subject: &Renderer,
        requests: impl IntoIterator<Item = Request>,
    ) -> Result<Vec<Verdict>, EngineError> {
        let queries: Vec<_> = requests.into_iter().map(|request| self.query(subject, request)).collect();
        let asked: Vec<_> = queries.iter().collect();
        let (expected, actual) =
            rayon::join(|| self.reference.answer(subject, &asked), || self.engine.answer(subject, &asked));
        let responses = expected?.into_iter().zip(actual?);
        let verdicts = queries.into_iter().zip(responses);
        Ok(verdicts
            .map(|(query, (expected, actual))| self.verdict(subject, query, expected, actual))
            .collect())
    }

    fn query(&self, subject: &Renderer, request: Request) -> Query {
        let want: &[Want] =
            match (self.tokens && subject.model().has_tokenizer(), request.continue_final_message.is_off()) {
                (false, _) => &[Want::Text],
                // Transformers gives no mask for a turn that is left open.
                (true, false) => &[Want::Text, Want::InputIds],
                (true, true) => &[Want::Text, Want::InputIds, Want::AssistantMasks],
            };
        Query::new(request, want)
    }

    fn verdict(&self, subject: &Renderer, query: Query, expected: Response, actual: Response) -> Verdict {
        let unusable = |engine: &dyn Engine, response: &Response, kinds: &[FailureKind]| match response {
            Response::Unsupported(why) => Some(format!("{}: {why}", engine.name())),
            Response::Error(failure) if kinds.contains(&failure.kind) => {
                Some(format!("{}: {}", engine.name(), failure.message))
            }
            _ => None,
        };
        // A crash of the engine under test is a find. One of the reference leaves nothing to hold it to.
        if let Some(reason) = unusable(self.reference, &expected, &[FailureKind::Model, FailureKind::Engine])
            .or_else(|| unusable(self.engine, &actual, &[FailureKind::Model]))
        {
            return Verdict::Unsupported(reason);
        }
        match (compare(&expected, &actual), expected) {
            (Comparison::Same, Response::Error(failure)) => Verdict::Refused(failure.message),
            (Comparison::Same, _) => Verdict::Agreed,
            (Comparison::Unsupported, _) => {
                Verdict::Unsupported("the answers have no field in common".into())
            }
            (Comparison::Differs(kind), expected) => match self.engine.explain(subject, &query, &actual) {
                Some(change) => Verdict::Explained(change),
                None => {
                    Verdict::Disagreed(Disagreement { kind, request: query.request, expected, actual }.into())
                }
            },
        }
    }
}

/// The layer that differs, and which side fails.
fn sort_of(found: &Disagreement) -> impl Eq + std::hash::Hash + use<> {
    (found.kind, discriminant(&found.expected), discriminant(&found.actual))
}

/// What shrinking keeps to, so as not to slide to another fault: the sort, and how each error starts.
/// The rest of a message, and its numbers, may change with the request.
fn symptoms_of(found: &Disagreement) -> impl Eq + use<> {
    let opening = |response: &Response| match response {
        Response::Error(failure) => failure.message.chars().filter(|c| c.is_alphabetic()).take(40).collect(),
        _ => String::new(),
    };
    (sort_of(found), opening(&found.expected), opening(&found.actual))
}

//! Runs the probes and the user's rows past the rules, and sums up.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::bench::Bench;
use super::finding::{Audit, DataSummary, PolicyVerdict, Rows, Severity, Skipped, Unrendered};
use super::rule::EVERY_POLICY;
use super::rules::RULES;
use super::step::{Step, steps};
use super::subject::Subject;
use super::witness::{Identity, Witness, witnesses};
use super::{data, probes};
use crate::chat::dataset::{Dataset, Record};
use crate::chat::{LabelPolicy, Request, SampleError};
use crate::files::FileError;
use crate::jinja::{Dialect, TemplateErrorKind};
use crate::model::Model;
use crate::render::{Error, Renderer};

/// Real templates take a small fraction of a second. One that stays just inside the limits of a
/// single render would take hours.
const PATIENCE: Duration = Duration::from_secs(60);

/// The template cannot be audited at all.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AuditError {
    #[error(transparent)]
    Render(#[from] Error),
    #[error("the template renders none of the probes: {0}")]
    NothingRenders(Error),
    #[error("the template is too slow to audit: its probes took over {} s", PATIENCE.as_secs())]
    TooSlow,
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{place}: {cause}")]
    BadRow { place: String, cause: SampleError },
    #[error("the data has no rows")]
    NoRows,
}

/// What the user wants of each rule.
#[derive(Debug, Default)]
pub(crate) struct Levels {
    /// Rules whose findings are left out.
    pub allow: Vec<String>,
    /// Rules whose findings are errors.
    pub deny: Vec<String>,
    pub deny_warnings: bool,
}

/// An audit under way.
pub(crate) struct Auditor {
    bench: Bench,
    /// The first of the most severe witnesses of each finding, and the rows that show it.
    found: IndexMap<Identity, (Witness, Rows)>,
    /// Each spoilt policy, with the index of a rule that spoils it.
    spoilt: Vec<(LabelPolicy, usize)>,
    probes: usize,
    unrendered: Option<Unrendered>,
    data: Option<DataSummary>,
}

/// What one step showed.
struct Sighting {
    witnesses: Vec<Witness>,
    failure: Option<Error>,
}

impl Auditor {
    /// Runs the probes.
    pub fn new(model: Model) -> Result<Self, AuditError> {
        let deadline = Instant::now() + PATIENCE;
        let bench = Bench::new(Subject::new(model)?)?;
        let requests = probes::requests(&bench.subject, &bench.support);
        let probes = requests.len();
        let sightings = (requests.into_par_iter())
            .map(|request| match look(&bench, request) {
                _ if Instant::now() > deadline => Err(AuditError::TooSlow),
                Sighting { failure: Some(error), .. } if is(&error, TemplateErrorKind::Limit) => {
                    Err(error.into())
                }
                sighting => Ok(sighting),
            })
            .collect::<Result<Vec<_>, _>>()?;
        if sightings.iter().all(|sighting| sighting.witnesses.is_empty() && sighting.failure.is_some())
            && let Some(error) = sightings.first().and_then(|sighting| sighting.failure.clone())
        {
            return Err(AuditError::NothingRenders(error));
        }
        let mut auditor =
            Self { bench, found: IndexMap::new(), spoilt: Vec::new(), probes, unrendered: None, data: None };
        sightings.into_iter().for_each(|sighting| auditor.note(sighting));
        Ok(auditor)
    }

    /// Probes with the user's rows too, and counts the rows that show each finding.
    pub fn add_data(&mut self, mut dataset: Dataset, mut advance: impl FnMut(u64)) -> Result<(), AuditError> {
        const BATCH: usize = 128;
        let mut summary = DataSummary::default();
        loop {
            let batch = dataset.by_ref().take(BATCH).collect::<Result<Vec<_>, _>>()?;
            if batch.is_empty() {
                break;
            }
            let rows: Vec<_> = batch.par_iter().map(|record| look_at_row(&self.bench, record)).collect();
            for (record, sightings) in batch.iter().zip(rows) {
                self.note_row(record.place.row, sightings?, &mut summary);
                advance(record.size as u64);
            }
        }
        self.data = Some(Some(summary).filter(|summary| summary.rows > 0).ok_or(AuditError::NoRows)?);
        Ok(())
    }

    fn note_row(&mut self, row: u64, sightings: Vec<Sighting>, summary: &mut DataSummary) {
        summary.rows += 1;
        let mut failures = sightings.iter().filter_map(|sighting| sighting.failure.as_ref());
        if failures.any(|error| is(error, TemplateErrorKind::Raised)) {
            summary.refused.add(row);
        }
        let witnesses = sightings.iter().flat_map(|sighting| &sighting.witnesses);
        let touched: HashSet<_> = witnesses.map(|witness| witness.identity).collect();
        sightings.into_iter().for_each(|sighting| self.note(sighting));
        let found = self.found.iter_mut().filter(|(identity, _)| touched.contains(identity));
        found.for_each(|(_, (_, rows))| rows.add(row));
    }

    fn note(&mut self, Sighting { witnesses, failure }: Sighting) {
        let is_the_templates =
            |error: &Error| is(error, TemplateErrorKind::Raised) || is(error, TemplateErrorKind::Runtime);
        if let Some(error) = failure.filter(|error| !is_the_templates(error)) {
            self.unrendered
                .get_or_insert_with(|| Unrendered { count: 0, reason: error.to_string() })
                .count += 1;
        }
        for witness in witnesses {
            for spoilt in witness.spoils.iter().map(|policy| (*policy, witness.identity.rule)) {
                if !self.spoilt.contains(&spoilt) {
                    self.spoilt.push(spoilt);
                }
            }
            match self.found.get_mut(&witness.identity) {
                Some((best, _)) if witness.severity < best.severity => *best = witness,
                Some(_) => {}
                None => drop(self.found.insert(witness.identity, (witness, Rows::default()))),
            }
        }
    }

    pub fn finish(mut self, levels: &Levels) -> Audit {
        let bench = &self.bench;
        let traced = Renderer::with_dialect(bench.subject.model().clone(), Dialect::Traced);
        let has_data = self.data.is_some();
        self.found.sort_by(|a, _, b, _| a.rule.cmp(&b.rule));
        let mut findings: Vec<_> = Vec::from_iter(self.found.into_values())
            .into_par_iter()
            .filter_map(|(witness, rows)| witness.into_finding(bench, &traced, has_data.then_some(rows)))
            .collect();
        let named = |rules: &[String], rule| rules.iter().any(|name| name == rule);
        let allowed = findings.extract_if(.., |finding| named(&levels.allow, finding.rule)).count();
        for finding in &mut findings {
            if named(&levels.deny, finding.rule)
                || (levels.deny_warnings && finding.severity == Severity::Warning)
            {
                finding.severity = Severity::Error;
            }
        }
        findings.sort_by_key(|finding| finding.severity);

        let verdict = |policy: &LabelPolicy| {
            let rules = self.spoilt.iter().filter(|(spoilt, _)| spoilt == policy).map(|(_, rule)| *rule);
            let because: Vec<_> =
                BTreeSet::from_iter(rules).into_iter().map(|rule| RULES[rule].name).collect();
            PolicyVerdict { policy: *policy, safe: because.is_empty(), because }
        };
        let skipped = RULES
            .iter()
            .filter_map(|rule| Some(Skipped { rule: rule.name, reason: (rule.obstacle)(bench)? }));
        Audit {
            labels: EVERY_POLICY.iter().map(verdict).collect(),
            findings,
            allowed,
            skipped: skipped.collect(),
            probes: self.probes,
            unrendered: self.unrendered,
            data: self.data,
            supports: self.bench.support,
        }
    }
}

fn look(bench: &Bench, request: Request) -> Sighting {
    let step = Step::new(bench, request);
    Sighting { witnesses: witnesses(&step), failure: step.outcome.err() }
}

fn look_at_row(bench: &Bench, record: &Record) -> Result<Vec<Sighting>, AuditError> {
    let conversations = data::conversations(bench, record)
        .map_err(|cause| AuditError::BadRow { place: record.place.to_string(), cause })?;
    Ok(conversations.iter().flat_map(steps).map(|request| look(bench, request)).collect())
}

fn is(error: &Error, kind: TemplateErrorKind) -> bool {
    matches!(error, Error::Template(error) if error.kind == kind)
}

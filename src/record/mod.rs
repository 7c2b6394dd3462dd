//! Writes goldens from the references' answers. Nothing else writes one.

mod changes;

use std::borrow::Cow;

use rayon::prelude::*;

use crate::engine::{Comparison, Engine, Query, Response, compare};
use crate::reference::Reference;
use crate::render::Renderer;
use crate::suite::{
    Golden, GoldenFile, ModelEntry, Plan, Problems, Subject, SuiteError, Topic, Trial, by_topic,
};
pub(crate) use changes::{Change, ChangeKind};

/// What a recording found.
#[derive(Debug, Default)]
pub(crate) struct Recording {
    /// The trials that the references answered.
    pub trials: usize,
    pub changes: Vec<Change>,
    /// The trials on which they gave no verdict.
    pub problems: Problems,
}

pub(crate) struct Recorder<'a> {
    pub plan: &'a Plan<'a>,
    pub reference: &'a Reference,
    /// Finds the changes without making them.
    pub dry_run: bool,
}

impl Recorder<'_> {
    /// Records each file that holds a planned trial, whole, so that its header is true of all of
    /// it. `progress` hears how many more planned trials are done.
    pub fn run(&self, progress: &(dyn Fn(usize) + Sync)) -> Result<Recording, SuiteError> {
        let models = self.plan.models.par_iter().with_max_len(1).map(|(model, trials)| {
            let recording = self.model(model, trials);
            progress(trials.len());
            recording
        });
        let mut whole = Recording::default();
        for part in models.collect::<Result<Vec<_>, _>>()? {
            whole.trials += part.trials;
            whole.changes.extend(part.changes);
            whole.problems.0.extend(part.problems.0);
        }
        let snapshots = &self.plan.suite.snapshots;
        for (model, topic) in &self.plan.orphan_files {
            // Only a file that reads as goldens is ours to delete.
            let Ok(Some(file)) = snapshots.read(model, topic) else {
                let place = crate::suite::Place::new(&snapshots.path(model, topic), 1);
                whole.problems.add(
                    &place,
                    "no trial reads this file, and it holds no goldens that we know; move or delete it",
                );
                continue;
            };
            whole
                .changes
                .extend(file.entries().map(|(name, _)| Change::removed(format!("{model}/{topic}/{name}"))));
            if !self.dry_run {
                snapshots.remove(model, topic)?;
            }
        }
        Ok(whole)
    }

    fn model(&self, entry: &ModelEntry, trials: &[Trial]) -> Result<Recording, SuiteError> {
        let subject = Renderer::new(entry.load()?);
        let present = Subject::of(subject.model()).map_err(|error| entry.place.problem(error.to_string()))?;
        let topics: Vec<(&Topic, Vec<Cow<Query>>)> = by_topic(trials)
            .map(|trials| trials[0].topic)
            .map(|topic| {
                (topic, topic.variants_on(entry).map(|variant| variant.query_for(&subject)).collect())
            })
            .collect();
        // One batch keeps the model on one Python process, which loads its tokenizer once.
        let queries: Vec<&Query> = topics.iter().flat_map(|(_, queries)| queries).map(Cow::as_ref).collect();
        let mut responses = self.reference.answer(&subject, &queries)?.into_iter();

        let snapshots = &self.plan.suite.snapshots;
        let mut recording = Recording::default();
        for (topic, queries) in &topics {
            let old = snapshots.read_to_replace(&entry.name, &topic.name)?;
            let old_goldens = old.as_ref().map(GoldenFile::by_name).unwrap_or_default();
            let prefix = format!("{}/{}/", entry.name, topic.name);
            let (mut goldens, problems_before) = (Vec::new(), recording.problems.0.len());
            for (variant, response) in topic.variants_on(entry).zip(&mut responses) {
                let old = old_goldens.get(variant.name.as_str()).map(|(_, golden)| *golden);
                match golden_for(response, old, subject.model().has_stand_in_tokenizer()) {
                    Ok(golden) => goldens.push((variant, golden)),
                    Err(why) => recording
                        .problems
                        .add(&variant.place, format!("cannot record {prefix}{}: {why}", variant.name)),
                }
            }
            if recording.problems.0.len() > problems_before {
                continue;
            }
            recording.trials += goldens.len();
            let versions =
                self.reference.versions_behind(&queries.iter().map(Cow::as_ref).collect::<Vec<_>>())?;
            let new = GoldenFile::new(present.clone(), versions, goldens);
            if old.as_ref() != Some(&new) {
                recording.changes.extend(changes::between(&prefix, old.as_ref(), &new, subject.model()));
                if !self.dry_run {
                    snapshots.write(&entry.name, &topic.name, &new)?;
                }
            }
        }
        Ok(recording)
    }
}

/// Keeps the old golden where only the last digits of a tensor differ, as they do between processors.
fn golden_for(response: Response, old: Option<&Golden>, hash_ids: bool) -> Result<Golden, String> {
    if let (Some(old), Response::Answer(answer)) = (old.filter(|old| old.has_features()), &response)
        && compare(&old.response(answer.input_ids.as_deref(), |_| None), &response) == Comparison::Same
    {
        return Ok(old.clone());
    }
    Golden::new(response, hash_ids)
}

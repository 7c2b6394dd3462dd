//! From a sample to its training rows.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::conversation::Conversation;
use super::encoder::Treatment;
use super::labels::{Labelled, Labeller};
use super::tokens::shared_length;
use super::{Cause, Error, Renderer, Row, RowOptions, continuation, media, vetting};
use crate::chat::{LabelPolicy, Request, Sample};

/// One conversation of a sample.
struct Side<'s> {
    request: &'s Request,
    weights: &'s [f64],
    completion_start: Option<usize>,
    /// A side of a pair gives just one sequence.
    is_paired: bool,
    with_text: bool,
}

impl Renderer {
    /// The training rows of a sample, in the order of its turns.
    ///
    /// It fails rather than give a row that has lost some of the sample, or whose labels may be wrong.
    /// The request's `add_generation_prompt` is not read, and an empty list of tools counts as none.
    pub fn rows(&self, sample: &Sample, options: &RowOptions) -> Result<Vec<Row>, Error> {
        self.make_rows(sample, options, true)
    }

    /// The same with [`Row::text`] left empty, which halves the memory of a long conversation's rows.
    pub(crate) fn rows_without_text(&self, sample: &Sample, options: &RowOptions) -> Result<Vec<Row>, Error> {
        self.make_rows(sample, options, false)
    }

    fn make_rows(&self, sample: &Sample, options: &RowOptions, with_text: bool) -> Result<Vec<Row>, Error> {
        let mut request = Cow::Borrowed(&sample.request);
        if request.tools.as_ref().is_some_and(Vec::is_empty) {
            request.to_mut().tools = None;
        }
        if !options.generation && !request.continue_final_message.is_off() {
            return Err(continuation::refusal("only a finished turn can be trained"));
        }
        let Sample { weights, completion_start, .. } = sample;
        let side = Side {
            request: &request,
            weights,
            completion_start: *completion_start,
            is_paired: false,
            with_text,
        };
        let mut rows = match &sample.rejected {
            Some(rejected) => vec![self.pair(&side, rejected, sample, options)?],
            None => self.label(&side, sample, options)?,
        };
        rows.iter_mut().for_each(|row| row.extra_info.clone_from(&sample.extra_info));
        Ok(rows)
    }

    fn pair(
        &self,
        chosen: &Side<'_>,
        rejected: &[Json],
        sample: &Sample,
        options: &RowOptions,
    ) -> Result<Row, Error> {
        let mut other = chosen.request.clone();
        other.messages = rejected.to_vec();
        // As in TRL, the prompt is what the two sides have in common.
        let shortest = chosen.request.messages.len().min(rejected.len());
        let common = shared_length(&chosen.request.messages, rejected).min(shortest.saturating_sub(1));
        let completion_start = sample.completion_start.or(Some(common));
        let label = |request, weights| {
            let side = Side { request, weights, completion_start, is_paired: true, ..*chosen };
            self.label(&side, sample, options)?.pop().ok_or_else(nothing_supervised)
        };
        let mut sides = [
            label(chosen.request, chosen.weights)?,
            label(&other, &sample.rejected_weights).map_err(on_rejected_side)?,
        ];
        if options.labels == LabelPolicy::Completion {
            // TRL gives both sides one prompt: the shorter.
            let cut = sides.iter().flat_map(|side| &side.supervised).map(|run| run.tokens.start).min();
            for run in sides.iter_mut().flat_map(|side| &mut side.supervised) {
                run.tokens.start = cut.unwrap_or_default();
            }
        }
        let [chosen, rejected] = sides;
        Ok(chosen.paired_with(rejected))
    }

    fn label(&self, side: &Side<'_>, sample: &Sample, options: &RowOptions) -> Result<Vec<Row>, Error> {
        let is_dropped = |result: &Result<_, Error>| {
            result.as_ref().is_err_and(|error| error.cause() == Cause::MediaDropped)
        };
        let mut result = self.label_as_given(side, sample, options);
        if options.allow.contains(&Cause::MediaDropped) {
            // What the model has no place for is taken out, so that the rest still lines up.
            for media in
                vetting::MEDIA.chunks(1).chain(vetting::MEDIA.windows(2)).chain([&vetting::MEDIA[..]])
            {
                if is_dropped(&result) {
                    let mut request = side.request.clone();
                    vetting::remove_media(&mut request.messages, media);
                    result = self.label_as_given(&Side { request: &request, ..*side }, sample, options);
                }
            }
        }
        result
    }

    fn label_as_given(
        &self,
        side: &Side<'_>,
        sample: &Sample,
        options: &RowOptions,
    ) -> Result<Vec<Row>, Error> {
        vetting::check(&side.request.messages, &options.allow)?;
        let treatment = Treatment {
            escape: options.escape,
            expand_media: vetting::has_media(&side.request.messages),
            media_root: sample.media_root.as_deref(),
        };
        if treatment.expand_media {
            media::check(self, side.request, treatment.media_root, &options.allow)?;
        }
        let conversation = Conversation::treated(self, side.request, treatment)?.for_many_renders();
        let mut labeller = Labeller::new(&conversation, side.weights, treatment, &options.allow)?;
        let row = |labelled| Row::new(labelled, side.with_text);
        if options.generation {
            return Ok(vec![row(labeller.prompt()?)]);
        }

        let (turns, length) = (labeller.turns(), conversation.messages.len());
        let mut rows = Vec::new();
        let mut last: Option<Labelled> = None;
        match (options.labels, side.completion_start, turns.last()) {
            (LabelPolicy::PerTurn, ..) => {
                let skipped = if side.is_paired { turns.len().saturating_sub(1) } else { 0 };
                for &turn in &turns[skipped..] {
                    let next = labeller.turn(turn, last.as_ref().map(|earlier| &earlier.encoded))?;
                    rows.extend(last.replace(next).map(row));
                }
            }
            (LabelPolicy::Assistant, ..) => last = Some(labeller.assistant_turns()?),
            (LabelPolicy::Completion, Some(start), _) => {
                last = Some(labeller.completion(start.min(length), length)?)
            }
            (LabelPolicy::Completion, None, Some(&turn)) => last = Some(labeller.completion(turn, turn + 1)?),
            (LabelPolicy::Completion, None, None) => {}
        }
        rows.extend(last.map(row));

        let is_idle = rows.is_empty() || rows.iter().any(|row| row.supervised.is_empty());
        if is_idle && !options.allow.contains(&Cause::NothingSupervised) {
            return Err(nothing_supervised());
        }
        Ok(rows)
    }
}

fn nothing_supervised() -> Error {
    let message = "nothing is supervised: no assistant turn has both a weight and tokens to train";
    Error::rejected(Cause::NothingSupervised, message)
}

fn on_rejected_side(error: Error) -> Error {
    match error {
        Error::Rejected { cause, message } => {
            Error::rejected(cause, format!("on the rejected side, {message}"))
        }
        Error::Request(message) => Error::Request(format!("on the rejected side, {message}")),
        other => other,
    }
}

//! The label policies: which tokens of one conversation are trained.

use serde_json::Value as Json;

use super::conversation::{Conversation, View};
use super::encoder::{Encoder, Treatment};
use super::loss::{LossCheck, Shown};
use super::tokens::{shared_length, shared_text};
use super::{Cause, Encoded, Error, Supervised, context, prefix, vetting};
use crate::chat::member;

/// A turn that weighs no more than this is not trained.
const NO_WEIGHT: f64 = 1e-6;

pub(super) struct Labelled {
    pub encoded: Encoded,
    pub supervised: Vec<Supervised>,
}

impl Labelled {
    /// Trains every token from `start` on.
    fn tail(encoded: Encoded, start: usize, weight: f64) -> Self {
        Self { supervised: vec![Supervised { tokens: start..encoded.input_ids.len(), weight }], encoded }
    }
}

pub(super) struct Labeller<'c> {
    conversation: &'c Conversation<'c>,
    encoder: Encoder<'c>,
    losses: LossCheck<'c>,
    /// One for each message: 0 unless it is a trained assistant turn.
    weights: Vec<f64>,
}

impl<'c> Labeller<'c> {
    pub fn new(
        conversation: &'c Conversation<'c>,
        weights: &[f64],
        treatment: Treatment<'c>,
        allow: &'c [Cause],
    ) -> Result<Self, Error> {
        if let Some(index) = weights.iter().position(|weight| !weight.is_finite()) {
            return Err(Error::Request(format!("the weight of messages[{index}] is not a finite number")));
        }
        let given = weights.iter().copied().chain(std::iter::repeat(1.0));
        let weigh = |(message, weight)| {
            if vetting::is_assistant(message) && weight > NO_WEIGHT { weight } else { 0.0 }
        };
        Ok(Self {
            conversation,
            encoder: Encoder::new(conversation, treatment)?,
            losses: LossCheck::new(conversation, allow),
            weights: conversation.messages.iter().zip(given).map(weigh).collect(),
        })
    }

    /// The assistant turns that are trained.
    pub fn turns(&self) -> Vec<usize> {
        (0..self.weights.len()).filter(|index| self.weights[*index] > 0.0).collect()
    }

    /// Generation mode: the prompt for a next turn, with nothing trained.
    pub fn prompt(&mut self) -> Result<Labelled, Error> {
        let generation_prompt = self.conversation.request.continue_final_message.is_off();
        let view = View { generation_prompt, ..self.whole() };
        let encoded = self.encoder.encode(view, None)?;
        self.losses.check(&Shown {
            view,
            text: &encoded.rendered.text,
            reply: None,
            is_supervised: &|_| false,
        })?;
        Ok(Labelled { encoded, supervised: Vec::new() })
    }

    /// The conversation up to one turn, which is trained from the end of its prompt.
    pub fn turn(&mut self, index: usize, earlier: Option<&Encoded>) -> Result<Labelled, Error> {
        let thinking = Some(has_reasoning(&self.conversation.messages[index]));
        let view = View { thinking, ..View::finished(index + 1) };
        let encoded = self.encoder.encode(view, earlier)?;
        let prompt = self.prefix_of(&encoded, view.prompt_of(index))?;
        let (text, is_supervised) = (&encoded.rendered.text, &|message| message == index);
        let reply = text.starts_with(&prompt.rendered.text).then_some((index, prompt.rendered.text.len()));
        self.losses.check(&Shown { view, text, reply, is_supervised })?;
        Ok(Labelled::tail(encoded, prompt.input_ids.len(), self.weights[index]))
    }

    /// The messages from `start` to `end` as a completion: trained from where it parts from its prompt.
    pub fn completion(&mut self, start: usize, end: usize) -> Result<Labelled, Error> {
        let view = View::finished(end);
        let encoded = self.encoder.encode(view, None)?;
        let prompt = self.encode_part(view.prompt_of(start), &encoded)?;
        let (text, is_supervised) = (&encoded.rendered.text, &|message| message >= start);
        let shared = shared_text(&prompt.rendered.text, text);
        let reply = (shared == prompt.rendered.text.len()).then_some((start, shared));
        self.losses.check(&Shown { view, text, reply, is_supervised })?;
        let Some(&weight) = self.weights[start..end].iter().rfind(|weight| **weight > 0.0) else {
            return Ok(Labelled { encoded, supervised: Vec::new() });
        };
        let cut = shared_length(&prompt.input_ids, &encoded.input_ids);
        Ok(Labelled::tail(encoded, cut, weight))
    }

    /// The whole conversation, with every assistant turn trained.
    pub fn assistant_turns(&mut self) -> Result<Labelled, Error> {
        let view = self.whole();
        let encoded = self.encoder.encode_with_masks(view)?;
        let supervised = if self.conversation.compiled.template.generation_lines().is_empty() {
            self.turns()
                .into_iter()
                .map(|index| self.between_prefixes(index, &encoded))
                .collect::<Result<_, _>>()?
        } else {
            self.in_generation_blocks(&encoded)?
        };
        let is_supervised = &|message| self.weights[message] > 0.0;
        self.losses.check(&Shown { view, text: &encoded.rendered.text, reply: None, is_supervised })?;
        Ok(Labelled { encoded, supervised })
    }

    fn whole(&self) -> View {
        View::finished(self.weights.len())
    }

    /// A turn lies between the end of its prompt and the end of the conversation cut after it.
    fn between_prefixes(&self, index: usize, whole: &Encoded) -> Result<Supervised, Error> {
        let view = View::finished(index + 1);
        let finished = self.prefix_of(whole, view)?;
        let prompt = self.prefix_of(&finished, view.prompt_of(index))?;
        Ok(Supervised {
            tokens: prompt.input_ids.len()..finished.input_ids.len(),
            weight: self.weights[index],
        })
    }

    fn in_generation_blocks(&self, whole: &Encoded) -> Result<Vec<Supervised>, Error> {
        let blocks = whole.generated.clone()?;
        let messages = &self.conversation.messages;
        let turns =
            Vec::from_iter((0..messages.len()).filter(|index| vetting::is_assistant(&messages[*index])));
        let mut weights = Vec::with_capacity(blocks.len());
        // Blocks do not say whose they are, so they are counted wherever the weight changes.
        for pair in turns.windows(2).filter(|pair| self.weights[pair[0]] != self.weights[pair[1]]) {
            let count = self.conversation.render(View::finished(pair[0] + 1))?.generation_spans()?.len();
            weights.resize(count.max(weights.len()), self.weights[pair[0]]);
        }
        weights.resize(blocks.len(), turns.last().map_or(1.0, |last| self.weights[*last]));
        let runs = blocks.into_iter().zip(weights).map(|(tokens, weight)| Supervised { tokens, weight });
        Ok(runs.filter(|run| run.weight > 0.0).collect())
    }

    /// Encodes a view whose tokens must be the first of `longer`.
    fn prefix_of(&self, longer: &Encoded, view: View) -> Result<Encoded, Error> {
        let shorter = self.encode_part(view, longer)?;
        match prefix::token_break(&self.encoder, view, &shorter, longer) {
            Some(error) => Err(error.into()),
            None => Ok(shorter),
        }
    }

    fn encode_part(&self, view: View, longer: &Encoded) -> Result<Encoded, Error> {
        if view.messages == 0 {
            let message =
                "messages[0] is trained but has no prompt; put a message before it, or give it the weight 0";
            return Err(Error::Request(message.into()));
        }
        self.encoder.encode(view, Some(longer))
    }
}

/// In a field of its own, or in `<think>` tags at the start of the text.
fn has_reasoning(message: &Json) -> bool {
    let content = member(message, "content");
    let text = content.as_str().or_else(|| content[0]["text"].as_str());
    let inline = text.and_then(|text| text.trim_start().strip_prefix("<think>")?.split_once("</think>"));
    context::reasoning(message).is_some_and(|reasoning| reasoning != "")
        || inline.is_some_and(|(reasoning, _)| !reasoning.trim().is_empty())
}

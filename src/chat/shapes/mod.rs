//! From a row of a data set, in any of the usual shapes, to a [`Sample`].

mod attachments;
mod content;
mod error;
mod layout;
mod leftovers;
mod message;
mod nulls;
#[cfg(test)]
mod tests;
mod tools;

use serde_json::{Map, Value};

use super::{Request, Sample, members};
use attachments::Attachments;
use error::{Result, wrong_type};
pub use error::{SampleError, SampleFault};
use layout::{Ending, Layout, Piece};
pub use nulls::Nulls;

/// How rows become samples, where the data leaves a choice.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conversion {
    /// The faults to let through, out of [`SampleFault::ALLOWABLE`].
    pub allow: Vec<SampleFault>,
    /// What a null means in tool arguments, schemas and results.
    pub nulls: Nulls,
    /// What joins Alpaca's `instruction` to its `input`: a line break by default.
    pub input_separator: String,
    /// Leaves arguments that are a string of JSON as they are, for a template that only prints them.
    pub keep_argument_strings: bool,
    /// Puts a tool that is a bare schema into `{"type": "function", "function": …}`, for a template that looks there.
    pub wrap_tools: bool,
}

impl Default for Conversion {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            nulls: Nulls::default(),
            input_separator: "\n".into(),
            keep_argument_strings: false,
            wrap_tools: false,
        }
    }
}

impl Sample {
    /// Reads a row of a data set, and tells its shape from its keys: OpenAI's or Transformers'
    /// `messages`, LLaMA-Factory's samples, ShareGPT, Alpaca, prompt and completion, chosen and
    /// rejected, or a bare list of messages. [`Conversion`] has the options.
    ///
    /// ```
    /// use chatparity::Sample;
    /// use serde_json::json;
    ///
    /// let sample = Sample::from_json(json!({"instruction": "Add.", "input": "2 + 2", "output": "4"}))?;
    /// assert_eq!(sample.request.messages[0], json!({"role": "user", "content": "Add.\n2 + 2"}));
    /// # Ok::<(), chatparity::SampleError>(())
    /// ```
    pub fn from_json(row: Value) -> Result<Self> {
        Conversion::default().sample(row)
    }
}

/// One conversation, converted.
#[derive(Default)]
struct Side {
    messages: Vec<Value>,
    weights: Vec<f64>,
}

impl Conversion {
    /// As [`Sample::from_json`], with these options.
    pub fn sample(&self, row: Value) -> Result<Sample> {
        self.sample_and_metadata(row).map(|(sample, _)| sample)
    }

    /// The sample, and the members of the row that it does not use.
    pub(crate) fn sample_and_metadata(&self, row: Value) -> Result<(Sample, Map<String, Value>)> {
        let mut row = match row {
            Value::Object(row) => row,
            messages @ Value::Array(_) => object([("messages", messages)]),
            other => return Err(wrong_type("a row", "an object", &other)),
        };
        nulls::drop_members(&mut row);
        let extra_info = row.shift_remove("extra_info");
        if self.nulls.are_padding(&row) {
            row.values_mut().for_each(nulls::drop_everywhere);
        }
        let mut sample =
            Sample { request: take_settings(&mut row, self.wrap_tools)?, extra_info, ..Sample::default() };
        let layout = Layout::take_from(&mut row, &self.input_separator)?;
        self.add_messages(&mut sample, layout, Attachments::take_from(&mut row)?)?;
        self.check_leftovers(&row, &sample)?;
        Ok((sample, row))
    }

    fn add_messages(&self, sample: &mut Sample, layout: Layout, attachments: Attachments) -> Result<()> {
        let Layout { opening, ending } = layout;
        let prompt_length = opening.iter().map(|piece| piece.messages.len()).sum();
        let mut main = match ending {
            Ending::None => self.side(opening, None, attachments)?,
            Ending::Completion(completion) => {
                sample.completion_start = Some(prompt_length);
                self.side(opening, Some(completion), attachments)?
            }
            Ending::Pair { chosen, rejected } => {
                let trains_last_turn = chosen.key == "chosen_messages";
                let is_whole = message::role_of(&chosen.messages[0]) != Some("assistant");
                let chosen = self.side(opening.clone(), Some(chosen), attachments.clone())?;
                let mut rejected = self.side(opening, Some(rejected), attachments)?;
                if !trains_last_turn {
                    let start = if is_whole { shared_messages(&chosen, &rejected) } else { prompt_length };
                    rejected.weights[..start].fill(0.0);
                    sample.completion_start = Some(start);
                }
                (sample.rejected, sample.rejected_weights) = (Some(rejected.messages), rejected.weights);
                chosen
            }
        };
        main.weights[..sample.completion_start.unwrap_or(0)].fill(0.0);
        (sample.request.messages, sample.weights) = (main.messages, main.weights);
        Ok(())
    }

    fn side(&self, opening: Vec<Piece>, ending: Option<Piece>, mut attachments: Attachments) -> Result<Side> {
        let mut side = Side::default();
        for Piece { key, messages } in opening.into_iter().chain(ending) {
            for (index, message) in messages.into_iter().enumerate() {
                let (message, weight) = (self.message(message, &mut attachments))
                    .map_err(|error| error.within(format_args!("{key}[{index}]")))?;
                side.messages.push(message);
                side.weights.push(weight);
            }
        }
        attachments.finish()?;
        Ok(side)
    }

    /// These options with each other way to spell tools and their calls.
    pub(crate) fn respellings(&self) -> [Self; 3] {
        [(true, false), (false, true), (true, true)].map(|(keep_argument_strings, wrap_tools)| Self {
            keep_argument_strings,
            wrap_tools,
            ..self.clone()
        })
    }

    /// The same options, for a source that has already dropped its padding.
    pub(crate) fn without_guessing_nulls(&self) -> Self {
        let nulls = if self.nulls == Nulls::Auto { Nulls::Keep } else { self.nulls };
        Self { nulls, ..self.clone() }
    }

    /// Fails unless the fault is allowed.
    fn tolerate(&self, fault: SampleFault, message: String) -> Result<()> {
        if self.allow.contains(&fault) { Ok(()) } else { Err(fault.because(message)) }
    }
}

/// The prompt of two whole conversations is what they share, short of the last message of either.
fn shared_messages(chosen: &Side, rejected: &Side) -> usize {
    let most = chosen.messages.len().min(rejected.messages.len()) - 1;
    chosen.messages.iter().zip(&rejected.messages).take(most).take_while(|(a, b)| a == b).count()
}

/// All of the request but its messages.
fn take_settings(row: &mut Map<String, Value>, wrap_tools: bool) -> Result<Request> {
    let mut list = |key: &str| match row.shift_remove(key) {
        Some(value) => tools::objects(&format!("`{key}`"), value),
        None => Ok(Vec::new()),
    };
    let mut tools = list("tools")?;
    for bare in tools.iter_mut().filter(|tool| wrap_tools && !tool.contains_key("function")) {
        *bare = tools::of_type_function(std::mem::take(bare));
    }
    tools.extend(list("functions")?.into_iter().map(tools::of_type_function));
    let mut request = Request::default();
    // As in TRL, an empty list is none: some templates announce tools for any list.
    let unless_empty =
        |items: Vec<_>| (!items.is_empty()).then(|| items.into_iter().map(Value::from).collect());
    request.tools = unless_empty(tools);
    request.documents = unless_empty(list("documents")?);
    request.documents.iter_mut().flatten().for_each(nulls::drop_everywhere);

    let given = row.shift_remove("chat_template_kwargs").unwrap_or_default();
    let mut kwargs = match tools::unpacked("`chat_template_kwargs`", given)? {
        Value::Null => Map::new(),
        Value::Object(kwargs) => kwargs,
        other => return Err(wrong_type("`chat_template_kwargs`", "an object", &other)),
    };
    nulls::drop_members(&mut kwargs);
    if let Some((key, thinking)) = take(row, &["enable_thinking"]) {
        kwargs.entry(key).or_insert(thinking);
    }
    request.chat_template_kwargs = kwargs;
    Ok(request)
}

/// Takes out the first of these members that the object has.
fn take<'k>(object: &mut Map<String, Value>, keys: &[&'k str]) -> Option<(&'k str, Value)> {
    keys.iter().find_map(|key| Some((*key, members::remove(object, key)?)))
}

fn object<const N: usize>(members: [(&str, Value); N]) -> Map<String, Value> {
    members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn text_part(text: impl Into<Value>) -> Value {
    object([("type", "text".into()), ("text", text.into())]).into()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

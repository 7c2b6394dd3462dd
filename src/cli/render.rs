//! `chatparity render`

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use jiff::civil::DateTime;
use serde_json::Value;

use super::output::{PlainFormat, print_exactly};
use super::{Globals, Result, Verdict, conversation, say};
use crate::chat::{ContentFormat, Continuation, Escape, LabelPolicy, Request};
use crate::engine::{Answer, Builtin, Failure, Query, Response, Want};
use crate::jinja::TemplateErrorKind;
use crate::render::{Error, IGNORE_INDEX, Renderer, has_media};
use crate::report::{render, visible};

/// Show one conversation: its text, or its tokens with the trained ones coloured.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  echo '[{role: user, content: Hi}]' | chatparity render -m HuggingFaceTB/SmolLM3-3B --prompt
  chatparity render -m ./model chat.json --kwarg enable_thinking=false
  chatparity render -m smollm3 chat.yaml --tokens")]
pub(super) struct Arguments {
    /// JSON or YAML: a list of messages, or a whole request [default: stdin].
    file: Option<PathBuf>,
    /// A Hub id, a model folder, a .jinja or .gguf file, or a name in cases/models.yaml.
    #[arg(short, long)]
    model: String,
    /// Use this template instead of the model's.
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// End with the generation prompt.
    #[arg(short = 'p', long, visible_alias = "prompt")]
    add_generation_prompt: bool,
    /// Leave the last message open.
    #[arg(long, conflicts_with = "add_generation_prompt")]
    continue_final_message: bool,
    /// Set a template variable. A value that is not JSON is a string.
    #[arg(long = "kwarg", value_name = "NAME=VALUE", value_parser = kwarg)]
    kwargs: Vec<(String, Value)>,
    /// The time that the template sees, such as 2026-03-04T05:06:07.
    #[arg(long, value_name = "TIME", value_parser = crate::chat::clock::parse)]
    now: Option<DateTime>,
    /// Convert each message's content first.
    #[arg(long, value_enum, value_name = "FORMAT")]
    content_format: Option<ContentFormat>,
    /// Show the tokens. The trained ones are the generation blocks', or else the last turn's.
    #[arg(short, long)]
    tokens: bool,
    /// Show the tokens, trained by this policy.
    #[arg(long, value_enum, value_name = "POLICY")]
    labels: Option<LabelPolicy>,
    /// Encode these tokens in the data as ordinary text [default: off, as in Transformers].
    #[arg(long, value_enum)]
    escape: Option<Escape>,
    /// With json, the answer is written as the engine protocol has it.
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub(super) fn kwarg(text: &str) -> Result<(String, Value)> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as enable_thinking=false")?;
    let value = match value {
        // As strings, Python's spellings would all be true to a template.
        "True" => true.into(),
        "False" => false.into(),
        "None" => Value::Null,
        _ => value.parse().unwrap_or_else(|_| value.into()),
    };
    Ok((name.into(), value))
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    // The process ends next, and taking a tokenizer apart is slow.
    let renderer =
        ManuallyDrop::new(Renderer::new(globals.model(&arguments.model, arguments.template.as_deref())?));
    let mut query = conversation::read(arguments.file.as_deref())?;
    arguments.apply_to(&mut query);
    let with_tokens = arguments.tokens || query.labels.is_some();
    if with_tokens {
        renderer.model().tokenizer()?;
        want_tokens(&renderer, &mut query);
    } else if arguments.format == PlainFormat::Terminal {
        query.want = vec![Want::Text];
    }
    let mut answer = match Builtin::respond(&renderer, &query) {
        Response::Answer(answer) => answer,
        Response::Error(Failure { message, .. }) | Response::Unsupported(message) => {
            return Err(template_failure(&renderer, &query.request).unwrap_or(message).into());
        }
    };

    if with_tokens && query.labels.is_none() {
        label_last_turn(&renderer, &query.request, &mut answer);
    }
    if with_tokens || arguments.format == PlainFormat::Json {
        arguments.format.emit(|| render::tokens(&answer, renderer.model()), || &answer)?;
        return Ok(Verdict::Pass);
    }
    let text = answer.text.unwrap_or_default();
    let has_controls = text.contains(|c: char| c.is_control() && !"\n\t".contains(c));
    if has_controls && io::stdout().is_terminal() {
        say("note", "control characters are shown as escapes; a pipe or a file gets the exact text");
        print_exactly(&visible::block(&text))?;
    } else {
        print_exactly(&text)?;
    }
    Ok(Verdict::Pass)
}

impl Arguments {
    fn apply_to(&self, query: &mut Query) {
        let request = &mut query.request;
        request.add_generation_prompt |= self.add_generation_prompt;
        if self.continue_final_message {
            request.continue_final_message = Continuation::Content(true);
        }
        request.chat_template_kwargs.extend(self.kwargs.iter().cloned());
        request.now = self.now.or(request.now);
        request.content_format = self.content_format.or(request.content_format);
        query.labels = self.labels.or(query.labels);
        query.escape = self.escape.or(query.escape);
    }
}

fn want_tokens(renderer: &Renderer, query: &mut Query) {
    let has_blocks =
        renderer.template_for(&query.request).is_ok_and(|template| !template.generation_lines().is_empty());
    query.want = vec![Want::Text, Want::InputIds];
    if query.labels.is_some() {
        query.want.push(Want::Labels);
    } else if query.request.continue_final_message.is_off() {
        query.want.push(if !has_blocks && query.ends_in_answer() {
            Want::Prompt
        } else {
            Want::AssistantMasks
        });
        query.want.extend(has_media(&query.request.messages).then_some(Want::Features));
    }
}

/// Trains what follows the prompt. Unlike a label policy, this leaves the request as it was given.
fn label_last_turn(renderer: &Renderer, request: &Request, answer: &mut Answer) {
    let (Some(prompt), Some(ids)) = (answer.prompt, &answer.input_ids) else { return };
    if prompt.length > 0 && prompt.shared == prompt.length {
        let label = |(at, id): (usize, &u32)| if at < prompt.length { IGNORE_INDEX } else { (*id).into() };
        answer.labels = Some(ids.iter().enumerate().map(label).collect());
        return;
    }
    let why = renderer.prompt_break(request).map_or("it has no prompt".into(), |it| it.to_string());
    say("warning", &format!("the last turn cannot be labelled: {why}"));
}

/// If the template is at fault, its failure and the line of its source.
fn template_failure(renderer: &Renderer, request: &Request) -> Option<String> {
    let Err(Error::Template(failure)) = renderer.render(request) else { return None };
    let lead = match failure.kind {
        TemplateErrorKind::Raised => "the template refuses this conversation",
        TemplateErrorKind::Syntax => "the template does not compile",
        _ => "cannot render the template",
    };
    let excerpt = renderer.source_for(request).ok().zip(failure.line);
    let excerpt = excerpt.and_then(|(source, line)| render::source_line(source, line));
    Some(format!("{lead}: {failure}{}", excerpt.unwrap_or_default()))
}

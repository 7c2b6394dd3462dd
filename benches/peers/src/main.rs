//! The Rust peers' side of the benchmark. `benches/run.py` builds and runs it.

mod plain_loop;
#[path = "../../library/timing.rs"]
mod timing;

use std::collections::HashMap;
use std::convert::identity;
use std::fs::read_to_string;

use hf_chat_template::{ChatTemplate, RenderInput};
use llm_tokenizer::chat_template::{ChatTemplateParams, ChatTemplateProcessor};
use serde::Deserialize;
use serde_json::Value;
use timing::{Result, time_job};

/// The allocator that chatparity uses, so that no ratio is owed to it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Deserialize)]
struct Request {
    messages: Vec<Value>,
    tools: Option<Vec<Value>>,
    #[serde(default)]
    chat_template_kwargs: HashMap<String, Value>,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["hf-chat-template", job] => hf_chat_template(job),
        ["llm-tokenizer", job] => llm_tokenizer(job),
        ["encode", model, data] => plain_loop::encode(model, data, None),
        ["encode", model, data, output] => plain_loop::encode(model, data, Some(output)),
        _ => Err("the benchmark is `python3 benches/run.py`".into()),
    }
}

fn hf_chat_template(job: &str) -> Result<()> {
    let prepare = |request| {
        let Request { messages, tools, chat_template_kwargs } = serde_json::from_value(request)?;
        Ok(RenderInput {
            messages: serde_json::from_value(messages.into())?,
            tools: tools.unwrap_or_default(),
            extra: chat_template_kwargs.into_iter().collect(),
            ..RenderInput::default()
        })
    };
    let load = |path: &_| Ok(ChatTemplate::from_str(&read_to_string(path)?)?);
    time_job(job, load, prepare, |template, input| Ok(template.render(input)?), identity)
}

fn llm_tokenizer(job: &str) -> Result<()> {
    let render = |template: &ChatTemplateProcessor, request: &Request| {
        let parameters = ChatTemplateParams {
            tools: request.tools.as_deref(),
            template_kwargs: Some(&request.chat_template_kwargs),
            ..ChatTemplateParams::default()
        };
        Ok(template.apply_chat_template(&request.messages, parameters)?)
    };
    let load = |path: &_| Ok(ChatTemplateProcessor::new(read_to_string(path)?)?);
    time_job(job, load, |request| Ok(serde_json::from_value(request)?), render, identity)
}

//! The renderer as its callers use it, on the tiny model with templates of our own.

mod escaping;
mod labelling;
mod losses;
mod requests;
#[cfg(feature = "harness")]
mod sharing;

use serde_json::{Value as Json, json};

use super::*;
use crate::chat::{Escape, LabelPolicy, Request, Sample};
use crate::model::tests::{seeded, tiny};

/// Shows reasoning only in the last turn, taking it from a field or from tags in the text.
const FORGETFUL: &str = r"
{%- for m in messages %}
    {%- set parts = m.content.split('</think>') if m.role == 'assistant' else [m.content] %}
    {%- set thought = m.reasoning_content or (parts[:-1] | join).replace('<think>', '') %}
    {%- set text = parts[-1] %}
    {{- '<|im_start|>' + m.role + '\n' }}
    {%- if loop.last and thought %}{{ '<think>' + thought.strip() + '</think>' }}{% endif %}
    {{- text.strip() + '<|im_end|>' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";

fn renderer(template: &str) -> Renderer {
    Renderer::new(tiny().with_template(template))
}

/// ChatML with no generation blocks, in which `body` prints the message `m`.
fn chatml(body: &str) -> Renderer {
    renderer(&format!(
        "{{% for m in messages %}}<|im_start|>{{{{ m.role }}}}\n{body}<|im_end|>{{% endfor %}}\
         {{% if add_generation_prompt %}}<|im_start|>assistant\n{{% endif %}}"
    ))
}

fn user(content: impl Into<Json>) -> Json {
    json!({"role": "user", "content": content.into()})
}

fn assistant(content: impl Into<Json>) -> Json {
    json!({"role": "assistant", "content": content.into()})
}

fn thinker(reasoning: &str, content: &str) -> Json {
    json!({"role": "assistant", "reasoning_content": reasoning, "content": content})
}

fn caller(name: &str, arguments: Json) -> Json {
    json!({"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
}

fn tool(content: impl Into<Json>) -> Json {
    json!({"role": "tool", "content": content.into()})
}

fn sample(messages: impl IntoIterator<Item = Json>) -> Sample {
    Request::new(messages).into()
}

fn policy(labels: LabelPolicy) -> RowOptions {
    RowOptions { labels, ..RowOptions::default() }
}

fn decode(renderer: &Renderer, ids: &[u32]) -> String {
    renderer.model().tokenizer().unwrap().decode(ids)
}

/// The text of each run of trained tokens.
fn trained(renderer: &Renderer, row: &Row) -> Vec<String> {
    row.supervised.iter().map(|run| decode(renderer, &row.input_ids[run.tokens.clone()])).collect()
}

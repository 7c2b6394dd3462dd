//! A message's content: a string, Transformers' or OpenAI's parts, or LLaMA-Factory's blocks.

use serde_json::{Map, Value};

use super::attachments::{self, Attachments, KINDS};
use super::error::{Result, malformed, wrong_type};
use super::{Conversion, nulls, take, text_part};

/// Content, sorted into the fields where templates look for it.
#[derive(Default)]
pub(super) struct Content {
    pub content: Value,
    pub reasoning: String,
    pub calls: Vec<Value>,
}

impl Conversion {
    pub(super) fn content(&self, given: Value, attachments: &mut Attachments) -> Result<Content> {
        let mut sorted = Content::default();
        let mut parts = Vec::new();
        match given {
            Value::String(text) if attachments.has_tag(&text) => attachments.split(&text, &mut parts),
            text @ Value::String(_) => return Ok(Content { content: text, ..sorted }),
            Value::Array(blocks) => {
                let in_blocks = blocks.iter().all(|block| !block["value"].is_null());
                for (index, block) in blocks.into_iter().enumerate() {
                    self.block(block, attachments, &mut parts, &mut sorted)
                        .map_err(|error| error.within(format_args!("block {index}")))?;
                }
                // LLaMA-Factory joins its text blocks. Parts are left for the template to join.
                if in_blocks && parts.iter().all(|part| part["type"] == "text") {
                    let text: String = parts.iter().filter_map(|part| part["text"].as_str()).collect();
                    return Ok(Content { content: text.into(), ..sorted });
                }
            }
            other => return Err(wrong_type("the content", "a string or a list of blocks", &other)),
        }
        Ok(Content { content: parts.into(), ..sorted })
    }

    fn block(
        &self,
        block: Value,
        attachments: &mut Attachments,
        parts: &mut Vec<Value>,
        sorted: &mut Content,
    ) -> Result<()> {
        let Value::Object(mut block) = block else { return Err(wrong_type("it", "an object", &block)) };
        nulls::drop_members(&mut block);
        let Some(Value::String(written)) = block.get("type") else {
            return Err(malformed("it has no `type`"));
        };
        let kind = written.to_ascii_lowercase();
        let bare = kind.trim_start_matches("input_").trim_start_matches("output_").trim_end_matches("_url");
        match bare {
            "text" => match text_of(&mut block)? {
                text if attachments.has_tag(&text) => attachments.split(&text, parts),
                text => parts.push(text_part(text)),
            },
            "reasoning" => sorted.reasoning += &text_of(&mut block)?,
            "tool_call" => {
                let call = block.shift_remove("value").unwrap_or_else(|| block.into());
                sorted.calls.extend(self.calls("the tool call", call)?);
            }
            _ => {
                if let Some(index) = KINDS.iter().position(|media| media.name == bare) {
                    let name = KINDS[index].name;
                    let url = format!("{name}_url");
                    let file = match take(&mut block, &["value", name, &url, &kind, "url", "path"]) {
                        Some((_, file)) => attachments::source(file)?,
                        None => attachments.next(index),
                    };
                    block.extend([("type".into(), name.into()), (name.into(), file.into())]);
                }
                // Labelling refuses a type that it does not know.
                parts.push(block.into());
            }
        }
        Ok(())
    }
}

fn text_of(block: &mut Map<String, Value>) -> Result<String> {
    match (block.swap_remove("text"), block.swap_remove("value")) {
        (Some(Value::String(text)), None) | (None, Some(Value::String(text))) => Ok(text),
        (Some(other), None) | (None, Some(other)) => Err(wrong_type("its text", "a string", &other)),
        _ => Err(malformed("it must have one of `text` and `value`")),
    }
}

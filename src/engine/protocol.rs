//! The engine protocol: JSON Lines, with one response for each request.

use std::io::{self, BufRead, BufReader, Read};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Answer, Failure, Query, Response, Want};
use crate::chat::clock;

/// The longest line that either side reads.
const MAX_LINE_BYTES: u64 = 256 << 20;

const FIELDS: &str = "id, model, messages, tools, documents, add_generation_prompt, continue_final_message, \
    chat_template, chat_template_kwargs, now, want, content_format, labels, rejected, escape and media_root";

/// A line of text, or why it is not one.
pub(crate) type Line = Result<String, String>;

/// The next line that is not blank.
pub(crate) fn read_line(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    read_line_within(input, MAX_LINE_BYTES)
}

/// The next line, and up to `most` in all of those that have come with it. It waits only for the first.
pub(crate) fn read_lines(input: &mut BufReader<impl Read>, most: usize) -> io::Result<Vec<Line>> {
    let mut lines = Vec::from_iter(read_line(input)?);
    let end = memchr::memrchr(b'\n', input.buffer()).map_or(0, |last| last + 1);
    let mut waiting = &input.buffer()[..end];
    while lines.len() < most
        && let Some(line) = read_line(&mut waiting)?
    {
        lines.push(line);
    }
    input.consume(end - waiting.len());
    Ok(lines)
}

fn read_line_within(input: &mut impl BufRead, limit: u64) -> io::Result<Option<Line>> {
    loop {
        let mut bytes = Vec::new();
        if input.by_ref().take(limit + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if bytes.len() as u64 > limit && !bytes.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            return Ok(Some(Err(format!("the line is longer than {} MiB", limit >> 20))));
        }
        // Joining files leaves a byte-order mark at the start of any line.
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        if !bytes.trim_ascii().is_empty() {
            return Ok(Some(String::from_utf8(bytes).map_err(|error| {
                format!("the line is not UTF-8, from byte {}", error.utf8_error().valid_up_to() + 1)
            })));
        }
    }
}

/// A request as it was read.
pub(crate) struct Received<'line> {
    /// As written, and kept even when the rest of the request is wrong.
    pub id: &'line RawValue,
    pub body: Body,
}

/// The model's name and the query, or what is wrong with them.
pub(crate) type Body = Result<(String, Query), String>;

impl Received<'_> {
    pub fn unreadable(cause: String) -> Self {
        Self { id: RawValue::NULL, body: Err(cause) }
    }
}

pub(crate) fn parse_request(line: &str) -> Received<'_> {
    match serde_json::from_str::<IndexMap<String, &RawValue>>(line) {
        Ok(fields) => {
            Received { id: fields.get("id").copied().unwrap_or(RawValue::NULL), body: body(&fields) }
        }
        Err(error) if error.is_data() => Received::unreadable("a request must be a JSON object".into()),
        Err(error) => Received::unreadable(format!(
            "the line is not JSON: {} at column {}",
            without_position(&error),
            error.column()
        )),
    }
}

fn body(fields: &IndexMap<String, &RawValue>) -> Body {
    let (mut model, mut messages) = (None, None);
    let mut query = Query::default();
    let mut want = None;
    for (name, raw) in fields {
        let field = Field { name, raw };
        let request = &mut query.request;
        match name.as_str() {
            "id" => {}
            "model" => model = field.read()?,
            "messages" => messages = field.read()?,
            "tools" => request.tools = field.read()?,
            "documents" => request.documents = field.read()?,
            "add_generation_prompt" => request.add_generation_prompt = field.read()?,
            "continue_final_message" => request.continue_final_message = field.read()?,
            "chat_template" => request.chat_template = field.read()?,
            "chat_template_kwargs" => request.chat_template_kwargs = field.read()?,
            "now" => request.now = field.read_with(clock::deserialize)?,
            "content_format" => request.content_format = field.read()?,
            "want" => want = field.read()?,
            "labels" => query.labels = field.read()?,
            "rejected" => query.rejected = field.read()?,
            "escape" => query.escape = field.read()?,
            "media_root" => query.media_root = field.read()?,
            _ => {
                return Err(format!(
                    "unknown field `{name}`: a template's own variables go in `chat_template_kwargs`, \
                     and the fields are {FIELDS}"
                ));
            }
        }
    }
    let model = model.ok_or("the request has no `model`")?;
    query.request.messages = messages.ok_or("the request has no `messages`")?;
    query.want = want.unwrap_or_else(|| vec![Want::Text]);
    Ok((model, query))
}

struct Field<'a> {
    name: &'a str,
    raw: &'a RawValue,
}

impl Field<'_> {
    /// A null reads as if the field were absent.
    fn read<T: DeserializeOwned + Default>(&self) -> Result<T, String> {
        self.read_with(Option::deserialize).map(Option::unwrap_or_default)
    }

    fn read_with<'a, T>(&'a self, read: fn(&'a RawValue) -> serde_json::Result<T>) -> Result<T, String> {
        read(self.raw).map_err(|error| format!("`{}`: {}", self.name, without_position(&error)))
    }
}

fn without_position(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).into()
}

pub(super) fn request_line(id: u64, model: &str, query: &Query) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Sent<'a> {
        id: u64,
        model: &'a str,
        #[serde(flatten)]
        query: &'a Query,
    }
    to_line(&Sent { id, model, query })
}

pub(crate) fn response_line(id: &RawValue, response: &Response) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Sent<'a> {
        id: &'a RawValue,
        #[serde(flatten)]
        answer: Option<&'a Answer>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a Failure>,
        #[serde(skip_serializing_if = "Option::is_none")]
        unsupported: Option<&'a str>,
    }
    let empty = Sent { id, answer: None, error: None, unsupported: None };
    to_line(&match response {
        Response::Answer(answer) => Sent { answer: Some(answer), ..empty },
        Response::Error(failure) => Sent { error: Some(failure), ..empty },
        Response::Unsupported(why) => Sent { unsupported: Some(why), ..empty },
    })
}

fn to_line(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// Reads the response to request `id`. Fields that we do not know are an engine's own business.
pub(super) fn parse_response(line: &str, id: u64) -> Result<Response, String> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<u64>,
        error: Option<Failure>,
        unsupported: Option<String>,
    }
    if !line.trim_start().starts_with('{') {
        return Err("it is not a JSON object".into());
    }
    let envelope: Envelope = serde_json::from_str(line).map_err(|error| without_position(&error))?;
    match envelope {
        Envelope { id: None, .. } => Err("it has no `id`".into()),
        Envelope { id: Some(other), .. } if other != id => Err(format!("its `id` is {other}, not {id}")),
        Envelope { error: Some(failure), .. } => Ok(Response::Error(failure)),
        Envelope { unsupported: Some(why), .. } => Ok(Response::Unsupported(why)),
        _ => serde_json::from_str(line).map(Response::Answer).map_err(|error| without_position(&error)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::chat::{ContentFormat, Continuation, Escape, LabelPolicy, Request};
    use crate::engine::FailureKind;

    #[test]
    fn every_field_of_a_query_survives_the_wire() {
        let query = Query {
            request: Request {
                messages: vec![json!({"role": "user", "content": "a\nb", "n": 1e-7})],
                tools: Some(vec![]),
                documents: Some(vec![json!({"title": "t"})]),
                add_generation_prompt: true,
                continue_final_message: Continuation::Field("thinking".into()),
                chat_template_kwargs: [("enable_thinking".to_owned(), json!(null))].into_iter().collect(),
                chat_template: Some("{{ 1 }}".into()),
                now: Some(jiff::civil::datetime(2026, 3, 4, 5, 6, 7, 0)),
                content_format: Some(ContentFormat::Auto),
            },
            want: vec![Want::InputIds, Want::Labels],
            labels: Some(LabelPolicy::Completion),
            rejected: Some(json!({"role": "assistant"})),
            escape: Some(Escape::Control),
            media_root: Some("media".into()),
        };
        let line = String::from_utf8(request_line(7, "m", &query).unwrap()).unwrap();
        let received = parse_request(&line);
        assert_eq!((received.id.get(), received.body), ("7", Ok(("m".into(), query))));
    }

    #[test]
    fn every_kind_of_response_survives_the_wire() {
        let answer = Answer { text: Some("\n".into()), labels: Some(vec![-100, 3]), ..Answer::default() };
        let id = RawValue::from_string("7".into()).unwrap();
        for response in [
            Response::Answer(answer.into()),
            Response::Error(Failure { kind: FailureKind::Template, message: "no".into() }),
            Response::Unsupported("why".into()),
        ] {
            let line = String::from_utf8(response_line(&id, &response).unwrap()).unwrap();
            assert_eq!(parse_response(&line, 7), Ok(response));
            assert_eq!(parse_response(&line, 8), Err("its `id` is 7, not 8".into()));
        }
    }

    #[test]
    fn a_batch_holds_only_lines_that_are_whole() {
        let mut input = BufReader::new(b"a\nb\nc\n\nd\n \ne".chain(&b"f\n"[..]));
        let batches = [2, 9, 9, 9].map(|most| read_lines(&mut input, most).unwrap());
        let texts = batches.map(|lines| lines.into_iter().flatten().collect::<String>());
        assert_eq!(texts, ["a\nb\n", "c\nd\n", "ef\n", ""]);
    }

    #[test]
    fn reading_goes_on_after_a_line_that_is_too_long_or_not_text() {
        let mut input = &b"\xef\xbb\xbf{}\r\n \r\n123456789\na\xff\n12345678"[..];
        let lines: Vec<_> = std::iter::from_fn(|| read_line_within(&mut input, 8).unwrap()).collect();
        assert_eq!(lines[0], Ok("{}\r\n".into()));
        assert!(lines[1].as_ref().unwrap_err().contains("longer than"));
        assert_eq!(lines[2..], [Err("the line is not UTF-8, from byte 2".into()), Ok("12345678".into())]);
    }
}

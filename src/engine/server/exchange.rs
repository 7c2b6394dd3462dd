//! One query to a server, and its reply as a response.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};

use super::http::Fault;
use super::{Api, Server, api, clock};
use crate::chat::Request;
use crate::engine::{Answer, EngineError, FailureKind, Query, Response, Want, excerpt};
use crate::render::Renderer;

/// Where a server renders, and its name for the model.
#[derive(Clone)]
pub(super) struct Route {
    pub endpoint: &'static str,
    pub model: Option<String>,
}

/// How a server stands to one model.
#[derive(Clone, Default)]
pub(super) struct Served {
    /// It runs a template that comes with a request.
    pub takes_templates: bool,
    /// It has not got the model's template, so every request brings it, and its special tokens.
    pub sends_template: bool,
    /// It leaves a final assistant turn open, asked or not.
    pub prefills: bool,
    /// llama.cpp takes this off the prompt, because its tokenizer will put it back.
    pub added_bos: Option<String>,
}

pub(super) struct Exchange<'a> {
    pub server: &'a Server,
    pub route: &'a Route,
    pub subject: &'a Renderer,
    pub served: Served,
}

impl Exchange<'_> {
    pub fn respond(&self, query: &Query) -> Result<Response, EngineError> {
        if let Some(why) = query.beyond_serving() {
            return Ok(Response::Unsupported(why.into()));
        }
        let request = match self.subject.with_content_converted(&query.request) {
            Ok(request) => request,
            Err(error) => return Ok(Response::Unsupported(error.to_string())),
        };
        let body = match self.body(&request) {
            Ok(body) => body,
            Err(why) => return Ok(Response::Unsupported(why.into())),
        };
        let sent = jiff::ZonedDateTime::now().datetime();
        match self.server.render(self.route, &body)? {
            Ok(reply) => match self.read(&request, &reply, sent)? {
                Some(answer) => Ok(Response::Answer(self.wanted(answer, query).into())),
                None => {
                    self.broken(format!("{} answered {}", self.route.endpoint, excerpt(&reply.to_string())))
                }
            },
            Err(Fault::Refused(message)) if message.contains(api::EMPTY_PROMPT) => {
                Ok(Response::Answer(Answer { text: Some(String::new()), ..Answer::default() }.into()))
            }
            Err(Fault::Refused(message)) => Ok(api::refusal(&message)),
            Err(Fault::Broken(why)) => Ok(Response::failure(FailureKind::Engine, why)),
            Err(Fault::Missing(why)) => self.broken(why),
        }
    }

    /// A failed trial if the server still works, and otherwise the end of the run.
    fn broken(&self, why: String) -> Result<Response, EngineError> {
        self.server.greet(self.route).map_err(|fault| self.server.unusable(&fault.into_message()))?;
        Ok(Response::failure(FailureKind::Engine, why))
    }

    fn body(&self, request: &Request) -> Result<Value, &'static str> {
        if self.served.prefills
            && request.continue_final_message.is_off()
            && request.messages.last().is_some_and(|last| last["role"] == "assistant")
        {
            return Err(
                "the server continues every final assistant turn; start it with --no-prefill-assistant",
            );
        }
        let mut request = Cow::Borrowed(request);
        if request.chat_template.is_some() || self.served.sends_template {
            if !self.served.takes_templates {
                return Err("the server takes no template with a request");
            }
            // A template that does not compile is sent as it was given.
            if let Ok(template) = self.subject.template_for(&request) {
                request.to_mut().chat_template = Some(template.source().into());
            } else if request.chat_template.is_none() {
                return Err("the model's template does not compile");
            }
        }
        if self.served.sends_template {
            for (name, token) in self.subject.model().special_tokens() {
                request.to_mut().chat_template_kwargs.entry(name).or_insert_with(|| token.clone());
            }
        }
        self.server.api.body(self.route.model.as_deref(), &request)
    }

    /// `None` if the reply is not what the endpoint should give.
    fn read(
        &self,
        request: &Request,
        reply: &Value,
        sent: jiff::civil::DateTime,
    ) -> Result<Option<Answer>, EngineError> {
        let model = self.subject.model();
        let redated = |text: &str| clock::redated(self.server.api, self.subject, request, text, sent);
        let ours = || self.subject.render(request).ok().map(|rendered| rendered.text);
        let just_text =
            |text: String| Answer { text: Some(redated(&text).unwrap_or(text)), ..Answer::default() };

        if self.server.api == Api::LlamaCpp {
            let Some(prompt) = reply["prompt"].as_str() else { return Ok(None) };
            // Where we refuse a conversation that the server took, a plain one shows how it starts.
            let start =
                || ours().or_else(|| Some(self.subject.render(&Query::greeting().request).ok()?.text));
            let lost_bos = (self.served.added_bos.as_deref()).filter(|bos| {
                !prompt.starts_with(bos) && start().is_some_and(|start| start.starts_with(bos))
            });
            return Ok(Some(just_text([lost_bos.unwrap_or_default(), prompt].concat())));
        }

        let ids = ["token_ids", "tokens"].iter().find_map(|name| Vec::<u32>::deserialize(&reply[name]).ok());
        let Some(mut ids) = ids else { return Ok(None) };
        if !model.has_tokenizer() {
            return Ok(Some(just_text(self.detokenized(&ids)?)));
        }
        let tokenizer = model.tokenizer()?;
        let mut text = tokenizer.decode(&ids);
        if let Some(pinned) = redated(&text) {
            if tokenizer.encode(&text)? == ids {
                ids = tokenizer.encode(&pinned)?;
            } else if tokenizer.encode_as_written(&text).is_ok_and(|theirs| theirs == ids) {
                ids = tokenizer.encode_as_written(&pinned)?;
            }
            text = pinned;
        }
        // Decoding can lose what the tokenizer normalised. The ids alone must then speak.
        let is_lossy = ours().is_some_and(|ours| {
            ours != text && tokenizer.encode(&ours).is_ok_and(|ids| tokenizer.decode(&ids) == text)
        });
        Ok(Some(Answer { text: (!is_lossy).then_some(text), input_ids: Some(ids), ..Answer::default() }))
    }

    fn detokenized(&self, ids: &[u32]) -> Result<String, EngineError> {
        let mut body = json!({"tokens": ids, "skip_special_tokens": false});
        if let Some(model) = &self.route.model {
            body["model"] = model.as_str().into();
        }
        let reply = self.server.http.post("/detokenize", &body).unwrap_or_default();
        (reply["text"].as_str().or(reply["prompt"].as_str()).map(str::to_owned)).ok_or_else(|| {
            self.server
                .unusable("it gives only token ids and cannot decode them, so the model needs a tokenizer")
        })
    }

    /// The server has not got a stand-in's added tokens, so only the text can be compared.
    fn wanted(&self, mut answer: Answer, query: &Query) -> Answer {
        if !query.wants(Want::InputIds) || self.subject.model().has_stand_in_tokenizer() {
            answer.input_ids = None;
        }
        answer
    }
}

//! Finds out, before any trial, whether a server is there and serves the model.

use serde_json::{Value, json};

use super::exchange::{Exchange, Route, Served};
use super::http::Fault;
use super::{Api, Server};
use crate::chat::Request;
use crate::engine::{EngineError, Query, Response, Want, excerpt};
use crate::render::Renderer;

/// A template that shows whether the server runs the one in a request.
const PROBE_TEMPLATE: &str = "The template of the {{ 'request' }} was used.";
const PROBE_TEXT: &str = "The template of the request was used.";
const LAST_WORDS: &str = "Good morning";

impl Server {
    pub(super) fn find_route(&self) -> Result<Route, EngineError> {
        let model = match (&self.served_model, self.http.get("/v1/models")) {
            (_, Err(Fault::Broken(why))) => return Err(self.unusable(&why)),
            (Some(name), _) => Some(name.clone()),
            (None, listed) => listed.ok().and_then(|list| Some(list["data"][0]["id"].as_str()?.to_owned())),
        };
        let mut absences = Vec::new();
        for endpoint in self.api.endpoints() {
            let route = Route { endpoint, model: model.clone() };
            match self.greet(&route) {
                Ok(()) => return Ok(route),
                Err(Fault::Missing(why)) => absences.push(why),
                Err(fault) => return Err(self.unusable(&fault.into_message())),
            }
        }
        Err(self.unusable(&absences.join("; ")))
    }

    /// A refusal will do: it shows that the server is alive.
    pub(super) fn greet(&self, route: &Route) -> Result<(), Fault> {
        let body = self.api.body(route.model.as_deref(), &Query::greeting().request).unwrap_or_default();
        match self.http.post(route.endpoint, &body) {
            Ok(_) | Err(Fault::Refused(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    pub(super) fn shake_hands(&self, route: &Route, subject: &Renderer) -> Result<Served, EngineError> {
        let mut exchange = Exchange { server: self, route, subject, served: Served::default() };
        if self.api == Api::LlamaCpp {
            exchange.meet_llama_cpp()?;
        } else {
            exchange.meet_tokenizing_server()?;
        }
        Ok(exchange.served)
    }
}

impl Exchange<'_> {
    fn meet_llama_cpp(&mut self) -> Result<(), EngineError> {
        let http = &self.server.http;
        let properties = http.get("/props").unwrap_or_default();
        let start = http.post("/tokenize", &json!({"content": "", "add_special": true}));
        if !start.is_ok_and(|start| start["tokens"] == json!([])) {
            let own = self.subject.model().special_tokens().get("bos_token").and_then(Value::as_str);
            self.served.added_bos = properties["bos_token"].as_str().or(own).map(str::to_owned);
        }

        let ours = self.subject.model().templates().get("default");
        match (properties["chat_template"].as_str(), ours) {
            (Some(theirs), Some(ours)) => {
                if let Some((ours, theirs)) = first_other_line(ours, theirs) {
                    return Err(self.serves_another("template", &ours, &theirs));
                }
            }
            _ => self.require_the_same_words()?,
        }

        let [_, mut finished] = plain_conversations();
        finished.messages.truncate(2);
        finished.add_generation_prompt = false;
        let is_left_open = |text: &str| text.ends_with(LAST_WORDS);
        self.served.prefills = self.text(&finished)?.is_ok_and(|text| is_left_open(&text))
            && self.subject.render(&finished).is_ok_and(|ours| !is_left_open(&ours.text));
        Ok(())
    }

    fn meet_tokenizing_server(&mut self) -> Result<(), EngineError> {
        let model = self.subject.model();
        self.served.takes_templates = true;
        let probe = Request { chat_template: Some(PROBE_TEMPLATE.into()), ..Query::greeting().request };
        self.served.takes_templates = self.text(&probe)?.is_ok_and(|text| text.contains(PROBE_TEXT));
        // A bare template has no deployment of its own to test, so it travels with each request.
        self.served.sends_template =
            self.served.takes_templates && (model.has_stand_in_tokenizer() || !model.has_tokenizer());
        if self.served.sends_template {
            Ok(())
        } else if self.served.takes_templates {
            self.require_the_same_template()
        } else {
            self.require_the_same_words()
        }
    }

    /// Sending our template changes nothing if the server has it, whatever faults it renders with.
    fn require_the_same_template(&self) -> Result<(), EngineError> {
        for request in plain_conversations() {
            let Ok(template) = self.subject.template_for(&request) else { continue };
            let sent = Request { chat_template: Some(template.source().into()), ..request.clone() };
            match (self.text(&sent)?, self.text(&request)?) {
                (Err(_), Err(_)) => {}
                (ours, theirs) if ours == theirs => {}
                (Ok(ours) | Err(ours), Ok(theirs) | Err(theirs)) => {
                    return Err(self.serves_another("template", &ours, &theirs));
                }
            }
        }
        Ok(())
    }

    /// Other white space in a plain conversation may be a fault. Other words are another model.
    fn require_the_same_words(&self) -> Result<(), EngineError> {
        for request in plain_conversations() {
            let Ok(ours) = self.subject.render(&request) else { continue };
            let theirs = self.text(&request)?.map_err(|refusal| {
                self.server.unusable(&format!("it fails on a plain conversation: {}", excerpt(&refusal)))
            })?;
            let same_words = |request: &Request| {
                self.subject.render(request).is_ok_and(|ours| visible(&ours.text).eq(visible(&theirs)))
            };
            if !same_words(&request) && self.server.changes(self.subject, &request, same_words).is_none() {
                return Err(self.serves_another("model or template", &ours.text, &theirs));
            }
        }
        Ok(())
    }

    /// The server's text, or its words if it gave none.
    fn text(&self, request: &Request) -> Result<Result<String, String>, EngineError> {
        Ok(match self.respond(&Query::new(request.clone(), &[Want::Text]))? {
            Response::Answer(answer) => match answer.text {
                Some(text) => Ok(text),
                // The ids were ours, but do not decode to our text.
                None => self.subject.render(request).map(|ours| ours.text).map_err(|error| error.to_string()),
            },
            Response::Error(failure) => Err(failure.message),
            Response::Unsupported(why) => Err(why),
        })
    }

    fn serves_another(&self, what: &str, ours: &str, theirs: &str) -> EngineError {
        let same = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
        let start = ours.floor_char_boundary(same.saturating_sub(40));
        self.server.unusable(&format!(
            "it serves another {what}; select only the model that it serves, or start it with this one\n  \
             expected: {:?}\n  served:   {:?}",
            excerpt(&ours[start..]),
            excerpt(&theirs[start..]),
        ))
    }
}

/// With and without a system message, as templates of one family differ in their default one.
fn plain_conversations() -> [Request; 2] {
    let say = |role, content| json!({"role": role, "content": content});
    let turns = vec![say("user", "Hello"), say("assistant", LAST_WORDS), say("user", "Thanks")];
    [vec![say("system", "Be brief"), say("user", "Hello")], turns].map(|messages| Request {
        add_generation_prompt: true,
        now: Some(jiff::civil::date(2026, 3, 4).into()),
        ..Request::new(messages)
    })
}

fn visible(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

/// Where two sources first part. llama.cpp switches off a few checks in templates that it knows.
fn first_other_line(ours: &str, theirs: &str) -> Option<(String, String)> {
    let (mut ours, mut theirs) = (ours.trim().lines(), theirs.trim().lines());
    std::iter::from_fn(|| Some((ours.next(), theirs.next())).filter(|pair| *pair != (None, None)))
        .map(|(ours, theirs)| (ours.unwrap_or_default(), theirs.unwrap_or_default()))
        .find(|(ours, theirs)| ours != theirs && !theirs.contains("{%- if false %}"))
        .map(|(ours, theirs)| (ours.into(), theirs.into()))
}

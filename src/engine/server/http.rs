//! JSON over HTTP. The API key goes out in one header, and is struck from all that comes back.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{StatusCode, Url, redirect};
use serde_json::Value;

use crate::engine::{EngineError, excerpt};

const KEY_VARIABLE: &str = "CHATPARITY_API_KEY";
const MAX_REPLY_BYTES: u64 = 256 << 20;

pub(super) struct Http {
    client: Client,
    base: String,
    key: Option<String>,
    timeout: Duration,
}

/// Why a call gave no result.
pub(super) enum Fault {
    /// The server understood the call and said no, in these words.
    Refused(String),
    /// There is no such endpoint or model.
    Missing(String),
    /// The server is down, slow, overloaded or not what we took it for.
    Broken(String),
}

impl Fault {
    pub fn into_message(self) -> String {
        let (Self::Refused(message) | Self::Missing(message) | Self::Broken(message)) = self;
        message
    }
}

impl Http {
    /// The URL is never quoted before it is known to hold no secret.
    pub fn new(url: &str, timeout: Duration) -> Result<Self, EngineError> {
        let setup = |why: String| EngineError::Setup(why);
        let url = (Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")))
            .ok_or_else(|| setup("a server needs its URL, in the form http://HOST:PORT".into()))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().or(url.fragment()).is_some()
        {
            return Err(setup(format!(
                "a server's URL appears in reports, so it takes no credentials or query; put the key in {KEY_VARIABLE}"
            )));
        }

        let key =
            std::env::var(KEY_VARIABLE).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let mut headers = HeaderMap::new();
        if let Some(key) = &key {
            let mut bearer = HeaderValue::from_str(&format!("Bearer {key}"))
                .map_err(|_| setup(format!("{KEY_VARIABLE} holds a character that a header cannot carry")))?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        // A redirect would send conversations somewhere that the user did not name.
        let mut builder = Client::builder().default_headers(headers).redirect(redirect::Policy::none());
        if url.host_str().is_some_and(is_this_machine) {
            builder = builder.no_proxy();
        }
        let client = builder.build().map_err(|error| setup(format!("cannot set up HTTP: {error}")))?;
        // OpenAI clients are given the URL with `/v1`, so that is the one that people have at hand.
        let base = url.as_str().trim_end_matches('/').trim_end_matches("/v1").to_owned();
        Ok(Self { client, base, key, timeout })
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn get(&self, path: &str) -> Result<Value, Fault> {
        self.call(path, self.client.get(format!("{}{path}", self.base)))
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value, Fault> {
        self.call(path, self.client.post(format!("{}{path}", self.base)).json(body))
    }

    fn call(&self, path: &str, request: RequestBuilder) -> Result<Value, Fault> {
        let response = request.timeout(self.timeout).send().map_err(|error| {
            Fault::Broken(if error.is_timeout() {
                format!("no answer to {path} in {} s (--timeout allows more)", self.timeout.as_secs_f64())
            } else {
                format!("no answer to {path}: {}", root_cause(&error))
            })
        })?;
        let status = response.status();
        let mut bytes = Vec::new();
        (response.take(MAX_REPLY_BYTES).read_to_end(&mut bytes)).map_err(|error| {
            Fault::Broken(format!("the answer to {path} broke off: {}", root_cause(&error)))
        })?;
        let body = serde_json::from_slice(&bytes).ok().map(|mut body| {
            self.strike_key_throughout(&mut body);
            body
        });
        let message = body.as_ref().and_then(error_message).map(str::to_owned);
        let account = || {
            let said = message.clone().unwrap_or_else(|| self.strike_key(&String::from_utf8_lossy(&bytes)));
            format!("{path} answered {status} {}", excerpt(said.trim())).trim_end().to_owned()
        };
        match (status, body, &message) {
            (StatusCode::OK, Some(body), _) => Ok(body),
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, ..) => {
                let state = if self.key.is_some() { "was refused" } else { "is not set" };
                Err(Fault::Broken(format!("{path} answered {status}: the key in {KEY_VARIABLE} {state}")))
            }
            (StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED | StatusCode::NOT_IMPLEMENTED, ..) => {
                Err(Fault::Missing(account()))
            }
            // llama.cpp reports a template's own error as 500.
            (
                StatusCode::BAD_REQUEST
                | StatusCode::UNPROCESSABLE_ENTITY
                | StatusCode::INTERNAL_SERVER_ERROR,
                _,
                Some(message),
            ) => Err(Fault::Refused(message.clone())),
            _ => Err(Fault::Broken(account())),
        }
    }

    fn strike_key(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.into(), |key| text.replace(key, "[API key]"))
    }

    /// A placeholder such as `none` is no secret, and striking it would corrupt prompts.
    fn strike_key_throughout(&self, value: &mut Value) {
        let Some(key) = &self.key else { return };
        let is_error = error_message(value).is_some();
        let mut pending = if is_error || key.len() >= 8 { vec![value] } else { Vec::new() };
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => *text = self.strike_key(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
    }
}

fn is_this_machine(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn error_message(body: &Value) -> Option<&str> {
    ["/error/message", "/error", "/message", "/detail"].iter().find_map(|place| body.pointer(place)?.as_str())
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

//! A request can take a server down. If something restarts the server, only that trial fails.

use std::sync::{OnceLock, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Server;
use super::exchange::Route;
use super::http::Fault;
use crate::engine::{EngineError, excerpt};

const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Outages {
    /// Requests share it, but for one that is being tried alone.
    traffic: RwLock<()>,
    /// Why the run is over, once the server has stayed down.
    last: OnceLock<String>,
}

impl Server {
    /// A request that got no answer is sent again alone, since the one beside it may be to blame.
    pub(super) fn render(&self, route: &Route, body: &Value) -> Result<Result<Value, Fault>, EngineError> {
        let shared = self.outages.traffic.read().unwrap_or_else(PoisonError::into_inner);
        let reply = self.http.post(route.endpoint, body);
        drop(shared);
        if !matches!(reply, Err(Fault::Broken(_))) {
            return Ok(reply);
        }

        let _alone = self.outages.traffic.write().unwrap_or_else(PoisonError::into_inner);
        self.wait_until_up(route, body)?;
        Ok(match self.http.post(route.endpoint, body) {
            // How the connection broke varies, and an accepted difference must not.
            Err(Fault::Broken(_)) if self.wait_until_up(route, body)? => {
                Err(Fault::Broken("the server went down on this request".into()))
            }
            reply => reply,
        })
    }

    /// Tells whether the server was down at first. `suspect` is the request that it did not answer.
    fn wait_until_up(&self, route: &Route, suspect: &Value) -> Result<bool, EngineError> {
        let start = Instant::now();
        let mut was_down = false;
        loop {
            if let Some(why) = self.outages.last.get() {
                return Err(self.unusable(why));
            }
            match self.greet(route) {
                Ok(()) => return Ok(was_down),
                Err(_) if start.elapsed() < self.http.timeout() => thread::sleep(PAUSE),
                Err(fault) => drop(self.outages.last.set(format!(
                    "it went down during the run, and was not back in {} s: {}\n  in flight: {}",
                    self.http.timeout().as_secs_f64(),
                    fault.into_message(),
                    gist(suspect),
                ))),
            }
            was_down = true;
        }
    }
}

/// Enough of a request to find its case by.
fn gist(body: &Value) -> String {
    let template = body.get("chat_template").or_else(|| body.pointer("/chat_template_kwargs/chat_template"));
    let template = template.map(|source| format!(" with the template {}", excerpt(&source.to_string())));
    excerpt(&body["messages"].to_string()) + &template.unwrap_or_default()
}

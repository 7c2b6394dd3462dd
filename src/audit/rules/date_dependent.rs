//! `date-dependent`

use jiff::civil::datetime;

use crate::audit::finding::Severity::Info;
use crate::audit::markup::quoted;
use crate::audit::rule::{Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::Step;
use crate::chat::Request;
use crate::render::shared_text;

pub(super) const RULE: Rule = Rule {
    name: "date-dependent",
    finds: "The text changes with the clock.",
    matters: "The same data gives other tokens tomorrow, so runs do not repeat and cached prefixes expire.",
    example: "Today is {{ strftime_now('%d %B %Y') }}.",
    fix: "Pin the clock when you encode or test, or take the date from a kwarg.",
    reads: Reads::Shape,
    obstacle: no_obstacle,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let text = step.text().filter(|_| step.request.now.is_some())?;
    // It differs from the probes' time in every field, the weekday and the half of the day included.
    let now = Some(datetime(2031, 11, 22, 18, 45, 59, 0));
    let later = step.contrast("at another time", Request { now, ..step.request.clone() })?;
    let shared = Some(shared_text(text, &later.output)).filter(|_| later.output != text)?;
    let start = text[..shared].trim_end_matches(char::is_alphanumeric).len();
    let [was, becomes] =
        [text, &later.output].map(|text| text[start..].split(['\n', '<']).next().unwrap_or_default());
    let message = format!("At another time, {} becomes {}", quoted(was), quoted(becomes));
    Some(Fault::new("clock", Info, message).at(Place::Output(shared)).beside(later))
}

//! A server's clock cannot be pinned, so the date that it wrote is put back to the trial's.
//!
//! Otherwise a template that prints the date could never pass, and its accepted differences would
//! change overnight.

use jiff::ToSpan;
use jiff::civil::DateTime;

use super::Api;
use crate::chat::Request;
use crate::engine::Query;
use crate::render::Renderer;

/// How much of the text before a date must match too, so that no other number is taken for it.
const CONTEXT_BYTES: usize = 8;

/// llama.cpp defines this for every template.
pub(super) fn define_date_string(request: &mut Request) {
    if let Some(now) = request.now {
        let date = now.strftime("%d %b %Y").to_string();
        request.chat_template_kwargs.entry("date_string").or_insert(date.into());
    }
}

/// `text` with the pinned date, if it has the one that the server's clock showed.
pub(super) fn redated(
    api: Api,
    subject: &Renderer,
    request: &Request,
    text: &str,
    sent: DateTime,
) -> Option<String> {
    let pinned = request.now?;
    let template = subject.template_for(request).ok()?;
    if !["strftime_now", "date_string"].iter().any(|name| template.source().contains(name)) {
        return None;
    }
    let render_at = |request: &Request, now| {
        let mut request = Request { now: Some(now), ..request.clone() };
        if api == Api::LlamaCpp {
            define_date_string(&mut request);
        }
        subject.render(&request).ok().map(|rendered| rendered.text)
    };
    // Where we refuse a conversation that the server took, a plain one still shows the date's form.
    let plain = Request { messages: Query::greeting().request.messages, ..request.clone() };
    let (request, wanted) = [request, &plain].into_iter().find_map(|r| Some((r, render_at(r, pinned)?)))?;

    // The clock may have ticked since, and the server may be in another time zone.
    let times = [0.days(), 1.second(), 1.day(), -1.day()].map(|offset| sent.saturating_add(offset));
    times.into_iter().find_map(|now| replace_differences(text, &render_at(request, now)?, &wanted))
}

/// Makes in `text` each change that turns `from` into `to`, or none if one finds no place.
fn replace_differences(text: &str, from: &str, to: &str) -> Option<String> {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    for (from, to) in from.lines().zip(to.lines()).filter(|(from, to)| from != to) {
        let same_start = from.bytes().zip(to.bytes()).take_while(|(a, b)| a == b).count();
        let start = from.floor_char_boundary(same_start.saturating_sub(CONTEXT_BYTES));
        let ends = from.as_bytes()[same_start..].iter().rev().zip(to.as_bytes()[same_start..].iter().rev());
        let same_end = ends.take_while(|(a, b)| a == b).count();
        let [from, to] = [from, to].map(|line| &line[start..line.ceil_char_boundary(line.len() - same_end)]);
        let (before, after) = rest.split_once(from)?;
        result.extend([before, to]);
        rest = after;
    }
    (rest.len() < text.len()).then(|| result + rest)
}

#[cfg(test)]
mod tests {
    use super::replace_differences;

    #[test]
    fn only_the_date_changes_and_the_servers_fault_stays() {
        let (today, pinned) = ("13 é\nDate: 13 May.\n1e-07", "13 é\nDate: 4 March.\n1e-07");
        let redated = replace_differences("13 May é\nDate: 13 May.\n1e-7", today, pinned);
        assert_eq!(redated.as_deref(), Some("13 May é\nDate: 4 March.\n1e-7"));
        assert_eq!(replace_differences("Date: 14 May.", today, pinned), None);
        assert_eq!(replace_differences("三月", "三月", "五月").as_deref(), Some("五月"));
    }
}

//! The conversations in a row of the user's data.

use serde_json::Value;

use super::bench::Bench;
use super::conversation::{calls_mut, function, tool_calls};
use crate::chat::dataset::Record;
use crate::chat::{ContentFormat, Conversion, Request, SampleError};

/// The row as `encode` would render it, with both sides of a pair.
pub(super) fn conversations(bench: &Bench, record: &Record) -> Result<Vec<Request>, SampleError> {
    let (sample, _) = record.sample(&Conversion::default())?;
    let rejected = sample.rejected.map(|messages| Request { messages, ..sample.request.clone() });
    let unparsed = with_string_arguments(&sample.request, &record.json()?);
    let all = [Some(sample.request), rejected, unparsed].into_iter().flatten();
    Ok(all.map(|request| in_accepted_format(bench, request)).collect())
}

/// `encode` parses arguments that the row gives as JSON strings. Transformers passes them on.
fn with_string_arguments(request: &Request, row: &Value) -> Option<Request> {
    let given = row.get("messages").unwrap_or(row).as_array()?;
    let mut unparsed = request.clone();
    for (message, given) in unparsed.messages.iter_mut().zip(given) {
        for (call, given) in calls_mut(message).zip(tool_calls(given)) {
            if let arguments @ Value::String(_) = &function(given)["arguments"] {
                call.insert("arguments".into(), arguments.clone());
            }
        }
    }
    (unparsed != *request).then_some(unparsed)
}

/// Content that cannot be converted is left for the rules to judge.
fn in_accepted_format(Bench { subject, formats, .. }: &Bench, request: Request) -> Request {
    let request = Request { content_format: Some(ContentFormat::Auto), ..subject.pinned(request) };
    let converted = formats.convert(&subject.renderer, &request).map(Vec::from);
    Request { messages: converted.unwrap_or(request.messages), content_format: None, ..request }
}

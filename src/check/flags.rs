//! Prefix breaks that belong to the template, so that both sides of a trial share them.

use super::{Failure, Flag, Kind, Status};
use crate::engine::{DifferenceKind, Query, Response};
use crate::render::Renderer;

/// How the template breaks a prefix on this query, whose golden is `expected`.
pub(super) fn prefix_breaks(subject: &Renderer, query: &Query, expected: &Response) -> Vec<Flag> {
    let Response::Answer(answer) = expected else { return Vec::new() };
    let Some(text) = answer.text.as_deref().filter(|_| answer.features.is_none()) else { return Vec::new() };
    let request = &query.request;
    let in_text = || subject.prompt_break_in_text(request, text);
    let broken = match answer.prompt {
        Some(prompt) if prompt.shared == prompt.length => None,
        Some(_) => in_text().or_else(|| subject.prompt_break(request)),
        None => query.ends_in_answer().then(in_text).flatten(),
    };
    let rewrite = subject.history_rewrite(request, text);
    let mut flags: Vec<_> = rewrite.into_iter().chain(broken).collect();
    flags.dedup_by_key(|flag| flag.kind);
    flags
}

/// The failure that a flag becomes where a stable prefix is required.
pub(super) fn unstable(flag: &Flag) -> Status {
    Status::Failed(Box::new(Failure {
        kind: Kind::Differs(DifferenceKind::Prefix),
        cause: format!("`stable_prefix` is required, but {flag}"),
        evidence: None,
        outcome: Some(format!("prefix {}", crate::files::fingerprint(flag.to_string().as_bytes()))),
    }))
}

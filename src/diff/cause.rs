//! Compares the two sides on one request, and names the causes of what differs.
//!
//! A cause is told by the template lines that wrote the differing text, and not by the text,
//! which changes with the conversation.

use std::ops::Range;

use super::DiffError;
use super::hunks::hunks;
use super::side::{Outcome, Side, failed};
use crate::audit::Subject;
use crate::audit::markup::{markers, quoted};
use crate::chat::Request;
use crate::engine::DifferenceKind;
use crate::jinja::TemplateErrorKind;
use crate::model::Model;
use crate::render::{Error, Rendered, reasoning};

/// Later hunks of one request mostly echo its first ones.
const HUNKS_A_REQUEST: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cause {
    pub kind: DifferenceKind,
    lines: [Option<usize>; 2],
    /// Tells causes apart where the lines cannot, as in a template that is all on one.
    details: [String; 2],
    /// One line may write empty thinking tags for one request, and keep or lose reasoning for another.
    moves_reasoning: bool,
}

/// A cause, as one request shows it.
pub(super) struct Seen {
    pub cause: Cause,
    pub message: String,
}

pub(super) enum Contrast {
    Same,
    BothFail,
    Unsupported,
    Differs(Vec<Seen>),
}

impl Contrast {
    pub fn into_causes(self) -> Vec<Seen> {
        match self {
            Self::Differs(causes) => causes,
            _ => Vec::new(),
        }
    }

    fn of(kind: DifferenceKind, lines: [Option<usize>; 2], details: [&str; 2], message: String) -> Self {
        let cause = Cause { kind, lines, details: details.map(Into::into), moves_reasoning: false };
        Self::Differs(vec![Seen { cause, message }])
    }
}

pub(super) struct Comparer([Side; 2]);

impl Comparer {
    pub fn new(a: Model, b: Model) -> Result<Self, DiffError> {
        Ok(Self([Side::new("A", a)?, Side::new("B", b)?]))
    }

    pub fn subjects(&self) -> [&Subject; 2] {
        self.0.each_ref().map(|side| &side.subject)
    }

    pub fn without_tokens(&self) -> Option<String> {
        let side = self.0.iter().find(|side| side.subject.tokenizer().is_err())?;
        let model = side.subject.model();
        Some(match side.subject.tokenizer() {
            Err(why) if model.has_tokenizer() => format!("for {}, {why}", side.name),
            _ => format!("{} has no tokenizer; --model gives .jinja files one", side.name),
        })
    }

    /// Gives both sides the same time, and the same special tokens if they have none.
    pub fn pinned(&self, request: Request) -> Request {
        self.0.iter().fold(request, |request, side| side.subject.pinned(request))
    }

    pub fn keeps_pins(&self, request: &Request) -> bool {
        let pins = self.pinned(Request::default()).chat_template_kwargs;
        pins.iter().all(|(name, token)| request.chat_template_kwargs.get(name) == Some(token))
    }

    /// It fails if a template runs away, as that would take its time on every request.
    pub fn compare(&self, request: &Request) -> Result<Contrast, DiffError> {
        let results = self.0.each_ref().map(|side| side.subject.renderer.render(request));
        for (side, result) in self.0.iter().zip(&results) {
            match result {
                Err(Error::Template(error))
                    if error.kind == TemplateErrorKind::Limit && request.messages.len() < 3 =>
                {
                    return Err(failed(side.name, error.clone()));
                }
                Err(Error::Template(error))
                    if matches!(error.kind, TemplateErrorKind::Limit | TemplateErrorKind::Unsupported) =>
                {
                    return Ok(Contrast::Unsupported);
                }
                Err(Error::Unsupported(_)) => return Ok(Contrast::Unsupported),
                _ => {}
            }
        }
        Ok(match &results {
            [Ok(a), Ok(b)] if a.text != b.text => self.in_text(request, [&a.text, &b.text]),
            [Ok(a), Ok(b)] => match self.in_ids(&a.text)? {
                // Transformers gives no mask for a turn that is left open.
                Contrast::Same if request.continue_final_message.is_off() => self.in_mask(request, [a, b]),
                contrast => contrast,
            },
            [a, b] => in_failure([a.as_ref().err(), b.as_ref().err()]),
        })
    }

    fn in_text(&self, request: &Request, texts: [&str; 2]) -> Contrast {
        let traced = self.0.each_ref().map(|side| side.traced.render(request).ok());
        let seen = |hunk: [Range<usize>; 2]| {
            let [was, now] = [0, 1].map(|side| &texts[side][hunk[side].clone()]);
            let lines = [0, 1].map(|side| {
                let text = &texts[side][hunk[side].clone()];
                let first = text.find(|character: char| !character.is_whitespace()).unwrap_or(0);
                traced[side].as_ref().filter(|_| !text.is_empty())?.line_at(hunk[side].start + first)
            });
            let details = [(0, was), (1, now)].map(|(side, text)| {
                let own = markers(text).find(|(_, marker)| self.0[side].subject.mentions(marker));
                own.map_or("", |(_, marker)| marker).into()
            });
            let message = match (was, now) {
                ("", _) => format!("B adds {}", quoted(now)),
                (_, "") => format!("B leaves out {}", quoted(was)),
                _ => format!("B writes {} where A writes {}", quoted(now), quoted(was)),
            };
            let thoughts = request.messages.iter().filter_map(|message| reasoning(message)?.as_str());
            let moves_reasoning = (thoughts.map(str::trim).filter(|thought| thought.contains(' ')))
                .any(|thought| was.contains(thought) != now.contains(thought));
            Seen { cause: Cause { kind: DifferenceKind::Text, lines, details, moves_reasoning }, message }
        };
        Contrast::Differs(hunks(texts[0], texts[1]).into_iter().take(HUNKS_A_REQUEST).map(seen).collect())
    }

    fn in_ids(&self, text: &str) -> Result<Contrast, DiffError> {
        let [Ok(a), Ok(b)] = self.subjects().map(Subject::tokenizer) else { return Ok(Contrast::Same) };
        let ids_a = a.encode(text).map_err(|error| failed("A", error))?;
        let ids_b = b.encode(text).map_err(|error| failed("B", error))?;
        let Some(at) = (0..ids_a.len().max(ids_b.len())).find(|at| ids_a.get(*at) != ids_b.get(*at)) else {
            return Ok(Contrast::Same);
        };
        let [(was, added_a), (now, added_b)] = [(a, &ids_a), (b, &ids_b)].map(|(tokenizer, ids)| {
            let Some(&id) = ids.get(at) else { return ("nothing".into(), "") };
            let added = tokenizer.added_tokens().iter().find(|token| token.id == id);
            (format!("{} ({id})", quoted(&tokenizer.decode(&[id]))), added.map_or("", |token| &token.text))
        });
        let message = format!("The same text has the token {now} in B where it has {was} in A");
        Ok(Contrast::of(DifferenceKind::Tokens, [None, None], [added_a, added_b], message))
    }

    fn in_mask(&self, request: &Request, rendered: [&Rendered; 2]) -> Contrast {
        let differs = |lines, details, message| Contrast::of(DifferenceKind::Mask, lines, details, message);
        let spans = match rendered.map(Rendered::generation_spans) {
            [Ok(a), Ok(b)] if a == b => return Contrast::Same,
            [Ok(a), Ok(b)] => [a, b],
            [Err(_), Err(_)] => return Contrast::Unsupported,
            [a, b] => {
                let lines = [&a, &b].map(|spans| line_of(spans.as_ref().err()?));
                let side = if a.is_err() { "A" } else { "B" };
                return differs(
                    lines,
                    ["misplaced", side],
                    format!("Transformers misplaces a generation span of {side}"),
                );
            }
        };
        let text = &rendered[0].text;
        let masks =
            |in_tokens| [0, 1].map(|side| self.0[side].mask(request, text, spans[side], in_tokens).ok());
        let [Some(a), Some(b)] = masks(false) else { return Contrast::Unsupported };
        let Some(start) = (0..text.len()).find(|at| a[*at] != b[*at]) else { return Contrast::Same };
        if self.without_tokens().is_none() && matches!(masks(true), [Some(a), Some(b)] if a == b) {
            return Contrast::Same;
        }
        let (trains, other) = if a[start] { (&self.0[0], &self.0[1]) } else { (&self.0[1], &self.0[0]) };
        if !other.subject.has_generation_blocks {
            return differs(
                [None, None],
                ["blocks", trains.name],
                format!("Only {} has generation blocks", trains.name),
            );
        }
        let end =
            (start..text.len()).find(|at| (a[*at], b[*at]) != (a[start], b[start])).unwrap_or(text.len());
        let line = trains.traced.render(request).ok().and_then(|traced| traced.line_at(start));
        let lines = if a[start] { [line, None] } else { [None, line] };
        differs(
            lines,
            ["trains", trains.name],
            format!("Only {} trains {}", trains.name, quoted(&text[start..end])),
        )
    }

    pub fn outcomes(&self, request: &Request, Seen { cause, .. }: &Seen) -> [Outcome; 2] {
        [0, 1].map(|side| {
            let subject = &self.0[side].subject;
            let mut outcome = Outcome { line: cause.lines[side], ..Outcome::default() };
            let rendered = match subject.renderer.render(request) {
                Ok(rendered) => rendered,
                Err(error) => return Outcome { error: Some(error.to_string()), ..outcome },
            };
            match (cause.kind, rendered.generation_spans()) {
                (DifferenceKind::Tokens, _) => {
                    outcome.input_ids =
                        subject.renderer.encode(request).ok().map(|encoded| encoded.input_ids);
                }
                (DifferenceKind::Mask, Ok(spans)) => {
                    outcome.trained =
                        Some(spans.iter().map(|span| rendered.text[span.clone()].into()).collect());
                }
                (DifferenceKind::Mask, Err(error)) => outcome.error = Some(error.to_string()),
                _ => {}
            }
            Outcome { text: Some(rendered.text), ..outcome }
        })
    }
}

/// Accidents agree whatever they say, since their lines move with any edit. Refusals must read alike.
fn in_failure(errors: [Option<&Error>; 2]) -> Contrast {
    let verdicts = errors.map(|error| match error {
        None => "renders it".into(),
        Some(Error::Template(error)) if error.kind == TemplateErrorKind::Raised => {
            format!("refuses it with {}", quoted(&error.message))
        }
        Some(_) => "fails on it".to_owned(),
    });
    let refusals = errors.map(|error| match error {
        Some(Error::Template(error)) if error.kind == TemplateErrorKind::Raised => Some(&error.message),
        _ => None,
    });
    if verdicts[0] == verdicts[1] && refusals[0] == refusals[1] {
        return Contrast::BothFail;
    }
    let message = format!("Given the same request, A {} and B {}", verdicts[0], verdicts[1]);
    let details = errors.map(|error| if error.is_some() { "fails" } else { "renders" });
    Contrast::of(DifferenceKind::Error, errors.map(|error| line_of(error?)), details, message)
}

fn line_of(error: &Error) -> Option<usize> {
    match error {
        Error::Template(error) => error.line,
        _ => None,
    }
}

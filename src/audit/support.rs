//! What a template can do, found by trying.

use serde::Serialize;

use super::conversation::{
    calls, calls_mut, chat, into_parts, reasoned, reply, result, round_without_ids, says, tools, user,
    with_kwarg,
};
use super::fields::{Kind, locate, reword};
use super::kwargs::Kwargs;
use super::subject::Subject;
use crate::chat::{ContentFormat, Request};
use crate::jinja::TemplateErrorKind;
use crate::render::Error;

/// What becomes of a feature of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Handling {
    /// It reaches the text.
    Yes,
    /// It vanishes with no error.
    Dropped,
    /// The template calls `raise_exception`.
    Refused,
    #[default]
    Crashes,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Support {
    pub system_role: Handling,
    /// The list of tools.
    pub tools: Handling,
    /// A call and its result.
    pub tool_calls: Handling,
    pub parallel_calls: Handling,
    /// The last reply's `reasoning_content`.
    pub reasoning: Handling,
    pub generation_blocks: bool,
    /// The forms of `content` that it takes. Probes are written in the first.
    pub content_formats: Vec<ContentFormat>,
    pub kwargs: Kwargs,
    /// Whether tool arguments only work as a JSON string.
    pub needs_string_arguments: bool,
    /// Whether calls and results only work with ids, which many data sets lack.
    pub needs_call_ids: bool,
}

impl Support {
    pub(super) fn learn(subject: &Subject) -> Self {
        let mut support = Self {
            content_formats: content_formats(subject),
            generation_blocks: subject.has_generation_blocks,
            ..Self::default()
        };
        let handling = |support: &Self, request: Request, matters: fn(Kind, usize) -> bool| {
            handling(subject, &support.probe(&request), matters)
        };
        let one_call = || chat([user(), calls(&[0]), result(0)]);
        support.tool_calls = handling(&support, one_call(), |_, message| message > 0);
        if support.tool_calls != Handling::Yes {
            support.needs_string_arguments = true;
            match handling(&support, one_call(), |_, message| message > 0) {
                Handling::Yes => support.tool_calls = Handling::Yes,
                _ => support.needs_string_arguments = false,
            }
        }
        support.needs_call_ids = support.tool_calls == Handling::Yes
            && handling(&support, chat(round_without_ids()), |_, message| message > 0) != Handling::Yes;
        let two_calls = chat([user(), calls(&[0, 1]), result(0), result(1)]);
        support.parallel_calls = handling(&support, two_calls, |_, message| message > 0);
        support.system_role = handling(&support, chat([says("system"), user()]), |_, message| message == 0);
        let declared = support.probe(&Request { tools: Some(tools()), ..chat([user()]) });
        support.tools = outcome(subject, &declared, |text| text.contains("get_tide"));

        support.kwargs = Kwargs::learn(subject, &support);
        let mut thinks = chat([user(), reasoned(reply())]);
        if let Some(switch) = &support.kwargs.thinking_switch {
            thinks = with_kwarg(&thinks, switch, true);
        }
        support.reasoning = handling(&support, thinks, |kind, _| kind == Kind::Reasoning);
        support
    }

    pub(super) fn takes(&self, format: ContentFormat) -> bool {
        self.content_formats.contains(&format)
    }

    pub(super) fn needs_parts(&self) -> bool {
        self.content_formats.first() == Some(&ContentFormat::Openai)
    }

    /// Puts the content and the arguments of a request in the forms that the template takes.
    pub(super) fn adapt(&self, mut request: Request) -> Request {
        for message in &mut request.messages {
            if self.needs_parts() {
                into_parts(message, 1);
            }
            let arguments = calls_mut(message).filter_map(|call| call.get_mut("arguments"));
            for arguments in
                arguments.filter(|arguments| self.needs_string_arguments && arguments.is_object())
            {
                *arguments = arguments.to_string().into();
            }
        }
        request
    }

    /// Makes a conversation ready to render: in those forms, and in unique words.
    pub(super) fn probe(&self, request: &Request) -> Request {
        self.adapt(reword(request))
    }
}

/// A format counts if it works for some role. Tools may return lists, so theirs proves nothing.
fn content_formats(subject: &Subject) -> Vec<ContentFormat> {
    let detected = subject.renderer.content_support(&subject.pinned(Request::default()));
    let shapes = ["user", "system", "assistant"]
        .map(|role| detected.as_ref().map(|all| all.of(role)).unwrap_or_default());
    let mut formats = Vec::new();
    formats.extend(shapes.iter().any(|takes| takes.string).then_some(ContentFormat::String));
    formats.extend(shapes.iter().any(|takes| takes.parts).then_some(ContentFormat::Openai));
    // Probes are written for what the user's role takes.
    if shapes[0].parts && !shapes[0].string {
        formats.reverse();
    }
    formats
}

/// What becomes of the fields that matter, picked by kind and message index.
fn handling(subject: &Subject, request: &Request, matters: fn(Kind, usize) -> bool) -> Handling {
    outcome(subject, request, |text| {
        locate(request, text).iter().all(|field| field.place.is_some() || !matters(field.kind, field.message))
    })
}

fn outcome(subject: &Subject, request: &Request, arrives: impl Fn(&str) -> bool) -> Handling {
    match subject.render(request) {
        Ok(rendered) if arrives(&rendered.text) => Handling::Yes,
        Ok(_) => Handling::Dropped,
        Err(Error::Template(error)) if error.kind == TemplateErrorKind::Raised => Handling::Refused,
        Err(_) => Handling::Crashes,
    }
}

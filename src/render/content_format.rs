//! Whether a template takes `content` as a string or as parts, and conversion to match.
//!
//! Reading the source misleads, as content passes through aliases and macros. So the template
//! renders probes, and a shape is taken if its text comes out and its structure does not.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};

use serde_json::{Value, json};

use super::{Error, Renderer, vetting};
use crate::chat::{ContentFormat, Request, member};
use crate::jinja::Template;

/// Digits come through changes of case, escaping and `tojson` unchanged.
const PROBE_TEXTS: [&str; 2] = ["7310459286", "8642097531"];
/// A key in each probing part. It shows only where the part itself is printed.
const PROBE_KEY: &str = "x5928374610";
const KEPT_TEMPLATES: usize = 64;

/// The shapes of content that a template renders whole, for one role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shapes {
    pub string: bool,
    pub parts: bool,
    /// Some templates read only the first part.
    pub several_parts: bool,
}

/// What a template takes from each role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Support {
    user: Shapes,
    system: Shapes,
    assistant: Shapes,
    tool: Shapes,
}

impl Support {
    /// A role whose text no probe could find is taken to be like the user's.
    pub fn of(&self, role: &str) -> Shapes {
        let shapes = match role {
            "system" | "developer" => self.system,
            "assistant" => self.assistant,
            "tool" | "ipython" => self.tool,
            _ => self.user,
        };
        if shapes.is_unknown() { self.user } else { shapes }
    }

    /// The one-word summary: `openai` if users' messages can be parts, and otherwise `string`.
    pub fn format(&self) -> ContentFormat {
        if self.user.parts { ContentFormat::Openai } else { ContentFormat::String }
    }
}

impl Shapes {
    fn is_unknown(self) -> bool {
        self == Self::default()
    }
}

/// Remembers what the templates of one renderer take.
#[derive(Debug, Default)]
pub(crate) struct ContentFormats(RwLock<VecDeque<(Arc<Template>, Support)>>);

impl ContentFormats {
    /// What the template that renders this request takes.
    pub fn detect(&self, renderer: &Renderer, request: &Request) -> Result<Support, Error> {
        let template = renderer.template_for(request)?;
        let known = (self.0.read().unwrap_or_else(PoisonError::into_inner).iter())
            .find_map(|(known, support)| Arc::ptr_eq(known, &template).then_some(*support));
        let support = known.unwrap_or_else(|| {
            let support = Prober::new(renderer, &template, Request::default()).support();
            let mut kept = self.0.write().unwrap_or_else(PoisonError::into_inner);
            kept.truncate(KEPT_TEMPLATES - 1);
            kept.push_front((template.clone(), support));
            support
        });
        if !support.user.is_unknown() {
            return Ok(support);
        }
        // The template may render nothing without this request's variables.
        let setting = Request {
            documents: request.documents.clone(),
            chat_template_kwargs: request.chat_template_kwargs.clone(),
            ..Request::default()
        };
        Ok(if setting == Request::default() {
            support
        } else {
            Prober::new(renderer, &template, setting).support()
        })
    }

    /// The request's messages in the format that it asks for. They are copied only if one changes.
    pub fn convert<'r>(&self, renderer: &Renderer, request: &'r Request) -> Result<Cow<'r, [Value]>, Error> {
        let everywhere = |user| Support { user, ..Support::default() };
        let support = match request.content_format {
            None => return Ok(Cow::Borrowed(&request.messages)),
            Some(ContentFormat::Auto) => self.detect(renderer, request)?,
            Some(ContentFormat::String) => everywhere(Shapes { string: true, ..Shapes::default() }),
            Some(ContentFormat::Openai) => {
                everywhere(Shapes { string: false, parts: true, several_parts: true })
            }
        };
        let mut messages = Cow::Borrowed(request.messages.as_slice());
        for (index, message) in request.messages.iter().enumerate() {
            let role = vetting::role(message);
            let converted = reshape(role, member(message, "content"), support.of(role)).map_err(|kind| {
                Error::Request(format!(
                    "message {index} has a part of type `{kind}`, which would be lost: \
                     {role} content goes to this template as a string"
                ))
            })?;
            if let Some(content) = converted {
                messages.to_mut()[index]["content"] = content;
            }
        }
        Ok(messages)
    }
}

impl Renderer {
    /// The request for an engine that knows no `content_format`: any conversion is already made.
    pub(crate) fn with_content_converted<'r>(&self, request: &'r Request) -> Result<Cow<'r, Request>, Error> {
        if request.content_format.is_none() {
            return Ok(Cow::Borrowed(request));
        }
        let messages = self.formats.convert(self, request)?.into_owned();
        Ok(Cow::Owned(Request { messages, content_format: None, ..request.clone() }))
    }
}

/// New content if the given shape is not taken. The error is the type of a part that cannot be text.
fn reshape<'c>(role: &str, content: &'c Value, takes: Shapes) -> Result<Option<Value>, &'c str> {
    let parts = match content {
        _ if takes.is_unknown() => return Ok(None),
        Value::String(text) => return Ok((!takes.string).then(|| json!([text_part(text)]))),
        Value::Array(items) if !is_tool_data(role, items) => items,
        _ => return Ok(None),
    };
    let texts: Result<Vec<_>, _> = parts.iter().map(text_of).collect();
    let fits = takes.several_parts || (takes.parts && (parts.len() < 2 || texts.is_err()));
    if fits {
        let typed = |part: &Value| part.as_str().map_or_else(|| part.clone(), text_part);
        return Ok(parts.iter().any(Value::is_string).then(|| parts.iter().map(typed).collect()));
    }
    let text = texts?.join("\n");
    Ok(Some(if takes.string { text.into() } else { json!([text_part(&text)]) }))
}

/// A tool can return any list, which is not to be mistaken for parts.
fn is_tool_data(role: &str, items: &[Value]) -> bool {
    let is_part = |item: &Value| {
        item["type"].as_str().is_some_and(|kind| {
            text_of(item).is_ok() || ["image", "video", "audio"].iter().any(|medium| kind.contains(medium))
        })
    };
    matches!(role, "tool" | "ipython") && (items.is_empty() || !items.iter().all(is_part))
}

fn text_of(part: &Value) -> Result<&str, &str> {
    match (part.as_str(), part["type"].as_str(), part["text"].as_str()) {
        (Some(text), ..) | (_, None | Some("text" | "input_text" | "output_text"), Some(text)) => Ok(text),
        (_, kind, _) => Err(kind.unwrap_or("unknown")),
    }
}

pub(crate) fn text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

struct Prober {
    /// Its own, so that probes never count towards a template's coverage.
    renderer: Renderer,
    setting: Request,
    /// A template that runs away would take its full allowance on each probe.
    has_run_away: Cell<bool>,
}

impl Prober {
    fn new(renderer: &Renderer, template: &Template, setting: Request) -> Self {
        let renderer = Renderer::new(renderer.model().clone().with_template(template.source()));
        Self { renderer, setting, has_run_away: Cell::new(false) }
    }

    fn support(&self) -> Support {
        let say = |role: &str, content: Value| json!({"role": role, "content": content});
        let filler = |role, takes: Shapes| {
            say(role, if takes.parts && !takes.string { json!([text_part("Hi")]) } else { "Hi".into() })
        };
        let user = self.shapes(|content| vec![say("user", content)]);
        let system = self.shapes(|content| vec![say("system", content), filler("user", user)]);
        let assistant = self.shapes(|content| vec![filler("user", user), say("assistant", content)]);
        let tool = self.shapes(|content| {
            let mut call = filler("assistant", assistant);
            call["tool_calls"] = json!([
                {"id": "abc123def", "type": "function", "function": {"name": "look", "arguments": {"at": "sky"}}}
            ]);
            let result = json!({"role": "tool", "tool_call_id": "abc123def", "name": "look", "content": content});
            vec![filler("user", user), call, result]
        });
        Support { user, system, assistant, tool }
    }

    fn shapes(&self, conversation: impl Fn(Value) -> Vec<Value>) -> Shapes {
        let parts = PROBE_TEXTS.map(|text| json!({"type": "text", "text": text, PROBE_KEY: true}));
        Shapes {
            string: self.shows(conversation(PROBE_TEXTS[0].into()), &PROBE_TEXTS[..1]),
            parts: self.shows(conversation(json!(parts[..1])), &PROBE_TEXTS[..1]),
            several_parts: self.shows(conversation(json!(parts)), &PROBE_TEXTS),
        }
    }

    fn shows(&self, messages: Vec<Value>, texts: &[&str]) -> bool {
        let mut probe = Request { messages, ..self.setting.clone() };
        // A template for tool use may fail without tools.
        let rendered = self.render(&probe).or_else(|| {
            let at = json!({"type": "string", "description": "Where."});
            let parameters = json!({"type": "object", "properties": {"at": at}, "required": ["at"]});
            let function = json!({"name": "look", "description": "Looks.", "parameters": parameters});
            probe.tools = Some(vec![json!({"type": "function", "function": function})]);
            self.render(&probe)
        });
        rendered.is_some_and(|rendered| {
            texts.iter().all(|text| rendered.contains(text))
                && !rendered.to_ascii_lowercase().contains(PROBE_KEY)
        })
    }

    fn render(&self, probe: &Request) -> Option<String> {
        let rendered = (!self.has_run_away.get()).then(|| self.renderer.render(probe))?;
        self.has_run_away.set(rendered.as_ref().is_err_and(Error::is_runaway));
        Some(rendered.ok()?.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Model;

    const PRINTS: &str = "{% for m in messages %}{{ m.content }}{% endfor %}";
    const LOOPS: &str = "{% for m in messages %}{% for p in m.content %}{{ p.text }}{% endfor %}{% endfor %}";
    const EITHER: &str = "{% macro show(c) %}{% if c is string %}{{ c }}{% else %}\
        {% for p in c %}{{ p.text }}{% endfor %}{% endif %}{% endmacro %}\
        {% for m in messages %}{% generation %}{{ show(m.content) }}{% endgeneration %}{% endfor %}";

    /// `template` comes with the request, to a model whose own template takes nothing.
    fn converted(template: &str, format: ContentFormat, role: &str, content: Value) -> Result<Value, Error> {
        let file = tempfile::Builder::new().suffix(".jinja").tempfile().unwrap();
        std::fs::write(&file, "nothing").unwrap();
        let renderer = Renderer::new(Model::load(file.path().to_str().unwrap()).unwrap());
        let request = Request {
            chat_template: Some(template.into()),
            chat_template_kwargs: [("mode".to_owned(), json!("chat"))].into_iter().collect(),
            content_format: Some(format),
            ..Request::new([json!({"role": role, "content": content})])
        };
        Ok(ContentFormats::default().convert(&renderer, &request)?[0]["content"].clone())
    }

    fn auto(template: &str, role: &str, content: Value) -> Value {
        converted(template, ContentFormat::Auto, role, content).unwrap()
    }

    fn parts(texts: &[&str]) -> Value {
        texts.iter().copied().map(text_part).collect()
    }

    #[test]
    fn content_changes_only_where_its_shape_is_not_taken() {
        assert_eq!(auto(PRINTS, "user", parts(&["a", "b"])), "a\nb");
        assert_eq!(auto(PRINTS, "user", json!("a")), "a");
        assert_eq!(auto(LOOPS, "user", json!("a")), parts(&["a"]));
        assert_eq!(auto(LOOPS, "user", json!(["a", "b"])), parts(&["a", "b"]));
        assert_eq!(auto(EITHER, "user", json!("a")), "a");
        assert_eq!(auto(EITHER, "user", parts(&["a", "b"])), parts(&["a", "b"]));
        assert_eq!(auto(LOOPS, "assistant", Value::Null), Value::Null);
    }

    #[test]
    fn each_role_has_its_own_shapes() {
        let template =
            "{% for m in messages %}{{ m.content[0].text if m.role == 'user' else m.content }}{% endfor %}";
        assert_eq!(auto(template, "system", parts(&["a"])), "a");
        assert_eq!(auto(template, "user", parts(&["a", "b"])), parts(&["a\nb"]));
    }

    #[test]
    fn a_template_that_needs_tools_or_a_variable_is_still_probed() {
        for guard in ["not tools", "mode is undefined"] {
            let template = format!("{{% if {guard} %}}{{{{ raise_exception('no') }}}}{{% endif %}}{LOOPS}");
            assert_eq!(auto(&template, "user", json!("a")), parts(&["a"]), "{guard}");
        }
    }

    #[test]
    fn a_tools_own_list_is_not_parts() {
        for data in
            [json!([]), json!(["a", "b"]), json!([{"type": "cat"}]), json!([{"text": "a", "score": 1}])]
        {
            assert_eq!(auto(PRINTS, "tool", data.clone()), data);
        }
        assert_eq!(auto(PRINTS, "tool", parts(&["a"])), "a");
    }

    #[test]
    fn a_part_that_cannot_be_text_is_refused_rather_than_dropped() {
        let content = json!([{"type": "image"}, text_part("a")]);
        for (template, format) in [(PRINTS, ContentFormat::Auto), (LOOPS, ContentFormat::String)] {
            let error = converted(template, format, "user", content.clone()).unwrap_err();
            assert!(error.to_string().contains("message 0 has a part of type `image`"), "{error}");
        }
        assert_eq!(auto(LOOPS, "user", content.clone()), content);
    }

    #[test]
    fn a_format_that_is_asked_for_is_given_whatever_the_template() {
        assert_eq!(converted(PRINTS, ContentFormat::Openai, "user", json!("a")).unwrap(), parts(&["a"]));
        assert_eq!(converted(LOOPS, ContentFormat::String, "user", parts(&["a"])).unwrap(), "a");
    }

    #[test]
    fn probing_ends_at_a_runaway_but_not_at_an_endless_recursion() {
        let failing_on_strings = |how: &str| {
            let macros = "{% macro deeper() %}{{ deeper() }}{% endmacro %}";
            format!("{macros}{{% if messages[0].content is string %}}{{{{ {how} }}}}{{% endif %}}{LOOPS}")
        };
        assert_eq!(auto(&failing_on_strings("deeper()"), "user", json!("a")), parts(&["a"]));
        assert_eq!(auto(&failing_on_strings("messages * 2000000000"), "user", json!("a")), json!("a"));
    }
}

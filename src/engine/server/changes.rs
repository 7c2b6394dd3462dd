//! What servers do to a request on purpose, and the search for the changes that explain an answer.

use serde_json::{Value, json};

use super::api::{Api, tool_arguments};
use super::clock;
use crate::chat::Request;
use crate::render::REASONING_FIELDS;
use crate::render::content_format::{Support, text_part};

/// The fields of a chat-completions message, besides its reasoning and `name`.
const API_FIELDS: [&str; 4] = ["role", "content", "tool_calls", "tool_call_id"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    /// Whether every system message is then gathered into a first one, or just those that lead.
    DeveloperAsSystem(Gather),
    DropFields {
        keep_name: bool,
    },
    NullAsEmpty,
    JoinParts {
        how: Join,
        only_tools: bool,
    },
    WrapStrings {
        tools_too: bool,
    },
    ParseArguments,
    ArgumentsAsStrings,
    DropEmptyTools,
    DropEmptyCalls,
    DefineThinking(bool),
    DefineDate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Gather {
    None,
    Leading,
    All,
}

/// Servers differ in what they put between parts, and in whether an empty part gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Join {
    Spaces,
    Lines,
    LinesAfterText,
    LinesOfText,
}

/// A server makes at most one change of each group, in this order.
fn groups(api: Api) -> Vec<Vec<Change>> {
    use Change::*;
    let joins = match api {
        Api::Sglang => &[Join::Spaces][..],
        Api::Vllm => &[Join::Lines, Join::LinesOfText],
        Api::LlamaCpp => &[Join::Lines, Join::LinesAfterText],
    };
    // Only llama.cpp finds out which form a template takes.
    let mut arguments = vec![ParseArguments];
    arguments.extend((api == Api::LlamaCpp).then_some(ArgumentsAsStrings));
    let mut groups = vec![
        [Gather::None, Gather::Leading, Gather::All].map(DeveloperAsSystem).into(),
        vec![DropFields { keep_name: true }, DropFields { keep_name: false }],
        vec![NullAsEmpty],
        joins.iter().flat_map(|&how| [false, true].map(|only_tools| JoinParts { how, only_tools })).collect(),
        vec![WrapStrings { tools_too: true }, WrapStrings { tools_too: false }],
        arguments,
        vec![DropEmptyTools],
        vec![DropEmptyCalls],
    ];
    if api == Api::LlamaCpp {
        groups.extend([vec![DefineThinking(true), DefineThinking(false)], vec![DefineDate]]);
    }
    groups
}

/// The fewest changes that give a request which `accounts_for` the answer, in words.
pub(super) fn explain(
    api: Api,
    request: &Request,
    source: &str,
    support: &Support,
    accounts_for: impl Fn(&Request) -> bool,
) -> Option<String> {
    let changed = |changes: &[Change]| {
        let mut request = request.clone();
        changes.iter().for_each(|change| change.apply(&mut request, source, support));
        request
    };
    let mut sets = vec![Vec::new()];
    for mut group in groups(api) {
        let mut outcomes = vec![request.clone()];
        group.retain(|change| {
            let outcome = changed(&[*change]);
            let is_new = !outcomes.contains(&outcome);
            outcomes.push(outcome);
            is_new
        });
        let longer: Vec<_> =
            sets.iter().flat_map(|set| group.iter().map(|change| [set, &[*change][..]].concat())).collect();
        sets.extend(longer);
    }
    sets.sort_by_key(Vec::len);
    let found = sets.iter().find(|set| accounts_for(&changed(set)))?;
    let mut words: Vec<_> = found.iter().map(|change| change.description()).collect();
    words.dedup();
    (!words.is_empty()).then(|| format!("the server {}", words.join(", and ")))
}

impl Change {
    fn description(self) -> &'static str {
        match self {
            Self::DeveloperAsSystem(_) => "folds the developer role into system",
            Self::DropFields { .. } => "drops message fields outside its API",
            Self::NullAsEmpty => "turns absent content into an empty string",
            Self::JoinParts { .. } | Self::WrapStrings { .. } => "converts the content format",
            Self::ParseArguments => "parses tool arguments",
            Self::ArgumentsAsStrings => "leaves tool arguments as JSON strings",
            Self::DropEmptyTools => "drops an empty list of tools",
            Self::DropEmptyCalls => "drops an empty list of tool calls",
            Self::DefineThinking(_) => "defines enable_thinking",
            Self::DefineDate => "defines date_string",
        }
    }

    fn apply(self, request: &mut Request, source: &str, support: &Support) {
        match self {
            Self::DeveloperAsSystem(gather) => fold_developer(&mut request.messages, gather),
            Self::DropEmptyTools => drop(request.tools.take_if(|tools| tools.is_empty())),
            Self::DefineThinking(on) if source.contains("enable_thinking") => {
                request.chat_template_kwargs.entry("enable_thinking").or_insert(on.into());
            }
            Self::DefineDate if source.contains("date_string") => clock::define_date_string(request),
            _ => request.messages.iter_mut().for_each(|message| self.apply_to_message(message, support)),
        }
    }

    /// Converting to a shape that the template does not take is a fault, and explains nothing.
    fn apply_to_message(self, message: &mut Value, support: &Support) {
        let Some(role) = message["role"].as_str() else { return };
        let (takes, is_tool) = (support.of(role), role == "tool");
        match (self, &message["content"]) {
            (Self::NullAsEmpty, Value::Null) => message["content"] = "".into(),
            (Self::JoinParts { how, only_tools }, parts @ Value::Array(_))
                if takes.string && (is_tool || !only_tools) =>
            {
                message["content"] = joined(parts, how).into();
            }
            (Self::WrapStrings { tools_too }, Value::String(text))
                if takes.parts && (tools_too || !is_tool) =>
            {
                message["content"] = json!([text_part(text)]);
            }
            (Self::ParseArguments, _) => tool_arguments(message).for_each(|arguments| {
                if let Some(text) = arguments.as_str() {
                    // vLLM passes on what is not an object as no arguments.
                    *arguments = Value::Object(serde_json::from_str(text).unwrap_or_default());
                }
            }),
            (Self::ArgumentsAsStrings, _) => (tool_arguments(message).filter(|given| given.is_object()))
                .for_each(|arguments| *arguments = arguments.to_string().into()),
            (Self::DropEmptyCalls, _) if message["tool_calls"] == json!([]) => {
                message["tool_calls"] = Value::Null
            }
            (Self::DropFields { keep_name }, _) => {
                let Value::Object(fields) = message else { return };
                fields.retain(|name, _| match name.as_str() {
                    "name" => keep_name,
                    name => API_FIELDS.contains(&name) || REASONING_FIELDS.contains(&name),
                });
            }
            _ => {}
        }
    }
}

fn joined(content: &Value, how: Join) -> String {
    let Value::Array(parts) = content else { return content.as_str().unwrap_or_default().into() };
    let texts = parts.iter().filter_map(|part| part["text"].as_str());
    let texts: Vec<_> = match how {
        Join::Spaces | Join::Lines => texts.collect(),
        Join::LinesAfterText => texts.skip_while(|text| text.is_empty()).collect(),
        Join::LinesOfText => texts.filter(|text| !text.is_empty()).collect(),
    };
    texts.join(if how == Join::Spaces { " " } else { "\n" })
}

fn fold_developer(messages: &mut Vec<Value>, gather: Gather) {
    if !messages.iter().any(|message| message["role"] == "developer") {
        return;
    }
    for message in messages.iter_mut().filter(|message| message["role"] == "developer") {
        message["role"] = "system".into();
    }
    let end = match gather {
        Gather::None => 0,
        Gather::Leading => messages.iter().take_while(|message| message["role"] == "system").count(),
        Gather::All => messages.len(),
    };
    let texts: Vec<_> = (messages.extract_if(..end, |message| message["role"] == "system"))
        .map(|message| joined(&message["content"], Join::Lines))
        .collect();
    if !texts.is_empty() {
        messages.insert(0, json!({"role": "system", "content": texts.join("\n\n")}));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::Renderer;

    /// The explanation for a server that rendered `served` when it was asked for `asked`.
    fn explained(api: Api, template: &str, asked: Value, served: &str) -> Option<String> {
        let renderer = Renderer::new(crate::model::tests::tiny().with_template(template));
        let request = Request::new(asked.as_array().unwrap().clone());
        let support = renderer.content_support(&request).unwrap();
        explain(api, &request, template, &support, |changed| {
            renderer.render(changed).is_ok_and(|ours| ours.text == served)
        })
    }

    const PLAIN: &str = "{% for m in messages %}{{ m.role }}:{{ m.content }};{% endfor %}";

    #[test]
    fn each_server_joins_parts_in_its_own_way() {
        let parts = ["a", "", "b"].map(text_part);
        let asked = || json!([{"role": "user", "content": parts}]);
        let converts = Some("the server converts the content format".to_owned());
        assert_eq!(explained(Api::Sglang, PLAIN, asked(), "user:a  b;"), converts);
        assert_eq!(explained(Api::Vllm, PLAIN, asked(), "user:a\nb;"), converts);
        assert_eq!(explained(Api::LlamaCpp, PLAIN, asked(), "user:a\n\nb;"), converts);
        assert_eq!(explained(Api::Vllm, PLAIN, asked(), "user:a  b;"), None);
    }

    #[test]
    fn a_printed_list_of_parts_is_a_fault() {
        let printed = Renderer::new(crate::model::tests::tiny().with_template(PLAIN))
            .render(&Request::new([json!({"role": "user", "content": [text_part("a")]})]))
            .unwrap();
        assert_eq!(
            explained(Api::Vllm, PLAIN, json!([{"role": "user", "content": "a"}]), &printed.text),
            None
        );
    }

    #[test]
    fn only_the_changes_that_matter_are_named() {
        let asked = json!([
            {"role": "system", "content": "a"},
            {"role": "developer", "content": "b", "name": "unread"},
            {"role": "assistant", "tool_calls": [{"function": {"arguments": "{\"n\":1}"}}]},
        ]);
        let template = format!("{PLAIN}{{{{ messages[-1].tool_calls[0].function.arguments.n }}}}");
        assert_eq!(
            explained(Api::Vllm, &template, asked, "system:a\n\nb;assistant:;1").as_deref(),
            Some("the server folds the developer role into system, and parses tool arguments")
        );
    }

    #[test]
    fn only_llama_cpp_leaves_arguments_as_strings() {
        let asked = || json!([{"role": "assistant", "tool_calls": [{"function": {"arguments": {"n": 1}}}]}]);
        let joins = "{{ 'call ' + messages[0].tool_calls[0].function.arguments }}";
        let ask = |api| explained(api, joins, asked(), r#"call {"n":1}"#);
        assert_eq!(ask(Api::LlamaCpp).as_deref(), Some("the server leaves tool arguments as JSON strings"));
        assert_eq!(ask(Api::Vllm), None);
    }

    #[test]
    fn only_llama_cpp_defines_the_thinking_switch() {
        let ask =
            |api| explained(api, "{{ enable_thinking }}", json!([{"role": "user", "content": "a"}]), "False");
        assert_eq!(ask(Api::LlamaCpp).as_deref(), Some("the server defines enable_thinking"));
        assert_eq!(ask(Api::Vllm), None);
    }
}

use super::*;

const TEXT_ONLY: &str = "{{ m.content }}";
const LONG: &str = "The tide turns at a quarter past noon.";

fn loss(renderer: &Renderer, sample: &Sample, labels: LabelPolicy) -> Option<Cause> {
    renderer.rows(sample, &policy(labels)).err().map(|error| error.cause())
}

/// The same under every policy.
#[track_caller]
fn loses(body: &str, sample: Sample, cause: impl Into<Option<Cause>>) {
    let (renderer, cause) = (chatml(body), cause.into());
    for labels in [LabelPolicy::PerTurn, LabelPolicy::Assistant, LabelPolicy::Completion] {
        assert_eq!(loss(&renderer, &sample, labels), cause, "{body} under {labels:?}");
        let allowing = RowOptions { allow: Vec::from_iter(cause), ..policy(labels) };
        renderer.rows(&sample, &allowing).unwrap();
    }
}

fn reply(message: Json) -> Sample {
    sample([user("Hi"), message])
}

#[test]
fn each_kind_of_loss_is_named_and_can_be_allowed() {
    let with = |edit: fn(&mut Request)| {
        let mut sample = reply(assistant("Yes"));
        edit(&mut sample.request);
        sample
    };
    loses("{{ m.content if m.role == 'user' }}", reply(assistant("Yes")), Cause::TextDropped);
    loses("{{ m.content if m.role != 'user' }}", reply(assistant("Yes")), Cause::PromptDropped);
    loses(TEXT_ONLY, reply(thinker("Hm", "Yes")), Cause::ReasoningDropped);
    loses(TEXT_ONLY, reply(caller("tide", json!({}))), Cause::ToolCallDropped);
    loses(
        "{{ m.content if m.role != 'tool' }}",
        sample([tool("1"), assistant("Yes")]),
        Cause::ToolResultDropped,
    );
    loses(TEXT_ONLY, with(|it| it.tools = Some(vec![json!({"name": "tide"})])), Cause::ToolsDropped);
    loses(TEXT_ONLY, with(|it| it.documents = Some(vec![json!({"text": "a"})])), Cause::DocumentsDropped);
    loses(TEXT_ONLY, with(|it| it.messages[0]["role"] = "narrator".into()), Cause::UnknownRole);
    loses(TEXT_ONLY, with(|it| it.messages[0] = user(json!([{"type": "map"}]))), Cause::UnknownBlock);
    loses(TEXT_ONLY, sample([user("Hi")]), Cause::NothingSupervised);
    loses(TEXT_ONLY, Sample { weights: vec![1.0, 0.0], ..reply(assistant("Yes")) }, Cause::NothingSupervised);
}

#[test]
fn a_call_that_is_left_out_as_a_repeat_is_a_loss() {
    let call = |port| json!({"function": {"name": "tide", "arguments": {"port": port}}});
    let calls = || reply(json!({"role": "assistant", "content": "", "tool_calls": [call("A"), call("B")]}));
    let printing =
        |calls| format!("{{{{ m.content }}}}{{% for c in {calls} %}}{{{{ c | tojson }}}}{{% endfor %}}");
    loses(&printing("m.tool_calls"), calls(), None);
    loses(&printing("m.tool_calls | unique(attribute='function.name')"), calls(), Cause::ToolCallDropped);
}

#[test]
fn a_short_name_is_missed_even_where_the_rest_is_printed() {
    let call = || reply(caller("ls", json!({"folder": LONG})));
    loses("{{ m.content }}{% for c in m.tool_calls %}{{ c | tojson }}{% endfor %}", call(), None);
    let unnamed = "{{ m.content }}{% for c in m.tool_calls %}{{ c.function.arguments }}{% endfor %}";
    loses(unnamed, call(), Cause::ToolCallDropped);

    let mut offer = reply(assistant("Yes"));
    offer.request.tools = Some(vec![json!({"name": "ls", "description": format!("{LONG} Or else.")})]);
    loses("{{ tools | tojson if loop.first }}{{ m.content }}", offer.clone(), None);
    loses("{{ tools[0].description if loop.first }}{{ m.content }}", offer, Cause::ToolsDropped);
}

#[test]
fn a_part_of_a_field_is_a_loss() {
    loses("{{ m.content[:30] }}", reply(assistant(LONG)), Cause::TextDropped);
    loses(
        "{{ m.content[0] }}",
        sample([user(json!(["Hi"])), assistant(json!([LONG, LONG]))]),
        Cause::TextDropped,
    );
    loses(
        "{{ m.content.split('</think>')[-1] }}",
        reply(assistant("Hm</think>Yes")),
        Cause::ReasoningDropped,
    );
    let name_only = "{{ m.content }}{% for call in m.tool_calls %}{{ call.function.name }}{% endfor %}";
    loses(name_only, reply(caller("look_up_the_tide", json!({"day": 1}))), Cause::ToolCallDropped);
}

#[test]
fn the_same_words_elsewhere_hide_no_loss() {
    loses(TEXT_ONLY, reply(thinker(LONG, LONG)), Cause::ReasoningDropped);
    loses(TEXT_ONLY, sample([user(LONG), thinker(LONG, "Yes")]), Cause::ReasoningDropped);
    loses(&format!("{LONG}{TEXT_ONLY}"), reply(thinker(LONG, "Yes")), Cause::ReasoningDropped);
    loses(TEXT_ONLY, reply(thinker("assistant", "Yes")), Cause::ReasoningDropped);

    let mut call = caller("look_up_the_tide", json!({}));
    call["content"] = "I call look_up_the_tide.".into();
    loses(TEXT_ONLY, reply(call), Cause::ToolCallDropped);

    let no_results = "{{ m.content if m.role != 'tool' }}{{ m.tool_calls | default('') | tojson }}";
    let echo = [
        user("Hi"),
        caller("f", json!({"port": LONG})),
        tool(format!(r#"{{"port": "{LONG}"}}"#)),
        assistant("Yes"),
    ];
    loses(no_results, sample(echo), Cause::ToolResultDropped);
}

#[test]
fn reformatting_is_no_loss() {
    let awkward = "  \"Tide\"\\ \n海 <b> 1e-7\n";
    for body in ["m | tojson(ensure_ascii=true)", "m | string | upper", "m | tojson | replace(' ', '') | e"] {
        let messages = [
            user(awkward),
            caller("f", json!({"a\"b": [awkward, 1e-7]})),
            tool(json!({"t": 3})),
            thinker(awkward, "?"),
        ];
        loses(&format!("{{{{ {body} }}}}"), sample(messages), None);
    }
    loses(
        "{{ m.content.replace('/think', '') | trim }}",
        sample([user("/think"), assistant(" a /think ")]),
        None,
    );
}

#[test]
fn reasoning_may_come_under_two_names() {
    let message = json!({"role": "assistant", "reasoning_content": "Hm", "thinking": "Hm"});
    loses("{{ m.thinking }}{{ m.content }}", reply(message), None);
}

#[test]
fn old_reasoning_may_go_only_if_the_template_reads_reasoning() {
    let blocks =
        |source: &str| {
            renderer(&source.replace(
                "{{- text.strip() + '<|im_end|>' }}",
                "{% generation %}{{ text }}{% endgeneration %}",
            ))
        };
    for first in [thinker("Hm", "Yes"), assistant("<think>Hm</think>Yes")] {
        let chat = sample([user("Hi"), first, user("So?"), assistant("No")]);
        assert_eq!(loss(&renderer(FORGETFUL), &chat, LabelPolicy::PerTurn), None);
        assert_eq!(loss(&blocks(FORGETFUL), &chat, LabelPolicy::Assistant), None);
        let deaf = blocks(&FORGETFUL.replace("loop.last and", "false and"));
        assert_eq!(loss(&deaf, &chat, LabelPolicy::Assistant), Some(Cause::ReasoningDropped));
    }
}

#[test]
fn a_turn_that_is_not_trained_may_lose_its_call() {
    let chat = sample([user("Hi"), caller("tide", json!({})), assistant("Yes")]);
    loses(TEXT_ONLY, Sample { weights: vec![0.0, 0.0], ..chat }, None);
}

#[test]
fn a_loss_names_its_place_and_side() {
    let pair = Sample { rejected: Some(vec![user("Hi"), caller("f", json!({}))]), ..reply(assistant("Yes")) };
    assert_eq!(
        chatml(TEXT_ONLY).rows(&pair, &RowOptions::default()).unwrap_err().to_string(),
        "on the rejected side, the template drops tool calls: not all of messages[1] reaches the tokens"
    );
}

use serde_json::{Value, json};

use super::*;

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn call(arguments: Value) -> Value {
    json!({"type": "function", "function": {"name": "f", "arguments": arguments}})
}

fn read(row: Value) -> Sample {
    Sample::from_json(row).unwrap()
}

/// As text, because templates can see the order of keys.
fn messages(row: Value) -> String {
    Value::from(read(row).request.messages).to_string()
}

#[test]
fn every_shape_gives_the_same_conversation() {
    let expected = json!([{"role": "system", "content": "S"}, user("Q\nI"), assistant("A")]);
    let block = |text| json!({"type": "text", "value": text});
    for row in [
        expected.clone(),
        json!({"messages": expected, "id": 7}),
        json!({"messages": expected.to_string()}),
        json!({"messages": expected, "prompt": "Q\nI", "system": "S", "output": "A", "tools": "[]"}),
        json!({"system": "S", "messages": [
            {"role": "User", "content": "Q\nI", "name": null},
            {"role": "ASSISTANT", "content": "A", "tool_calls": []},
        ]}),
        json!({"system": "S", "messages": [
            {"role": "user", "content": [block("Q\n"), block("I")], "loss_weight": 0},
            {"role": "assistant", "content": [block("A")]},
        ]}),
        json!({"conversations": [
            {"from": "system", "value": "S"}, {"from": "Human", "value": "Q\nI"}, {"from": "gpt", "value": "A"},
        ]}),
        json!({"system": "S", "instruction": "Q", "input": "I", "output": "A", "history": [], "messages": null}),
        json!({"system": "S", "instruction": "Q\nI", "input": "", "output": "A"}),
        json!({"system": "S", "prompt": "Q\nI", "completion": "A"}),
        json!({"system": "S", "prompt": [user("Q\nI")], "completion": [assistant("A")]}),
    ] {
        assert_eq!(messages(row.clone()), expected.to_string(), "{row}");
    }
}

#[test]
fn every_spelling_of_a_call_gives_an_object_of_arguments() {
    let expected = json!([{"role": "assistant", "content": "", "tool_calls": [call(json!({"x": null}))]}]);
    let bare = json!({"name": "f", "arguments": {"x": null}});
    for message in [
        expected[0].clone(),
        json!({"role": "assistant", "content": "", "tool_calls": [call(r#"{"x": null}"#.into())]}),
        json!({"role": "assistant", "content": "", "function_call": bare}),
        json!({"role": "assistant", "content": [{"type": "tool_call", "value": bare.to_string()}]}),
        json!({"from": "function_call", "value": bare.to_string()}),
        json!({"from": "function_call", "value": json!([bare]).to_string()}),
    ] {
        assert_eq!(messages(json!([message])), expected.to_string(), "{message}");
    }
}

#[test]
fn tools_are_a_list_or_a_string_and_never_empty() {
    let tool = json!({"name": "f", "parameters": {"properties": {"x": {"default": null}}}});
    let tools = |tools: Value| read(json!({"messages": [user("Q")], "tools": tools})).request.tools;
    for given in [json!([tool]), json!([tool]).to_string().into(), tool.to_string().into()] {
        assert_eq!(tools(given), Some(vec![tool.clone()]));
    }
    for given in [json!([]), json!("[]"), json!(""), Value::Null] {
        assert_eq!(tools(given), None);
    }
}

#[test]
fn nulls_are_dropped_from_a_row_that_arrow_padded() {
    let padded = json!({
        "messages": [
            {"role": "user", "content": "Q", "tool_calls": null},
            {"role": "assistant", "content": null, "tool_calls": [call(json!({"x": {"y": null}, "z": [null]}))]},
        ],
        "tools": [{"name": "f", "parameters": {"properties": {"x": {"enum": null}}}}],
        "chat_template_kwargs": {"enable_thinking": null},
    });
    let arguments = |request: &Request| request.messages[1]["tool_calls"][0]["function"]["arguments"].clone();
    let request = read(padded.clone()).request;
    assert_eq!(arguments(&request), json!({"x": {}, "z": [null]}));
    assert_eq!(request.tools.unwrap()[0]["parameters"], json!({"properties": {"x": {}}}));
    assert!(request.chat_template_kwargs.is_empty());

    let kept = Conversion { nulls: Nulls::Keep, ..Conversion::default() }.sample(padded).unwrap();
    assert_eq!(arguments(&kept.request), json!({"x": {"y": null}, "z": [null]}));
}

#[test]
fn only_the_completion_is_weighted() {
    let history = [user("1"), assistant("2"), user("3")];
    let sample = read(json!({"prompt": history, "completion": [assistant("4")]}));
    assert_eq!((sample.completion_start, sample.weights), (Some(3), vec![0.0, 0.0, 0.0, 1.0]));

    let sample = read(json!([{"role": "assistant", "content": "", "weight": 0.5}, assistant("")]));
    assert_eq!((sample.completion_start, sample.weights), (None, vec![0.5, 1.0]));
}

#[test]
fn every_shape_of_pair_gives_two_whole_conversations() {
    let (chosen, rejected) = (vec![user("Q"), assistant("good")], vec![user("Q"), assistant("bad")]);
    let gpt = |text| json!({"from": "gpt", "value": text});
    for (row, start) in [
        (json!({"prompt": "Q", "chosen": "good", "rejected": "bad"}), Some(1)),
        (
            json!({"prompt": [user("Q")], "chosen": [assistant("good")], "rejected": [assistant("bad")]}),
            Some(1),
        ),
        (json!({"prompt": "Q", "chosen": chosen, "rejected": rejected, "messages": chosen}), Some(1)),
        (json!({"conversations": [user("Q")], "chosen": gpt("good"), "rejected": gpt("bad")}), Some(1)),
        (json!({"chosen_messages": chosen, "rejected_messages": rejected}), None),
    ] {
        let sample = read(row);
        assert_eq!((&sample.request.messages, sample.rejected.as_ref()), (&chosen, Some(&rejected)));
        assert_eq!(sample.completion_start, start);
    }
}

#[test]
fn media_take_their_places_in_order() {
    let (first, text) =
        (json!({"type": "image", "image": "a.png"}), json!({"type": "text", "text": " and "}));
    let expected = json!([{"role": "user", "content": [first, text, {"type": "audio", "audio": "b.wav"}]}]);
    let parts = |parts: Value| json!([{"role": "user", "content": parts}]);
    for row in [
        json!({"messages": [user("<image> and <audio>")], "images": ["a.png"], "audios": ["b.wav"]}),
        json!({"messages": parts(json!([{"type": "image", "text": null}, text, {"type": "audio", "path": "b.wav"}])),
               "image": {"bytes": null, "path": "a.png"}}),
        parts(json!([{"type": "image_url", "image_url": {"url": "a.png"}}, text,
                     {"type": "audio_url", "value": "b.wav"}])),
    ] {
        assert_eq!(messages(row.clone()), expected.to_string(), "{row}");
    }
    assert_eq!(messages(json!([user("SVG's <image>")])), json!([user("SVG's <image>")]).to_string());
}

#[test]
fn unknown_roles_and_blocks_are_left_for_labelling_to_refuse() {
    let row = json!([{"role": "Narrator", "content": [{"type": "file", "value": "a.pdf"}]}]);
    assert_eq!(messages(row.clone()), row.to_string());
}

#[test]
fn faults_are_named_and_placed() {
    use SampleFault::*;
    let chat = json!([user("Q"), assistant("A")]);
    for (row, cause, message) in [
        (json!({"text": "Q"}), Malformed, "it has `text`"),
        (json!({"messages": []}), Malformed, "`messages` is empty"),
        (json!([{"role": "user", "contents": "Q"}]), Malformed, "messages[0]: it has no `content`"),
        (json!([{"role": "user", "content": 4}]), Malformed, "not a number"),
        (json!([{"role": "user", "content": "", "weight": -1}]), Malformed, "`weight`"),
        (json!({"prompt": "Q", "chosen": "A"}), Malformed, "other side"),
        (json!({"chosen": "A", "rejected": "B"}), Malformed, "no `prompt`"),
        (json!({"messages": chat, "tools": "[{"}), Malformed, "`tools` is a string, but not of JSON"),
        (json!({"messages": chat, "images": ["a.png"]}), MediaCount, "`images` lists 1"),
        (json!([{"role": "user", "content": [{"text": "Q"}]}]), Malformed, "block 0: it has no `type`"),
        (json!([{"role": "assistant", "tool_calls": [call("{x".into())]}]), BadArguments, "`arguments`"),
        (json!({"messages": chat, "conversations": [user("other")]}), UnusedKey, "`conversations`"),
        (json!({"messages": chat, "instruction": "other"}), UnusedKey, "`instruction`"),
        (json!({"messages": chat, "Tools": "[{}]"}), UnusedKey, "`Tools`"),
        (json!({"prompt": "Q", "completion": "A", "reasoning": "R"}), UnusedKey, "`reasoning`"),
        (json!({"prompt": "Q", "completion": "A", "label": false}), UnusedKey, "`label` is false"),
        (json!([{"role": "assistant", "content": "", "refusal": "No."}]), UnusedKey, "`refusal`"),
    ] {
        let error = Sample::from_json(row.clone()).unwrap_err();
        assert!(error.cause == cause && error.message.contains(message), "{row}: {error:?}");
        let allowed = Conversion { allow: vec![cause], ..Conversion::default() }.sample(row.clone());
        assert_eq!(allowed.is_ok(), SampleFault::ALLOWABLE.contains(&cause), "{row}");
    }
}

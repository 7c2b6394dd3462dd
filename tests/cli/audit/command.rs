//! The report, the exit status and the options.

use super::*;

#[test]
fn an_example_is_the_smallest_request_and_the_engine_takes_it_as_it_is() {
    let source = edited(&[(CALLS, "@ if not m.content"), (LOOP, "{{ bos_token + strftime_now('%Y') }}@")]);
    let audit = audit(&source, false);
    let finding = findings(&audit, "field-dropped")[0];
    let mut request = finding["example"].clone();
    assert_eq!((request["messages"].as_array().unwrap().len(), request.get("tools")), (2, None));
    request["model"] = "t.jinja".into();
    let replayed =
        Folder::new().write("t.jinja", source).run_with_input(&["engine"], request.to_string()).json();
    assert_eq!(replayed["text"], finding["output"]);
    assert!(!finding["output"].as_str().unwrap().contains(finding["quote"].as_str().unwrap()));
}

#[test]
fn the_report_says_what_a_template_needs_and_reads() {
    let supports = |edits| audit(&edited(edits), false)["supports"].take();
    assert_eq!(supports(&[])["needs_call_ids"], false);
    let strict = supports(&[
        (ARGUMENTS, "{{ raise_exception('No id.') if not c.id else '' + a }}"),
        (
            LOOP,
            "{% if extras or tools %}{% if tools %}{% set extras = tools %}{% endif %}{{ extras }}{% endif %}@",
        ),
    ]);
    assert_eq!((&strict["needs_call_ids"], &strict["needs_string_arguments"]), (&json!(true), &json!(true)));
    assert_eq!(strict["kwargs"][0]["name"], "extras");
}

#[test]
fn only_errors_fail_the_run_unless_the_user_says_otherwise() {
    let untrained = edited(&[(STOP, "{%- endgeneration -%}<|im_end|>")]);
    run(&untrained, false, &[]).exits(1);
    let allowed = run(&untrained, false, &["--allow=stop-token-untrained", "--format=json"]).exits(0).json();
    assert_eq!((&allowed["allowed"], &allowed["labels"][1]["safe"]), (&json!(1), &json!(false)));

    run(SOUND, false, &["--deny=warnings"]).exits(0);
    run(SOUND, false, &["--deny=toggle-ignored"]).exits(1);
    let twice = edited(&[(ARGUMENTS, "{{ a | tojson }}")]);
    run(&twice, false, &[]).exits(0);
    run(&twice, false, &["--deny=warnings"]).exits(1);
    run(SOUND, false, &["--allow=empty-masks"]).exits(2).complains("empty-mask");
    run(SOUND, false, &["--allow=empty-mask", "--deny=empty-mask"]).exits(2).complains("both");
}

#[test]
fn a_template_that_cannot_be_probed_is_not_a_pass() {
    run("{% for m in messages %}", false, &[]).exits(2).complains("line 1");
    run("{{ raise_exception('Closed.') }}", false, &[]).exits(2).complains("Closed.");
    run("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", false, &[])
        .exits(2);
    run("{{ messages + 1 }}", false, &[]).exits(1);
    run("", false, &[]).exits(1);
}

#[test]
fn rows_are_counted_and_can_show_what_the_probes_do_not() {
    let chat =
        |answer: &str| json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": answer}]);
    let call =
        json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{\"a\": 1}"}}]});
    let rows = [
        json!({"messages": chat("Fine.")}),
        json!({"messages": [chat("")[0], call]}),
        json!({"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Fine. PS: bye"}]}),
        json!({"messages": chat("Hm. PS: PS: yes")}),
        json!({"messages": chat("No way")}),
    ];
    let folder = Folder::new();
    folder.write("rows.jsonl", rows.map(|row| row.to_string()).join("\n"));
    let cut = "{{ raise_exception('No.') if m.content == 'No way' else words(m).split('PS:')[0] }}";
    folder.write("t.jinja", edited(&[(WORDS, cut), (ARGUMENTS, "{{ a | tojson }}")]));
    let audit = folder.run(&["audit", "t.jinja", "--data=rows.jsonl", "--format=json"]).json();
    assert_eq!(audit["data"], json!({"rows": 5, "refused": {"count": 1, "first": [4]}}));
    assert_eq!(findings(&audit, "field-dropped")[0]["rows"], json!({"count": 2, "first": [2, 3]}));
    assert_eq!(findings(&audit, "arguments-double-encoded")[0]["rows"], json!({"count": 1, "first": [1]}));

    folder
        .write("rows.jsonl", "{\"messages\": 3}")
        .run(&["audit", "t.jinja", "--data=rows.jsonl"])
        .exits(2)
        .complains("row 0");
    folder
        .write("rows.jsonl", "")
        .run(&["audit", "t.jinja", "--data=rows.jsonl"])
        .exits(2)
        .complains("no rows");
}

#[test]
fn the_terminal_report() {
    let source = edited(&[
        (STOP, "{%- endgeneration -%}<|im_end|>"),
        (PROMPT, "@{{ '\u{1b}[2J<think>' if add_generation_prompt and enable_thinking is false }}"),
    ]);
    insta::assert_snapshot!(run(&source, false, &[]).exits(1).stdout);
}

//! Each rule fires on its faults, and spares their mended twins.

use super::*;

#[test]
fn the_sound_template_lacks_only_a_thinking_switch() {
    for on_model in [false, true] {
        assert_eq!(rules(&audit(SOUND, on_model)["findings"]), ["toggle-ignored"].into());
        let mended = audit(&edited(&[(OPENER, SWITCHED)]), on_model);
        assert_eq!(mended["findings"], json!([]));
        assert!(mended["labels"].as_array().unwrap().iter().all(|verdict| verdict["safe"] == true));
    }
}

#[test]
fn history_rewrite() {
    fires(
        "history-rewrite",
        &[
            (
                "reasoning",
                &[(
                    REASONS,
                    "if m.reasoning_content and 'user' not in messages[loop.index:] | map(attribute='role') | list -%}",
                )],
            ),
            ("reasoning-in-tool-loop", &[(REASONS, "if m.reasoning_content and loop.last -%}")]),
            ("thinking-tags", &[(REASONS, "if m.reasoning_content or loop.last -%}")]),
            ("text", &[(WORDS, "{{ words(m) | upper if loop.last else words(m) }}")]),
            ("text", &[(LOOP, "{%- for m in messages[-20:] -%}")]),
            (
                "text",
                &[(OTHERS, "~ (words(m)[:100] if loop.revindex > 2 and m.role == 'tool' else words(m)) }}")],
            ),
            (
                "later-system",
                &[(LOOP, "{{ messages | selectattr('role', 'eq', 'system') | list | length }}@")],
            ),
            ("tool-loop", &[(CALLS, "@ if messages[-1].role != 'tool'")]),
            ("before-reply", &[(OTHERS, "~ ('Now: ' if loop.last else '') @")]),
            ("ending", &[(PROMPT, "{{ opener if add_generation_prompt else '<|endoftext|>' }}")]),
            ("text", &[(WORDS, "{{ '' if brief and not loop.last else words(m) }}")]),
        ],
    );
}

#[test]
fn prompt_mismatch() {
    fires(
        "prompt-mismatch",
        &[
            (
                "without-reasoning",
                &[(PROMPT, "{%- if add_generation_prompt -%}{{ opener }}<think>{%- endif -%}")],
            ),
            ("with-reasoning", &[(PROMPT, r"{{ opener ~ '<think>\n' if add_generation_prompt }}")]),
            ("thinking-on", &[(PROMPT, "@{{ '<think>' if add_generation_prompt and enable_thinking }}")]),
            (
                "without-reasoning",
                &[(PROMPT, "@{{ '<think></think>' if add_generation_prompt and enable_thinking is false }}")],
            ),
            (
                "without-reasoning",
                &[(PROMPT, "@{{ ' ' if add_generation_prompt and messages[-1].role == 'tool' }}")],
            ),
            (
                "without-reasoning",
                &[(PROMPT, "@{{ 'Hm. ' if add_generation_prompt and reasoning_effort == 'max' }}")],
            ),
            ("earlier-text", &[(OTHERS, "~ ('Now: ' if loop.last else '') @")]),
        ],
    );
}

#[test]
fn boundary_merge() {
    let source = edited(&[(OPENER, "'<|im_start|>assistant: ' -%}")]);
    assert_eq!(findings(&audit(&source, true), "boundary-merge").len(), 1);
    let alone = audit(&source, false);
    assert!(
        findings(&alone, "boundary-merge").is_empty() && rules(&alone["skipped"]).contains("boundary-merge")
    );
}

#[test]
fn generation_prompt_ignored() {
    fires(
        "generation-prompt-ignored",
        &[
            ("always", &[(PROMPT, "{{ opener }}")]),
            ("always", &[(PROMPT, "{{ opener if add_generation_prompt or tools }}")]),
            ("never", &[(PROMPT, "")]),
            ("never", &[(PROMPT, "{{ opener if add_generation_prompt and messages[-1].role == 'user' }}")]),
            ("never", &[(PROMPT, "{{ opener if add_generation_prompt and not enable_thinking }}")]),
            ("never", &[(PROMPT, "{{ opener if add_generation_prompt and messages[-1].role != 'system' }}")]),
            ("inverted", &[(PROMPT, "{{ opener if not add_generation_prompt }}")]),
            (
                "not-needed",
                &[(PROMPT, "{{ opener if add_generation_prompt or messages[-1].role == 'tool' }}")],
            ),
            ("not-needed", &[(PROMPT, "{{ opener if messages[-1].role != 'assistant' }}")]),
        ],
    );
    spares(
        "generation-prompt-ignored",
        &[&[(PROMPT, "{{ opener if add_generation_prompt and messages[-1].role != 'assistant' }}")]],
    );
}

#[test]
fn toggle_ignored() {
    fires(
        "toggle-ignored",
        &[
            ("read", &[(OPENER, SWITCHED), ("is false", "== 'false'")]),
            ("read", &[(OPENER, SWITCHED), ("{%- set opener", "{%- set enable_thinking = true -%}@")]),
            ("unread", &[(OPENER, SWITCHED), ("enable_thinking", "enable_thinkng")]),
            ("here", &[(OPENER, SWITCHED), ("is false", "@ and not tools")]),
            ("other-name", &[(OPENER, SWITCHED), ("enable_thinking", "thinking")]),
            ("dead", &[(LOOP, "{%- set keep = keep_reasoning | default(true) -%}@")]),
        ],
    );
    spares(
        "toggle-ignored",
        &[&[(OPENER, SWITCHED), ("enable_thinking", "enable_thinking | default(thinking)")]],
    );
}

#[test]
fn empty_mask() {
    fires(
        "empty-mask",
        &[
            ("no-block", &[(OPEN, "{#- reply -#}"), (CLOSE, "{#- end of reply -#}")]),
            ("text", &[(WORDS, ""), (OPEN, "{{ words(m) }}@")]),
            ("text", &[(WORDS, "{{ words(m) if loop.last }}"), (OPEN, "{{ words(m) if not loop.last }}@")]),
            ("tool-call", &[(WORDS, "@{%- endgeneration -%}"), (STOP, "{%- generation -%}@")]),
        ],
    );
}

#[test]
fn mask_covers_prompt() {
    fires(
        "mask-covers-prompt",
        &[
            ("header", &[(HEADER, ""), (OPEN, "@{{ opener }}")]),
            ("preamble", &[(LOOP, "{% generation %}<s>{% endgeneration %}@")]),
            (
                "header",
                &[(HEADER, "{{ opener if not m.tool_calls }}"), (OPEN, "@{{ opener if m.tool_calls }}")],
            ),
            ("header", &[(HEADER, "{{ opener if loop.last }}"), (OPEN, "@{{ opener if not loop.last }}")]),
            ("header", &[(PROMPT, "{% generation %}@{% endgeneration %}")]),
            (
                "other-role",
                &[(
                    "{%- else -%}\n",
                    "{%- elif m.role == 'tool' -%}{% generation %}{{ words(m) }}{% endgeneration %}@",
                )],
            ),
            (
                "next-header",
                &[
                    (CLOSE, "{{ '<|im_start|>user' if not loop.last }}@"),
                    ("'<|im_start|>' ~ m.role", "'<|im_start|>user' * loop.first"),
                ],
            ),
            ("end-of-prompt", &[(HEADER, "{{ opener | trim }}"), (OPEN, r"@{{ '\n' }}")]),
            ("next-header", &[(CLOSE, "{{ '<|im_start|>tool' if m.tool_calls and not loop.last }}@")]),
            (
                "next-header",
                &[(
                    ELSE,
                    "@{% generation %}{{ '<|more|>' if not loop.first and loop.previtem.role == 'tool' }}{% endgeneration %}",
                )],
            ),
            ("header", &[(HEADER, "{{ opener if not loop.first }}"), (OPEN, "@{{ opener if loop.first }}")]),
            (
                "header",
                &[(HEADER, "{{ opener if not keep_header }}"), (OPEN, "@{{ opener if keep_header }}")],
            ),
        ],
    );
    let closes_turn = "@{% generation %}{{ '<|im_end|>' if m.role == 'user' and not loop.first and loop.previtem.role == 'tool' }}{% endgeneration %}";
    assert!(findings(&audit(&edited(&[(ELSE, closes_turn)]), false), "mask-covers-prompt").is_empty());
}

#[test]
fn mask_offset_wrong() {
    fires(
        "mask-offset-wrong",
        &[
            ("captured", &[(HEADER, "{%- set turn -%}@"), (CLOSE, "@{%- endset -%}{{ turn }}")]),
            ("captured", &[(HEADER, "{%- filter trim -%}@"), (CLOSE, "@{%- endfilter -%}")]),
            ("captured", &[(HEADER, "{%- macro turn(m) -%}@"), (CLOSE, "@{%- endmacro -%}{{ turn(m) }}")]),
        ],
    );
    spares("mask-offset-wrong", &[&[(WORDS, "{%- set text -%}@{%- endset -%}{{ text }}")]]);
}

#[test]
fn stop_token_untrained() {
    fires(
        "stop-token-untrained",
        &[
            ("outside", &[(STOP, "{%- endgeneration -%}<|im_end|>")]),
            (
                "outside",
                &[(
                    STOP,
                    "{{ '<|im_end|>' if loop.last }}{%- endgeneration -%}{{ '<|im_end|>' if not loop.last }}",
                )],
            ),
            (
                "outside",
                &[(
                    STOP,
                    "{{ '<|im_end|>' if not m.tool_calls }}{%- endgeneration -%}{{ '<|im_end|>' if m.tool_calls }}",
                )],
            ),
            ("outside", &[(WORDS, "<answer>@</answer>"), (STOP, "{%- endgeneration -%}{{ eos_token }}")]),
            ("outside", &[(STOP, "<|sep|>{%- endgeneration -%}{{ eos_token }}"), (OTHERS, "~ words(m) }}")]),
            ("none", &[(STOP, "{{ '<|im_end|>' if not m.tool_calls }}{%- endgeneration -%}")]),
        ],
    );
    spares(
        "stop-token-untrained",
        &[
            &[(STOP, "{{ '<|call|>' if m.tool_calls else eos_token }}{%- endgeneration -%}")],
            &[(STOP, "{%- endgeneration -%}{% generation %}<|im_end|>{% endgeneration %}")],
        ],
    );
}

#[test]
fn stop_token_not_eos() {
    let source = edited(&[(STOP, "<|endoftext|>{%- endgeneration -%}")]);
    assert_eq!(findings(&audit(&source, true), "stop-token-not-eos")[0]["severity"], "error");

    let earlier = edited(&[(STOP, "{{ eos_token if loop.last else pad_token }}{%- endgeneration -%}")]);
    assert_eq!(findings(&audit(&earlier, true), "stop-token-not-eos")[0]["cause"], "earlier-turn");

    let folder = Folder::new();
    tiny_with(&folder, "generation_config.json", |config| {
        config["eos_token_id"] = json!([config["pad_token_id"]])
    });
    let listed =
        folder.write("t.jinja", source).run(&["audit", "model", "--template=t.jinja", "--format=json"]);
    assert!(findings(&listed.json(), "stop-token-not-eos").is_empty());
}

#[test]
fn field_dropped() {
    fires(
        "field-dropped",
        &[
            ("tool-call", &[(CALLS, "@ if not m.content")]),
            ("tool-call", &[(CALLS, "@ if not m.reasoning_content")]),
            ("parallel-call", &[(CALLS, "for c in (m.tool_calls or [])[:2]")]),
            (
                "tool-call",
                &[(ARGUMENTS, "{{ a if a is string else dict(a.items() | selectattr(1)) | tojson }}")],
            ),
            ("parallel-call", &[(CALLS, "@ | unique(attribute='function.name')")]),
            (
                "argument-value",
                &[(ARGUMENTS, "{% for k in a %}<{{ k }}>{{ a[k] | tojson if a[k] }}{% endfor %}")],
            ),
            ("text-beside-no-calls", &[(WORDS, "{{ words(m) if m.tool_calls != [] }}")]),
            ("tools", &[("tools | tojson", "tools[:4] | tojson")]),
            ("question", &[(OTHERS, "~ words(m).split('</think>')[-1] }}")]),
            ("reasoning", &[("{{ m.reasoning_content }}", "{{ m.reasoning_content[:200] }}")]),
            ("text-beside-call", &[(WORDS, "{{ words(m) if not m.tool_calls }}")]),
            ("reply", &[(WORDS, "{{ words(m) if not m.reasoning_content }}")]),
            ("reply", &[(WORDS, r"{{ words(m).split('\n')[0] }}")]),
            ("reasoning", &[(REASONS, "if m.reasoning_content and not m.tool_calls -%}")]),
            ("part", &[(PARTS, "for part in (m.content or [])[:1]")]),
            ("part", &[(PARTS, "@ if m.role != 'tool' and m.role != 'system'")]),
            ("part", &[(PARTS, "for part in []")]),
            ("system", &[(LOOP, "{%- for m in messages if m.role != 'system' or not tools -%}")]),
            (
                "system",
                &[(LOOP, "{%- for m in messages if m.role != 'system' or enable_thinking is not false -%}")],
            ),
            ("later-system", &[(OTHERS, "~ (words(m) if loop.first or m.role != 'system' else '') }}")]),
            (
                "tool-result",
                &[(OTHERS, "~ ('' if m.role == 'tool' and loop.previtem.role == 'tool' else words(m)) }}")],
            ),
            ("question", &[(OTHERS, "~ words(m)[:1000] }}")]),
            ("tools", &[("tools | tojson", "tools[:1] | tojson")]),
            ("tool-schema", &[("tools | tojson", "tools | map(attribute='function.name') | join(', ')")]),
            (
                "media",
                &[(
                    "{{ part.text }}",
                    "{{ '<image>' if part.type == 'image' and loop.first else part.text }}",
                )],
            ),
        ],
    );
}

#[test]
fn arguments_double_encoded() {
    fires(
        "arguments-double-encoded",
        &[
            ("string", &[(ARGUMENTS, "{{ a | tojson }}")]),
            ("string", &[(ARGUMENTS, "{{ c.function | tojson }}")]),
            ("string", &[(ARGUMENTS, "{{ a if a is string and not m.reasoning_content else a | tojson }}")]),
            ("string", &[(ARGUMENTS, "{{ a if a is string and m is sameas messages[-1] else a | tojson }}")]),
            ("object", &[(ARGUMENTS, "{{ a if a is string else a | tojson | e }}")]),
            ("object", &[(ARGUMENTS, "{{ a if a is string else a | tojson | tojson }}")]),
        ],
    );
}

#[test]
fn arguments_python_literals() {
    fires(
        "arguments-python-literals",
        &[
            (
                "in-json",
                &[(
                    ARGUMENTS,
                    r#"{% if a is string %}{{ a }}{% else %}{{ '{' }}{% for k in a %}"{{ k }}": {{ a[k] | tojson if a[k] is string else a[k] }}{{ ', ' if not loop.last }}{% endfor %}{{ '}' }}{% endif %}"#,
                )],
            ),
            ("printed", &[(ARGUMENTS, "{{ a }}")]),
            (
                "printed",
                &[(
                    ARGUMENTS,
                    "{% for k in a %}<{{ k }}>{{ a[k] if a[k] is none else a[k] | tojson }}{% endfor %}",
                )],
            ),
        ],
    );
    spares(
        "arguments-python-literals",
        &[&[(ARGUMENTS, "({% for k in a %}{{ k }}={{ a[k] }}, {% endfor %})")]],
    );
}

#[test]
fn crash_on_valid_input() {
    fires(
        "crash-on-valid-input",
        &[
            ("string-arguments", &[(ARGUMENTS, "{{ dict(a | items) | tojson }}")]),
            ("object-arguments", &[(ARGUMENTS, "{{ '' + a }}")]),
            ("tool-call", &[(ARGUMENTS, "{{ c.function.args.port }}")]),
            ("no-calls", &[(WORDS, "@{{ m.tool_calls[0].type[:0] if m.tool_calls is defined }}")]),
            ("conversation", &[(LOOP, "{{ hints.terse if reasoning_effort == 'max' }}@")]),
            ("conversation", &[(LOOP, "{{ hints.terse if keep_reasoning }}@")]),
            ("no-content", &[(WORDS, "{{ words(m) if m.content | length or m.content[0] else '' }}")]),
            ("content-parts", &[(OTHERS, "~ ('' + m.content if m.role == 'system' else words(m)) }}")]),
            ("tools", &[("tools | tojson", "@ ~ tools[0].function.parameters.required[0]")]),
            ("conversation", &[(LOOP, "{{ messages[1].role[:0] }}@")]),
        ],
    );
    spares(
        "crash-on-valid-input",
        &[
            &[(ARGUMENTS, "{{ raise_exception('Parse them first.') if a is string else a | tojson }}")],
            &[(LOOP, "{{ bos_token + '' }}@")],
            &[(LOOP, "{{ 'Effort: ' + reasoning_effort | default('low') }}@")],
            &[(LOOP, "{{ 'Think.' if thinking_budget | default(0) > 0 }}@")],
            &[("{% for part in m.content %}{{ part.text }}{% endfor %}", "{{ '' + (m.content or '') }}")],
        ],
    );
}

#[test]
fn double_bos() {
    fires(
        "double-bos",
        &[
            ("written", &[("{%- set opener", "{{ bos_token }}<s>@")]),
            ("written", &[("{%- set opener", "{{ bos_token }}@"), (LOOP, "{{ bos_token if tools }}@")]),
        ],
    );
    spares("double-bos", &[&[("{%- set opener", "{{ bos_token }}@")]]);

    let folder = Folder::new();
    let cause = |source: String| {
        let run =
            folder.write("t.jinja", source).run(&["audit", "model", "--template=t.jinja", "--format=json"]);
        findings(&run.json(), "double-bos").first().map(|finding| finding["cause"].clone())
    };
    tiny_with(&folder, "tokenizer_config.json", |config| config["bos_token"] = "<|im_start|>".into());
    assert_eq!(cause(format!("{{{{- bos_token -}}}}{SOUND}")), Some("written".into()));
    assert_eq!(cause(SOUND.into()), None);
    tiny_with(&folder, "tokenizer.json", |tokenizer| {
        let added = tokenizer["added_tokens"].as_array().unwrap();
        let id = &added.iter().find(|token| token["content"] == "<|im_start|>").unwrap()["id"];
        let (bos, text) = (
            json!({"SpecialToken": {"id": "bos", "type_id": 0}}),
            json!({"Sequence": {"id": "A", "type_id": 0}}),
        );
        tokenizer["post_processor"] = json!({
            "type": "TemplateProcessing", "single": [bos, text], "pair": [bos, text, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {"bos": {"id": "bos", "ids": [id], "tokens": ["<|im_start|>"]}},
        });
    });
    assert_eq!(cause(SOUND.into()), Some("added".into()));
}

#[test]
fn tokenizer_skew() {
    let folder = Folder::new();
    tiny_with(&folder, "tokenizer.json", |tokenizer| tokenizer["normalizer"] = json!({"type": "Lowercase"}));
    let skews = || findings(&folder.run(&["audit", "model", "--format=json"]).json(), "tokenizer-skew").len();
    assert_eq!(skews(), 0);
    tiny_with(&folder, "tokenizer_config.json", |config| config["tokenizer_class"] = "GPT2Tokenizer".into());
    assert_eq!(skews(), 1);
}

#[test]
fn not_portable() {
    fires(
        "not-portable",
        &[
            ("differs", &[("if tools -%}", "if tools is iterable -%}")]),
            ("fails", &[(WORDS, "{{ words(m).removeprefix('#') }}")]),
        ],
    );
}

#[test]
fn date_dependent() {
    fires(
        "date-dependent",
        &[
            ("clock", &[(LOOP, "{{ strftime_now('%Y') }}@")]),
            ("clock", &[("tools | tojson", "@ ~ strftime_now('%A')")]),
        ],
    );
    spares("date-dependent", &[&[(LOOP, "{%- set unused = strftime_now('%Y') -%}@")]]);
}

//! Runaway templates end in an error, and long conversations do not.

use serde_json::{Value, json};

use crate::support::{Folder, Run, in_repository};

const TIME: &str = "runs for too long";
const MEMORY: &str = "needs too much memory";
const NESTING: &str = "nest more than";
const CHAIN: &str = "chains more than";

/// Sets `ns.x` to `step` over and over, and then does `after`.
fn grow(start: &str, step: &str, times: usize, after: &str) -> String {
    format!(
        "{{% set ns = namespace(x={start}, y={start}) %}}{{% for i in range({times}) %}}\
         {{% set ns.x = {step} %}}{{% set ns.y = {} %}}{{% endfor %}}{after}",
        step.replace("ns.x", "ns.y")
    )
}

/// Each kind of runaway, with the limit that stops it.
fn runaways() -> Vec<(String, &'static str)> {
    let shared = |after| grow("[1]", "[ns.x, ns.x]", 60, after);
    let chain = |start: &str, link: &str, end: &str| [start, &link.repeat(20_000), end].concat();
    let parameters: String = (0..20_000).map(|number| format!("a{number}, ")).collect();
    vec![
        ("{% for i in range(10 ** 10) %}{% endfor %}".into(), "range is too big"),
        ("{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}".into(), TIME),
        ("{% for i in range(99999) %}{{ 'x' * 99999 }}{% endfor %}".into(), MEMORY),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".into(), NESTING),
        ("{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}".into(), NESTING),
        (grow("'x'", "ns.x ~ ns.x", 99, ""), MEMORY),
        (grow("'xx'", "ns.x.replace('x', ns.x)", 9, ""), MEMORY),
        (grow("[1]", "ns.x + ns.x", 99, "{{ ns.x }}"), MEMORY),
        (shared("{{ ns.x }}"), TIME),
        (shared("{{ ns.x | tojson }}"), TIME),
        (shared("{{ ns.x == ns.y }}"), TIME),
        (grow("[]", "[ns.x]", 100_000, ""), NESTING),
        ("{% set ns = namespace() %}{% set ns.x = ns %}{{ ns }}".into(), NESTING),
        ("{{ messages | tojson(indent=2000000000) }}".into(), MEMORY),
        ("{{ '{:2000000000}'.format(1) }}".into(), MEMORY),
        ("{{ '%2000000000s' | format(1) }}".into(), MEMORY),
        ("{{ 'a\nb' | indent(2000000000) }}".into(), MEMORY),
        ("{{ [1] * 2000000000 }}".into(), MEMORY),
        ("{{ ('a' * 999999).strip('b' * 999999 ~ 'a') }}".into(), TIME),
        ("{{ ('a' * 999999) | trim('b' * 999999 ~ 'a') }}".into(), TIME),
        (chain("{% if a %}", "{% elif a %}", "{% endif %}"), CHAIN),
        (chain("{{ ", "not ", "a }}"), CHAIN),
        (chain("{{ a", " ~ a", " }}"), CHAIN),
        (chain("{{ a", " | trim", " }}"), CHAIN),
        (chain("{{ ", "(", &chain("1", ")", " }}")), NESTING),
        (chain("", "{% if a %}", &chain("", "{% endif %}", "")), NESTING),
        (format!("{{% macro m({parameters}z) %}}{{% endmacro %}}{{{{ m(m()) + 1 }}}}"), "parameters"),
        ("x".repeat(2 << 20), "longer than"),
    ]
}

fn answers(run: Run) -> Vec<Value> {
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    run.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What one `engine` answers to each template in turn.
fn render_each(arguments: &[&str], templates: &[&str], messages: &Value) -> Vec<Value> {
    let folder = Folder::new();
    folder.write("model.jinja", "");
    let request = |template| json!({"model": "model.jinja", "chat_template": template, "messages": messages});
    let input: String = templates.iter().map(|template| format!("{}\n", request(template))).collect();
    let answers = answers(folder.run_with_input(arguments, input));
    assert_eq!(answers.len(), templates.len());
    answers
}

fn greeting() -> Value {
    json!([{"role": "user", "content": "Hi"}])
}

/// The error of each runaway. A sound request follows each, and must be answered.
fn errors(arguments: &[&str]) -> Vec<(String, &'static str)> {
    let runaways = runaways();
    let sound = "{{ (messages[0].content * 999999) | length }}";
    let templates: Vec<_> = runaways.iter().flat_map(|(template, _)| [template, sound]).collect();
    let answers = render_each(arguments, &templates, &greeting());
    let error = |([stopped, next], (template, limit)): (&[Value; 2], &(String, &'static str))| {
        assert_eq!(stopped["error"]["kind"], "render", "{template:.200}");
        assert_eq!(next["text"], "1999998", "after {template:.200}");
        (format!("{template:.200}: {}", stopped["error"]["message"]), *limit)
    };
    answers.as_chunks().0.iter().zip(&runaways).map(error).collect()
}

#[test]
fn each_runaway_names_its_limit_and_the_engine_goes_on() {
    for (error, limit) in errors(&["engine"]) {
        assert!(error.contains(limit), "no {limit:?} in {error}");
    }
}

#[test]
fn stock_minijinja_is_guarded_too() {
    for (error, _) in errors(&["engine", "--minijinja"]) {
        assert!(!error.contains("panic"), "{error}");
    }
}

#[test]
fn a_bad_import_is_an_error_and_not_a_panic() {
    let templates =
        ["true", "1", "b()"].map(|name| format!("{{% if 0 %}}{{% import 'a' as {name} %}}{{% endif %}}"));
    for engine in [&["engine"][..], &["engine", "--minijinja"]] {
        for answer in render_each(engine, &templates.each_ref().map(String::as_str), &greeting()) {
            assert_eq!(answer["error"]["kind"], "render");
        }
    }
}

#[test]
fn slices_of_slices_do_not_nest() {
    let template = grow("[1]", "ns.x[:] * 1", 30_000, "{{ ns.x }}");
    for engine in [&["engine"][..], &["engine", "--minijinja"]] {
        assert_eq!(render_each(engine, &[&template], &greeting())[0]["text"], "[1]");
    }
}

#[test]
fn audit_names_the_limit() {
    let folder = Folder::new();
    for (template, limit) in
        runaways().into_iter().filter(|(_, limit)| ![TIME, "range is too big"].contains(limit))
    {
        let run = folder.write("runaway.jinja", &template).run(&["audit", "runaway.jinja"]);
        assert!([1, 2].contains(&run.status), "{template:.200}");
        assert!(run.stdout.contains(limit) || run.stderr.contains(limit), "{template:.200}: {run:?}");
    }
}

#[test]
fn coverage_goes_on_past_a_runaway() {
    let project = Folder::with_project();
    let runaway = grow("'x'", "ns.x ~ ns.x", 99, "{% if after %}{% endif %}");
    project
        .write("tiny/chat_template.jinja", format!("{{% if add_generation_prompt %}}{runaway}{{% endif %}}"));
    let report = project.run(&["check", "--coverage", "--format", "json"]).exits(1).json();
    let missed =
        report["coverage"][0]["missed"].as_array().unwrap().iter().map(|branch| &branch["condition"]);
    assert_eq!(missed.collect::<Vec<_>>(), ["for i in range(99)", "for i in range(99)", "after", "after"]);
}

fn conversation(turns: usize, content: impl Fn(usize) -> Value) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    roles
        .take(turns)
        .enumerate()
        .map(|(turn, role)| json!({"role": role, "content": content(turn)}))
        .collect()
}

#[test]
fn the_limits_grow_with_the_conversation() {
    let copies_the_text_so_far = "{% set ns = namespace(text='') %}{% for m in messages %}\
        {% set ns.text = ns.text + m.content %}{% endfor %}{{ ns.text | length }}";
    let looks_ahead_from_each_turn = "{% set ns = namespace() %}{% for m in messages %}\
        {% for later in messages[loop.index0:] %}{% set ns.role = later.role %}{% endfor %}{% endfor %}{{ ns.role }}";
    let many = conversation(2_000, |_| "x".repeat(1_000).into());
    let answers = render_each(&["engine"], &[copies_the_text_so_far, looks_ahead_from_each_turn], &many);
    assert_eq!([&answers[0]["text"], &answers[1]["text"]], ["2000000", "assistant"]);

    let escapes = "{{ messages | map(attribute='content') | map('tojson') | map('e') | join | length }}";
    let long = conversation(2, |_| "\"".repeat(5_000_000).into());
    assert_eq!(render_each(&["engine"], &[escapes], &long)[0]["text"], "60000020");
}

#[test]
fn long_conversations_render_on_trls_templates() {
    let models = std::fs::read_to_string(in_repository("cases/models.yaml")).unwrap();
    let names: Vec<_> =
        models.lines().filter_map(|line| Some(line.split_once(": {trl: ")?.0.trim())).collect();
    assert!(names.len() >= 220);
    // Unoptimised, all of them would take minutes.
    let names = names.into_iter().step_by(if cfg!(debug_assertions) { 50 } else { 1 });
    let folder = Folder::new();
    let root = in_repository("").display().to_string();
    for name in names {
        let render = |turns: usize, repeats: usize, as_parts: bool| {
            let messages = conversation(turns, |turn| {
                let text = format!("{}turn {turn}.", "Grüße <b>\n".repeat(repeats));
                if as_parts { json!([{"type": "text", "text": text}]) } else { text.into() }
            });
            let request = json!({"model": name, "messages": messages}).to_string();
            let answer = answers(folder.run_with_input(&["engine", "--root", &root], request)).remove(0);
            answer["text"].as_str().is_some_and(|text| text.contains(&format!("turn {}.", turns - 1)))
        };
        let as_parts = !render(2, 1, false);
        assert!(render(2_000, 1, as_parts), "{name} with 2,000 turns");
        assert!(render(2, 420_000, as_parts), "{name} with 10 MB");
    }
}

#[test]
fn integers_past_128_bits_in_messages_are_printed_and_compared() {
    const DIGITS: &str = "-123456789012345678901234567890123456789012345678901234567890";
    let template = "{% set n = messages[0].n %}{{ n }} {{ [n] | tojson }} {{ n < 0 }} {{ n is integer }}";
    let request = format!(r#"{{"model": "t.jinja", "messages": [{{"role": "user", "n": {DIGITS}}}]}}"#);
    let run = Folder::new().write("t.jinja", template).run_with_input(&["engine"], request);
    assert_eq!(answers(run)[0]["text"], format!("{DIGITS} [{DIGITS}] True True"));
}

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::Passes;
use crate::jinja::{Context, Dialect, Template, Value};
use crate::model::tests::seeded;

/// Renders these prefixes of a chat with and without replay, and returns how many passes were replayed.
fn replayed(source: &str, lengths: impl IntoIterator<Item = usize>) -> usize {
    let template = Template::compile(source, Dialect::Exact).unwrap();
    let message = |index: usize| json!({"role": (["user", "assistant"][index % 2]), "content": index / 3});
    let messages = Vec::from_iter((0..8).map(|index| Value::from_json(&message(index)).unwrap()));
    let mut passes = Passes::default();
    for length in lengths {
        // Values that Python takes for equal, but prints differently.
        let one = Value::from_json(&[json!(1), json!(true), json!(1.0)][length % 3]).unwrap();
        let prefix = Value::list(messages[..length].iter().cloned());
        let own = vec![("messages", prefix), ("odd", (length % 2 == 1).into())];
        let context = Context { shared: &Value::dict([("one", one)]), own, now: None };
        let [again, afresh] = [template.render_again(&context, &mut passes), template.render(&context)]
            .map(|result| result.map(|output| (output.text, output.spans)));
        assert_eq!(again, afresh, "on {length} messages: {source}");
    }
    passes.replayed
}

fn replayed_in_turn(before: &str, body: &str) -> usize {
    replayed(&format!("{before}{{% for m in messages %}}{body}{{% endfor %}}"), 1..=8)
}

#[test]
fn a_pass_runs_again_only_when_what_it_reads_has_changed() {
    // Of the 36 passes, 8 meet a message for the first time.
    assert_eq!(replayed_in_turn("", "{% generation %}{{ m.content }}{% endgeneration %}"), 28);
    assert_eq!(replayed_in_turn("", "{{ m.content }}{{ loop.last }}"), 21);
    let latest = "{% set ns = namespace(latest=messages | length - 2) %}";
    assert_eq!(replayed_in_turn(latest, "{{ m.content if loop.index0 >= ns.latest }}"), 22);
    let counter = "{% set ns = namespace(n=0) %}{% macro show(m) %}{{ m.role }}{{ ns.n }}{% endmacro %}";
    assert_eq!(replayed_in_turn(counter, "{% set ns.n = ns.n + 1 %}{{ show(m) }}"), 28);
}

#[test]
fn a_pass_that_touches_what_may_change_is_always_run() {
    for (before, body) in [
        ("", "{{ messages[-1].role }}{{ messages | map(attribute='content') | join }}"),
        ("", "{{ loop.changed(m.content) }}"),
        ("{% set comma = joiner() %}", "{{ comma() }}"),
        ("{% set roles = messages | map(attribute='role') %}", "{{ roles | first }}"),
        ("{% set ns = namespace(n=0) %}", "{% set same = ns %}{% set same.n = same.n + 1 %}{{ same.n }}"),
        (
            "{% set ns = namespace(n=0) %}",
            "{% if false %}{% set ns = 0 %}{% endif %}{% set ns.n = ns.n + 1 %}",
        ),
        ("", "{{ loop.index }}{% if odd %}{% macro loop() %}{% endmacro %}{% endif %}{{ loop }}"),
    ] {
        assert_eq!(replayed_in_turn(before, body), 0, "{body}");
    }
}

#[test]
fn values_that_are_equal_but_print_differently_are_told_apart() {
    // Each of the three spellings of `one` has a path of its own.
    assert_eq!(replayed_in_turn("", "{{ one }}"), 15);
    assert_eq!(replayed_in_turn("{% set tag = 'b' | safe if odd else 'b' %}", "{{ '<' + tag }}"), 21);
}

#[test]
fn replaying_is_paid_for() {
    let reads = "{% for i in range(50000) %}{% if odd %}{% endif %}{% endfor %}";
    assert!(replayed(&format!("{{% for m in messages * 100000 %}}{reads}{{% endfor %}}"), [1]) < 1000);
}

/// Statements that reach outside a loop or a macro in every way, or hide what is there.
fn any_body(extra: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    const TAGS: [&str; 24] = [
        "{{ m.content }}",
        "{{ one }}",
        "{{ top }}",
        "{{ top + 1 }}",
        "{{ messages | length > 3 }}",
        "{{ messages[-1].role }}",
        "{{ ns.a }}{{ ns['b'] }}",
        "{{ ns.c }}",
        "{{ 1 in numbers }}",
        "{{ numbers | first }}",
        "{{ turns.next() }}",
        "{{ '<' + ns.b }}",
        "{{ raise_exception('no') if ns.a == 5 }}",
        "{% set top = m.content %}",
        "{% set odd = false %}",
        "{% set ns = namespace(a=7, b='') %}",
        "{% set ns.a = ns.a + 1 %}",
        "{% set ns.a = m.content %}",
        "{% set ns.b = m.role | safe if odd else m.role %}",
        "{% set ns.b %}{{ m.content }}{% endset %}",
        "{% set ns.c = m %}",
        "{% set ns.c = [odd] %}",
        "{% set ns.a, top = ns.a + 2, ns.a %}",
        "{% set other = ns %}{% set other.a = 0 %}",
    ];
    const BLOCKS: [[&str; 2]; 11] = [
        ["{% if odd %}", "{% endif %}"],
        ["{% if m.role == 'user' %}", "{% else %}{{ top }}{% endif %}"],
        ["{% if ns.a is odd %}", "{% endif %}"],
        ["{% if top > 1 and m.content %}", "{% endif %}"],
        ["{% for top in [1, 2] if top > ns.a %}", "{% else %}{{ top }}{% endfor %}"],
        ["{% for x in range(2) %}", "{{ loop.index }}{% endfor %}"],
        ["{% with odd = one %}", "{% endwith %}"],
        ["{% filter upper %}", "{% endfilter %}"],
        ["{% generation %}", "{% endgeneration %}"],
        ["{% call wrap() %}", "{% endcall %}"],
        ["{% macro inner() %}", "{% endmacro %}{{ inner() }}"],
    ];
    let tag = select([&TAGS, extra].concat()).prop_map(String::from);
    let statement = tag.prop_recursive(3, 8, 2, |inner| {
        (select(&BLOCKS), prop::collection::vec(inner, 1..3))
            .prop_map(|([open, close], body)| format!("{open}{}{close}", body.concat()))
    });
    prop::collection::vec(statement, 1..4).prop_map(|statements| statements.concat())
}

fn any_loop() -> impl Strategy<Value = String> {
    const ITEMS: [&str; 6] = [
        "messages",
        "messages[::-1]",
        "messages[1:]",
        "messages * 2",
        "messages | select",
        "messages + [lost]",
    ];
    const ENDS: [&str; 4] =
        ["", "", "{% if ns.a > 2 %}{% break %}{% endif %}.", "{% if loop.last %}{% continue %}{% endif %}."];
    let body = any_body(&[
        "{{ show(m) }}",
        "{{ show(m) | length }}",
        "{{ loop.last }}",
        "{{ loop.revindex > 2 }}",
        "{{ loop.nextitem is defined }}{{ loop.previtem }}",
        "{{ loop.cycle(1, 2) }}",
        "{{ messages[loop.index0 - 1] is mapping }}",
    ]);
    (select(&ITEMS), body, select(&ENDS))
        .prop_map(|(items, body, end)| format!("{{% for m in {items} %}}{body}{end}{{% endfor %}}"))
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn replay_changes_neither_text_nor_spans_nor_errors(
        top in select(&["2", "messages | length // 3", "one"]),
        show in any_body(&[]),
        loops in prop::array::uniform2(any_loop()),
        lengths in prop::collection::vec(1..=8_usize, 6),
    ) {
        let [first, second] = loops;
        let source = format!(
            "{{% macro wrap() %}}({{{{ caller() }}}}){{% endmacro %}}{{% macro show(m) %}}{show}{{% endmacro %}}\
             {{% set top = {top} %}}{{% set ns = namespace(a=0, b='') %}}\
             {{% set numbers = range(99) | select %}}{{% set turns = cycler(1, 2, 3) %}}\
             {first}{{% set top = top + ns.a %}}{{{{ show(messages[0]) }}}}{second}{{{{ ns }}}}"
        );
        replayed(&source, lengths);
    }
}

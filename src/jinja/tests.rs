//! Properties that hold with no reference at hand, and snapshots of what the lowering writes.

use minijinja::machinery::Instruction;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value as Json, json};

use super::program::with_deep_stack;
use super::{Context, Dialect, Output, Template, TemplateError, Value, lower, syntax};
use crate::model::tests::seeded;

fn run(source: &str, dialect: Dialect, variables: &Json) -> Result<Output, TemplateError> {
    let context = Context { shared: &Value::from_json(variables)?, own: Vec::new(), now: None };
    Template::compile(source, dialect)?.render(&context)
}

fn text(source: &str, variables: Json) -> Result<String, TemplateError> {
    run(source, Dialect::Exact, &variables).map(|output| output.text)
}

fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<String>().prop_map(Json::from),
        "[\0- '\"\\\\\u{7f}-\u{a0}]{0,6}".prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((any::<String>(), inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

/// Templates that compile, with every kind of block, and each tag on a line of its own.
fn any_template() -> impl Strategy<Value = String> {
    const TAGS: [&str; 8] = [
        "é\n",
        "{{ a }}\n",
        "{{ l[1:] if a else l | join }}\n",
        "{{ a + 1 }}\n",
        "{% set a = 2 %}\n",
        "{% set a = l %}\n",
        "{% for x in l %}{% with %}{{ x }}{% break %}{% endwith %}{% endfor %}\n",
        "{{ raise_exception('no') if a == 2 }}\n",
    ];
    const BLOCKS: [[&str; 2]; 7] = [
        ["{% if a %}", "{% else %}-{% endif %}"],
        ["{% for a in l if a %}", "{{ loop.last }}{% endfor %}"],
        ["{% for a in [] %}{% else %}", "{% endfor %}"],
        ["{% set a %}", "{% endset %}"],
        ["{% filter upper %}", "{% endfilter %}"],
        ["{% macro m(a=1) %}", "{% endmacro %}{{ m() }}"],
        ["{% generation %}", "{% endgeneration %}"],
    ];
    select(&TAGS).prop_map(String::from).prop_recursive(4, 24, 3, |inner| {
        (select(&BLOCKS), prop::collection::vec(inner, 1..4))
            .prop_map(|([open, close], body)| format!("{open}\n{}{close}\n", body.concat()))
    })
}

fn outcome(
    source: &str,
    dialect: Dialect,
) -> Result<impl PartialEq + std::fmt::Debug + use<>, TemplateError> {
    run(source, dialect, &json!({"a": 0, "l": [0, 1, 2]})).map(|output| (output.text, output.spans))
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_spoilt_template_gives_text_or_an_error_on_one_of_its_lines(
        source in any_template(),
        place in any::<prop::sample::Index>(),
        slip in "[-+(){}%#|.,:='\"\\\\\\[\\]a1é\n]{1,3}",
    ) {
        let at = source.floor_char_boundary(place.index(source.len()));
        let source = [&source[..at], &slip, &source[at..]].concat();
        if let Err(error) = outcome(&source, Dialect::Exact) {
            prop_assert!(error.line.is_some_and(|line| (1..=source.lines().count()).contains(&line)), "{error}");
        }
    }

    #[test]
    fn tracing_changes_neither_text_nor_spans_nor_errors(source in any_template()) {
        prop_assert_eq!(outcome(&source, Dialect::Traced), outcome(&source, Dialect::Exact));
    }

    #[test]
    fn line_endings_make_no_difference(source in any_template(), ending in select(&["\r\n", "\r"])) {
        prop_assert_eq!(outcome(&source.replace('\n', ending), Dialect::Exact), outcome(&source, Dialect::Exact));
    }

    #[test]
    fn an_error_is_on_the_line_of_its_cause(before in any_template()) {
        let source = format!("{{% if false %}}{before}{{% endif %}}{{{{ missing.name }}}}");
        prop_assert_eq!(text(&source, json!({})).unwrap_err().line, Some(before.lines().count() + 1));
    }

    #[test]
    fn spans_hold_what_their_blocks_wrote(turns in prop::collection::vec(any::<[String; 2]>(), 0..4)) {
        let source = "{% for q, a in turns %}{{ q }}{% generation %}{{ a }}{% endgeneration %}{% endfor %}";
        let output = run(source, Dialect::Exact, &json!({"turns": turns})).unwrap();
        let spanned: Vec<_> = output.spans.unwrap().into_iter().map(|span| &output.text[span]).collect();
        prop_assert_eq!(spanned, turns.iter().map(|[_, answer]| answer).collect::<Vec<_>>());
    }

    #[test]
    fn tojson_reads_back_as_json(value in any_json(), options in select(&["", "true", "indent=2"])) {
        let written = text(&format!("{{{{ value | tojson({options}) }}}}"), json!({"value": value})).unwrap();
        prop_assert_eq!(serde_json::from_str::<Json>(&written).unwrap(), value);
    }

    #[test]
    fn a_printed_value_reads_back_as_a_literal(value in any_json(), filter in select(&["string", "pprint"])) {
        let variables = json!({"value": [value]});
        let literal = text(&format!("{{{{ value | {filter} }}}}"), variables.clone()).unwrap();
        prop_assert_eq!(text(&format!("{{{{ {literal} == value }}}}"), variables).unwrap(), "True");
    }

    #[test]
    fn a_printed_float_reads_back(number in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL) {
        prop_assert_eq!(text("{{ x }}", json!({"x": number})).unwrap().parse(), Ok(number));
    }

    #[test]
    fn division_rounds_down(a in any::<i64>(), b in prop_oneof![-9..0_i64, 1..9_i64, 1..i64::MAX]) {
        let source = "{{ a // b * b + a % b == a }} {{ 0 <= a % b < b or b < a % b <= 0 }}";
        prop_assert_eq!(text(source, json!({"a": a, "b": b})).unwrap(), "True True");
    }

    #[test]
    fn folding_gives_what_running_gives(
        operands in prop::array::uniform2(select(&["0", "3", "2.5", "true", "none", "'%s'", "[1]", "(1,)"])),
        operator in select(&["+", "-", "*", "/", "//", "%", "**", "~", "==", "<", "in", "and", "or"]),
    ) {
        let [left, right] = operands;
        let folded = text(&format!("{{{{ {left} {operator} {right} }}}}"), json!({}));
        let ran = text(&format!("{{% set a, b = {left}, {right} %}}{{{{ a {operator} b }}}}"), json!({}));
        prop_assert_eq!(folded, ran);
    }
}

/// The source, and then each instruction after its line, with an operation in the place of its dispatch.
fn listing(source: &str) -> String {
    with_deep_stack(|| {
        let prepared = syntax::prepare(source).unwrap();
        let lowered = lower::lower(&prepared.text, lower::Purpose::Plain).unwrap();
        let mut lines = vec![source.to_owned(), String::new()];
        for (place, instruction) in (0..).map_while(|place| Some((place, lowered.instructions.get(place)?))) {
            let shown = match (instruction, lowered.instructions.get(place + 1)) {
                (Instruction::LoadConst(index), Some(Instruction::ApplyFilter(..))) => {
                    format!("operation {:?}", lowered.operations[index.as_usize().unwrap()])
                }
                (Instruction::ApplyFilter(..), _) => continue,
                _ => format!("{instruction:?}"),
            };
            lines.push(format!("{place:3} line {}: {shown}", lowered.instructions.get_line(place).unwrap()));
        }
        lines.join("\n")
    })
}

#[test]
fn a_lowered_turn() {
    insta::assert_snapshot!(listing(
        "{% for m in messages %}\n\
         {% if m.role == 'assistant' %}\n\
         {% generation %}{{ '<a>' + m.content | trim + '</a>' }}{% endgeneration %}\n\
         {% endif %}\n\
         {% endfor %}"
    ));
}

#[test]
fn a_lowered_macro() {
    insta::assert_snapshot!(listing(
        "{% set rest = messages[1:] %}\n\
         {% macro show(schema, width=2 * 2) %}{{ schema.items }}{{ rest | tojson(indent=width) }}{% endmacro %}\n\
         {{ show(tools) }}"
    ));
}

#[test]
fn diagnostics() {
    let sources = [
        "a\n{% if a %}\nb",
        "{% if a %}\n{% generation %}\n{% endif %}",
        "a\n{{ 'b }}",
        "\n\n{{ a | fromjson }}",
        "{% for a in b %}\n{% generation %}{% break %}{% endgeneration %}{% endfor %}",
        "{# one\ntwo #}\n{{ missing.name }}",
        "{% macro m(a) %}\n{{ 'a' + a }}\n{% endmacro %}\n{{ m(1) }}",
        "{% for a in none %}{% endfor %}",
        "{% set l = [] %}\r\n{{ l.append(1) }}",
        "\n{{ raise_exception('Roles must alternate') }}",
        "\n{{ lipsum() }}",
        "{{ [1] | select }}",
        "{% for a in [1, 2] if a %}{{ a if loop }}{% endfor %}",
        "{{ 1 | tojson(indent=1, indent=2) }}",
        "{{ dict(class=1, **{'class': 2}) }}",
        "{{ dict(_loop_vars=1) }}",
        "{% set ﬁ = 1 %}{{ fi }}",
        "{{ 1٣ }}",
        "{% include [] ignore missing %}",
        "{% macro m() %}\n{{ m() }}{% endmacro %}{{ m() }}",
        "{{ 'a' * 2000000000 }}",
    ];
    let describe = |source: &&str| {
        let error = text(source, json!({})).unwrap_err();
        format!("{source:?}\n  {:?}: {error}\n", error.kind)
    };
    insta::assert_snapshot!(sources.iter().map(describe).collect::<String>());
}

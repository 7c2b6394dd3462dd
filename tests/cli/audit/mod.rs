//! `chatparity audit`, on faults that are planted in one sound template.

mod command;
mod rules;

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run, in_repository};

pub const SOUND: &str = include_str!("../../fixtures/audit/sound.jinja");

const HEADER: &str = "    {{ opener }}\n";
const OPENER: &str = r"'<|im_start|>assistant\n' -%}";
const OPEN: &str = "{%- generation -%}";
const CLOSE: &str = "{%- endgeneration -%}";
const REASONS: &str = "if m.reasoning_content -%}";
const WORDS: &str = "{{ words(m) }}";
const PARTS: &str = "for part in m.content";
const CALLS: &str = "for c in m.tool_calls";
const ARGUMENTS: &str = "{{ a if a is string else a | tojson }}";
const STOP: &str = "      <|im_end|>\n    {%- endgeneration -%}";
const OTHERS: &str = r"~ words(m) ~ '<|im_end|>\n' }}";
const ELSE: &str = "{%- else -%}\n";
const LOOP: &str = "{%- for m in messages -%}";
const PROMPT: &str = "{%- if add_generation_prompt -%}{{ opener }}{%- endif -%}";
const SWITCHED: &str =
    r"'<|im_start|>assistant\n' ~ ('<think></think>\n' if enable_thinking is false else '') -%}";

type Edits = &'static [(&'static str, &'static str)];

/// The sound template with each first text replaced by the second, in which `@` stands for the first.
pub fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(SOUND.replace("\r\n", "\n"), |source, (old, new)| {
        assert!(source.contains(old), "no {old:?} to replace");
        source.replacen(old, &new.replace('@', old), 1)
    })
}

pub fn tiny() -> String {
    in_repository("tests/fixtures/models/tiny").display().to_string()
}

/// Audits a template alone, or on the tiny model.
fn run(source: &str, on_model: bool, more: &[&str]) -> Run {
    let model = tiny();
    let subject: &[&str] = if on_model { &[&model, "--template", "t.jinja"] } else { &["t.jinja"] };
    Folder::new().write("t.jinja", source).run(&[&["audit"], subject, more].concat())
}

fn audit(source: &str, on_model: bool) -> Value {
    let run = run(source, on_model, &["--format=json"]);
    assert!(run.status < 2, "{}", run.stderr);
    run.json()
}

fn findings<'a>(audit: &'a Value, rule: &str) -> Vec<&'a Value> {
    audit["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule).collect()
}

fn rules(list: &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(|item| item["rule"].as_str().unwrap()).collect()
}

/// Each fault must fire the rule for the cause beside it, with no tokenizer.
#[track_caller]
fn fires(rule: &str, faults: &[(&str, Edits)]) {
    for (cause, edits) in faults {
        let audit = audit(&edited(edits), false);
        let is_found = findings(&audit, rule).iter().any(|finding| finding["cause"] == *cause);
        assert!(is_found, "no {rule} ({cause}) for {edits:?} in {:#}", audit["findings"]);
    }
}

#[track_caller]
fn spares(rule: &str, twins: &[Edits]) {
    for edits in twins {
        assert_eq!(findings(&audit(&edited(edits), false), rule), Vec::<&Value>::new(), "{edits:?}");
    }
}

/// A copy of the tiny model with one JSON file changed.
pub fn tiny_with(folder: &Folder, file: &str, change: impl Fn(&mut Value)) {
    for entry in fs::read_dir(tiny()).unwrap().map(Result::unwrap) {
        let name = format!("model/{}", entry.file_name().display());
        if !folder.path(&name).exists() {
            folder.write(&name, fs::read(entry.path()).unwrap());
        }
    }
    let name = format!("model/{file}");
    let mut json = serde_json::from_str(&folder.read(&name)).unwrap();
    change(&mut json);
    folder.write(&name, json.to_string());
}

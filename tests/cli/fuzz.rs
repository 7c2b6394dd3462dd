//! `chatparity fuzz`. The built-in renderer stands in for the reference, so these need no Python.

use serde_json::{Value, json};

use crate::support::{BINARY, Folder, Run, in_repository};

/// Python trims U+001C to U+001F, and MiniJinja does not.
const TRIMS: &str = "{% for m in messages if m.content is string %}[{{ m.content | trim }}]{% endfor %}";

const COUNTS: &str = "{{ messages | length }}";

fn project(templates: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    let mut list = String::from("version: 1\nmodels:\n");
    for (name, source) in templates {
        folder.write(&format!("{name}.jinja"), source);
        list += &format!("  {name}: {{path: ../{name}.jinja}}\n");
    }
    folder.write("cases/models.yaml", list);
    folder
}

fn fuzz(folder: &Folder, engine: &str, arguments: &[&str]) -> Run {
    folder.run(&[&["fuzz", "--engine", engine, "--reference", "builtin"], arguments].concat())
}

fn fuzz_json(folder: &Folder, arguments: &[&str], status: i32) -> Value {
    fuzz(folder, "minijinja", &[arguments, &["--format", "json"]].concat()).exits(status).json()
}

#[test]
fn a_disagreement_is_shrunk_to_its_cause_and_saved_as_a_case() {
    let folder = project(&[("trims", TRIMS)]);
    let found = fuzz_json(&folder, &[], 1)["disagreements"][0].clone();
    let content = found["request"]["messages"][0]["content"].as_str().unwrap();
    assert!(["\u{1c}", "\u{1f}"].contains(&content), "{found}");
    assert_eq!(found["request"]["messages"].as_array().unwrap().len(), 1);
    assert_eq!(found["kind"], "text");
    assert_eq!(found["expected"], json!({"text": "[]"}));
    assert_eq!(found["actual"], json!({"text": format!("[{content}]")}));

    assert_eq!(found["case"], folder.read(found["file"].as_str().unwrap()));
    let trials = folder.run(&["check", "--list", "trims/fuzz"]).exits(0).stdout;
    assert!(trials.starts_with("trims/fuzz.trims-") && trials.ends_with("/text-differs\n"), "{trials}");
}

#[test]
fn the_terminal_shows_the_case_the_difference_and_the_next_steps() {
    let shown = fuzz(&project(&[("trims", TRIMS)]), "minijinja", &[]).exits(1).stdout;
    for expected in ["content: \"\\u001", "+ minijinja", "run chatparity check trims/fuzz --engine minijinja"]
    {
        assert!(shown.contains(expected), "no {expected:?} in:\n{shown}");
    }
}

#[test]
fn coverage_leads_through_conditions_that_chance_would_not() {
    let guarded = "{% for m in messages %}{% if m.signal == 'mayday' %}{% if m.channel == 'sixteen' %}\
        {% if m.vessel == 'tern' %}{{ 1e-7 }}{% endif %}{% endif %}{% endif %}{% endfor %}";
    let report = fuzz_json(&project(&[("guarded", guarded)]), &["--requests", "50000"], 1);
    let message = &report["disagreements"][0]["request"]["messages"][0];
    assert_eq!([&message["signal"], &message["channel"], &message["vessel"]], ["mayday", "sixteen", "tern"]);
}

#[test]
fn a_file_that_the_user_has_edited_is_kept() {
    let folder = project(&[("trims", TRIMS)]);
    let saved = || fuzz_json(&folder, &[], 1)["disagreements"][0]["file"].as_str().unwrap().to_owned();
    let first = saved();
    assert_eq!(saved(), first);

    let edited = folder.read(&first) + "# Mine.\n";
    folder.write(&first, &edited);
    assert_ne!(saved(), first);
    assert_eq!(folder.read(&first), edited);
}

#[test]
fn a_model_outside_the_project_is_listed_unless_nothing_is_saved() {
    let folder = Folder::new();
    folder.write("draft.jinja", TRIMS);
    assert_eq!(fuzz_json(&folder, &["draft.jinja", "--no-save"], 1)["disagreements"][0]["file"], Value::Null);
    assert!(!folder.path("cases").exists());

    fuzz_json(&folder, &["-m", "draft.jinja"], 1);
    assert_eq!(folder.run(&["check", "--list", "draft/fuzz"]).exits(0).stdout.lines().count(), 1);
}

#[test]
fn an_overriding_template_travels_in_the_case() {
    let folder = project(&[("counts", COUNTS)]);
    folder.write("other.jinja", TRIMS);
    let report = fuzz_json(&folder, &["--template", "other.jinja"], 1);
    assert!(report["disagreements"][0]["case"].as_str().unwrap().contains(TRIMS));
}

#[test]
fn the_models_that_match_share_the_requests() {
    let folder = project(&[("one-a", COUNTS), ("one-b", COUNTS), ("trims", TRIMS)]);
    let report = fuzz_json(&folder, &["one-*", "--requests", "301"], 0);
    let requests: Vec<_> =
        report["models"].as_array().unwrap().iter().map(|model| &model["summary"]["requests"]).collect();
    assert_eq!(requests, [151, 150]);
    assert!(!folder.path("cases/fuzz").exists());

    fuzz(&folder, "minijinja", &["two-*"]).exits(2).complains("no model of the project matches `two-*`");
    fuzz(&folder, "minijinja", &["--requests", "2"]).exits(2).complains("too few for 3 models");
}

#[test]
fn a_time_limit_ends_a_search_that_finds_nothing() {
    let report = fuzz_json(&project(&[("counts", COUNTS)]), &["--time", "1"], 0);
    assert!(report["summary"]["agreed"].as_u64() > Some(0));
}

#[test]
fn the_seed_decides_the_report() {
    let folder = project(&[("trims", TRIMS)]);
    let report =
        |seed| fuzz_json(&folder, &["--seed", seed, "--stop-after", "9", "--no-save"], 1)["summary"].clone();
    assert_eq!(report("1"), report("1"));
    assert_ne!(report("1"), report("2"));
}

#[test]
fn comparing_nothing_is_no_pass() {
    let folder = project(&[("broken", "{% if %}")]);
    fuzz(&folder, "minijinja", &["-n", "20"]).exits(2).complains("nothing was compared on broken");
    fuzz(&folder, "builtin", &[]).exits(2).complains("compared with itself");
}

#[test]
#[cfg(unix)]
fn masks_are_compared_when_tokens_are_asked_for() {
    let model = in_repository("tests/fixtures/models/tiny");
    let trains_the_first_token = format!(
        r#"cmd:'{BINARY}' engine | while IFS= read -r line; do printf '%s\n' "$line" | sed 's/masks":\[0/masks":[1/'; done"#
    );
    let run = |more: &[&str]| {
        let arguments =
            [&[model.to_str().unwrap(), "-n", "20", "--no-save", "--format", "json"], more].concat();
        fuzz(&Folder::new(), &trains_the_first_token, &arguments)
    };
    run(&[]).exits(0);
    assert_eq!(run(&["--tokens"]).exits(1).json()["disagreements"][0]["kind"], "mask");
}

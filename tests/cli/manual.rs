//! The manual's walk-throughs, run as a reader would type them.
//!
//! A fenced block marked `file=NAME` is saved. In a `console` block, a line that starts with `$` is
//! run, and the lines after it must be among its output, where `…` stands for anything. `[exit N]`
//! gives a status other than 0.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{BINARY, Folder, Run, in_repository};

fn follow(page: &str) {
    let (folder, mut commands_run) = (Folder::new(), 0);
    let text = fs::read_to_string(in_repository(page)).unwrap().replace("\r\n", "\n");
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        if let Some((_, name)) = info.split_once("file=") {
            folder.write(name, format!("{body}\n"));
        } else if info == "console" {
            for step in format!("\n{body}").split("\n$ ").skip(1) {
                run_step(&folder, step);
                commands_run += 1;
            }
        }
    }
    assert!(commands_run > 0, "{page} has no commands");
}

fn run_step(folder: &Folder, step: &str) {
    let mut lines: Vec<&str> = step.lines().collect();
    let status =
        lines.pop_if(|line| line.starts_with("[exit ")).map_or(0, |line| line[6..7].parse().unwrap());
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths(
        [Path::new(BINARY).parent().unwrap().into()].into_iter().chain(env::split_paths(&inherited)),
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", lines[0]]).current_dir(folder.path("")).env("PATH", path.unwrap()).env("NO_COLOR", "1");
    let run = Run::of(&mut shell).exits(status);
    let output = run.stdout + &run.stderr;
    for shown in &lines[1..] {
        let is_shown = |line: &str| {
            shown.split('…').try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
        };
        assert!(output.lines().any(is_shown), "`{}` did not print {shown:?}:\n{output}", lines[0]);
    }
}

#[test]
fn the_readme() {
    follow("README.md");
}

#[test]
fn a_ci_gate() {
    follow("docs/ci.md");
}

#[test]
fn adding_a_model() {
    follow("docs/adding-a-model.md");
}

#[test]
fn links_between_pages_lead_somewhere() {
    let docs = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CONTRIBUTING.md"].map(in_repository));
    for page in pages.filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                link.starts_with("http") || page.parent().unwrap().join(link).exists(),
                "{page:?} links to {link}"
            );
        }
    }
}

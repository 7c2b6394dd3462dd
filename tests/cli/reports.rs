//! JUnit, GitHub and HTML reports, with markup in the data.

use std::process::Command;

use crate::project::GOLDENS;
use crate::support::{Folder, Run};

/// A project in which only the conversation that is full of markup fails.
fn failing_on_markup() -> Folder {
    let project = Folder::with_project();
    project.edit(GOLDENS, "]]> <!--", "]]>  <!--").edit(GOLDENS, "forged 100%", "forged 99%");
    project
}

#[test]
fn the_terminal_report_passes_on_no_escape_sequence() {
    let run =
        Run::of(failing_on_markup().command(&["check"]).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
    assert!(run.stdout.contains("\u{1b}[") && run.stdout.contains("⟨U+001B⟩[31m"), "{}", run.stdout);
}

#[test]
fn junit_holds_every_trial_and_keeps_markup_as_text() {
    let project = failing_on_markup();
    project.run(&["check", "--output", "report.xml"]).exits(1);
    let read = "import sys, xml.etree.ElementTree as tree
root = tree.parse('report.xml').getroot()
print(len(root.findall('.//testcase')), [failure.get('type') for failure in root.iter('failure')])
print('</script><img src=x' in root.find('.//failure').text)";
    let parsed = Run::of(Command::new("python3").args(["-c", read]).current_dir(project.path(""))).exits(0);
    assert_eq!(parsed.stdout, "6 ['text']\nTrue\n");
}

#[test]
fn data_cannot_forge_a_github_annotation() {
    let annotations = failing_on_markup().run(&["check", "markup", "--format", "github"]).exits(1).stdout;
    let commands: Vec<_> = annotations.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 1, "{annotations}");
    assert!(commands[0].starts_with("::error file=cases/chat.yaml,line=27,title=text%3A tiny/chat/markup::"));
    assert!(commands[0].contains("forged 100%25"));
}

#[test]
#[ignore = "needs chromium on PATH"]
fn the_page_shows_markup_as_text_and_filters_in_a_browser() {
    let project = failing_on_markup();
    project.run(&["check", "--coverage", "--output", "report.html"]).exits(1);
    let page = page_in_chromium(&project, "");
    assert!(page.contains("<title>chatparity check</title>"));
    assert!(page.contains("&lt;/script&gt;&lt;img") && !page.contains("<img"));
    assert!(page.contains("Entries: 2. Causes: 2.") && page.contains(r#"<table class="source">"#));

    let typing =
        "byId('search').value = 'REWRITE'; byId('search').dispatchEvent(new Event('input', {bubbles: true}))";
    assert!(page_in_chromium(&project, typing).contains("Entries: 1. Causes: 1."));
}

/// The page's elements once it has loaded and `actions` has run.
fn page_in_chromium(project: &Folder, actions: &str) -> String {
    project.write(
        "driven.html",
        project.read("report.html").replace("</body>", &format!("<script>{actions}</script></body>")),
    );
    let profile = Folder::new();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--disable-sync"]);
    chromium.arg(format!("--user-data-dir={}", profile.path("").display()));
    // Chromium refuses to start its sandbox as root, which CI containers often are.
    if Run::of(Command::new("id").arg("-u")).stdout.trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    Run::of(chromium.arg(project.path("driven.html"))).exits(0).stdout
}

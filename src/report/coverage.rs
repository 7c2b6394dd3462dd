//! The branches that no trial took.

use std::fmt::Write;

use super::style::{FAINT, STRONG};
use super::words::{count, thousands};
use super::{Listing, visible};
use crate::check::TemplateCoverage;
use crate::jinja::Branch;

pub(super) fn terminal(templates: &[TemplateCoverage]) -> String {
    let mut shown = String::new();
    for template in templates {
        let _ = writeln!(shown, "{STRONG}{}{STRONG:#}", visible::line(&title(template)));
        for branch in &template.missed {
            let _ = writeln!(
                shown,
                "  {FAINT}line {:>4}{FAINT:#}  {}",
                branch.line,
                visible::line(&remark(branch))
            );
        }
    }
    shown + &format!("{STRONG}coverage{STRONG:#}: {}\n", total(templates))
}

pub(super) fn listing(template: &TemplateCoverage) -> Listing {
    let remarks = template.missed.iter().map(|branch| (branch.line, remark(branch))).collect();
    Listing { title: title(template), source: template.source.clone(), remarks }
}

pub(super) fn total(templates: &[TemplateCoverage]) -> String {
    let outcomes = templates.iter().map(|template| template.outcomes).sum();
    let missed = templates.iter().map(|template| template.missed.len()).sum();
    format!("{} in {}", share(outcomes, missed), count(templates.len(), "template"))
}

fn title(coverage: &TemplateCoverage) -> String {
    let name =
        if coverage.template == "default" { String::new() } else { format!(" ({})", coverage.template) };
    format!("{}{name}: {}", coverage.model, share(coverage.outcomes, coverage.missed.len()))
}

fn share(outcomes: usize, missed: usize) -> String {
    let taken = outcomes - missed;
    // Rounded down, so that 100% means all.
    let permille = (taken * 1000).checked_div(outcomes).unwrap_or(1000);
    format!(
        "{} of {} branch outcomes taken ({}.{}%)",
        thousands(taken),
        thousands(outcomes),
        permille / 10,
        permille % 10
    )
}

fn remark(branch: &Branch) -> String {
    format!("never {}: {}", branch.outcome, branch.condition)
}

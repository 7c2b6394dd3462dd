//! `chatparity audit`

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;

use super::output::{ReportArguments, print_styled, progress_bar};
use super::{Globals, Result, Verdict};
use crate::audit::{AuditError, Auditor, Levels, RULES, Severity};
use crate::chat::dataset::Dataset;
use crate::model::Model;
use crate::report::audit::AuditReport;

/// What `--deny` takes besides the rules' names.
const WARNINGS: &str = "warnings";

/// Find faults in a template, with no goldens and no Python.
#[derive(clap::Args)]
#[command(after_help = "\
Only errors fail the run. A .jinja file has no tokenizer, so the rules about tokens are not run on it.

Examples:
  chatparity audit HuggingFaceTB/SmolLM3-3B
  chatparity audit HuggingFaceTB/SmolLM3-3B --template mine.jinja --data train.jsonl
  chatparity audit mine.jinja --deny warnings --allow empty-mask")]
pub(super) struct Arguments {
    /// A Hub id, a model folder, a .jinja or .gguf file, or the name of a model in cases/.
    model: String,
    /// Audit this template in place of the model's own.
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Probe with these rows too, and count those that each finding touches. It reads what `encode` reads.
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Leave out the findings of these rules.
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_names(None))]
    allow: Vec<String>,
    /// Make errors of the findings of these rules, or of all `warnings`.
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_names(Some(WARNINGS)), hide_possible_values = true)]
    deny: Vec<String>,
    #[command(flatten)]
    report: ReportArguments,
}

fn rule_names(also: Option<&'static str>) -> PossibleValuesParser {
    PossibleValuesParser::new(RULES.iter().map(|rule| rule.name).chain(also))
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let Arguments { model: name, template, data, allow, deny, report: output } = arguments;
    if let Some(rule) = allow.iter().find(|rule| deny.contains(rule)) {
        return Err(format!("{rule} is both allowed and denied").into());
    }
    let levels = Levels { deny_warnings: deny.iter().any(|name| name == WARNINGS), allow, deny };
    let dataset = (!data.is_empty()).then(|| Dataset::open(&data)).transpose()?;
    let model = globals.model(&name, template.as_deref())?;
    let file = template.or_else(|| template_file(&name));

    let shown = file.as_ref().map_or(name.clone(), |file| file.display().to_string());
    let mut auditor = Auditor::new(model.clone()).map_err(|error| cannot_audit(&shown, &error))?;
    if let Some(dataset) = dataset {
        let bar = progress_bar("Probing with the data", dataset.size().unwrap_or_default().try_into()?);
        auditor.add_data(dataset, |bytes| bar.inc(bytes))?;
    }
    let audit = auditor.finish(&levels);
    let report = AuditReport { name: &name, model: &model, file: file.as_deref(), audit: &audit };
    output.emit(|| report.terminal(), || report.json(), || report.digest())?;
    Ok(Verdict::of(audit.count(Severity::Error) == 0))
}

/// Audits a loaded model under the defaults, and prints the terminal report.
pub(super) fn print_audit(name: &str, model: &Model) -> Result<()> {
    let auditor = Auditor::new(model.clone()).map_err(|error| cannot_audit(name, &error))?;
    print_styled(
        &AuditReport { name, model, file: None, audit: &auditor.finish(&Levels::default()) }.terminal(),
    )
}

fn cannot_audit(name: &str, error: &AuditError) -> String {
    format!("cannot audit {name}: {error}")
}

/// The local file that holds a MODEL's template and nothing else.
pub(super) fn template_file(name: &str) -> Option<PathBuf> {
    let path = Path::new(name);
    let file = if path.is_dir() { path.join("chat_template.jinja") } else { path.into() };
    (file.is_file() && !file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("gguf")))
        .then_some(file)
}

//! `chatparity diff`

use std::path::Path;

use super::audit::template_file;
use super::output::ReportArguments;
use super::{Globals, Result, Verdict};
use crate::diff::{Generated, Requirement, diff};
use crate::model::Model;
use crate::report::diff::DiffReport;

/// Show how a rewritten template differs from its original.
#[derive(clap::Args)]
#[command(after_help = "\
A .jinja file takes its tokenizer and special tokens from --model, or else from the other side.

Examples:
  chatparity diff old.jinja new.jinja --require text
  chatparity diff HuggingFaceTB/SmolLM3-3B mine.jinja
  chatparity diff org/model@v1 org/model@v2")]
pub(super) struct Arguments {
    /// The original: a Hub id, a model folder, a .jinja or .gguf file, or the name of a model in cases/.
    a: String,
    /// The rewrite, in any of the same forms.
    b: String,
    /// The model that .jinja files are templates for.
    #[arg(short, long)]
    model: Option<String>,
    /// What must be identical for the run to pass.
    #[arg(long, value_enum, default_value_t)]
    require: Requirement,
    /// How many conversations to generate, besides the standard ones.
    #[arg(long, value_name = "COUNT", default_value_t = 600)]
    generated: usize,
    /// The seed of the generated conversations.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    report: ReportArguments,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let Arguments { a, b, model, require, generated, seed, report: output } = arguments;
    let sides = [(&a, globals.model(&a, None)?), (&b, globals.model(&b, None)?)];
    let is_bare = |name: &str| template_file(name).is_some_and(|file| file == Path::new(name));
    let host = match model {
        Some(_) if !is_bare(&a) && !is_bare(&b) => {
            return Err("--model is for .jinja files, and neither side is one".into());
        }
        Some(name) => Some(globals.model(&name, None)?),
        None => sides.iter().find(|(name, _)| !is_bare(name)).map(|(_, model)| model.clone()),
    };
    let [old, new] = sides.map(|(name, model)| match (&host, model.templates().first()) {
        (Some(host), Some((_, source))) if is_bare(name) => Model::with_template(host.clone(), source),
        _ => model,
    });

    let found = diff(old, new, &Generated { seed, count: generated })?;
    if let (Requirement::Ids, Some(why)) = (require, &found.without_tokens) {
        return Err(format!("ids cannot be compared: {why}").into());
    }
    let file = template_file(&b);
    let report = DiffReport { names: [&a, &b], file: file.as_deref(), required: require, diff: &found };
    output.emit(|| report.terminal(), || report.json(), || report.digest())?;
    Ok(Verdict::of(found.meets(require)))
}

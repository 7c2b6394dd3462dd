//! `chatparity add`

use std::fs;
use std::path::{Path, PathBuf};

use super::engines::PythonArguments;
use super::output::print_exactly;
use super::{Globals, Result, Verdict, audit, check, record, say};
use crate::files::FileError;
use crate::model::{self, Source};
use crate::render::Renderer;
use crate::suite::{self, ModelSpec};

/// Pin a model, record it on the standard cases, check it and audit it.
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is the check's. The audit's findings are advice here; `audit` fails on them.

Examples:
  chatparity add HuggingFaceTB/SmolLM2-135M-Instruct
  chatparity add ./my-model --template new.jinja --name candidate
  chatparity add draft.jinja --stand-in")]
pub(super) struct Arguments {
    /// A Hub id (org/name or org/name@revision), a model folder, or a .jinja or .gguf file.
    model: String,
    /// Its name in trial ids [default: its own, in lower case].
    #[arg(long)]
    name: Option<String>,
    /// Use this template instead of the model's.
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Give a template with no tokenizer the stand-in, so that ids and masks are checked too.
    #[arg(long)]
    stand_in: bool,
    #[command(flatten)]
    python: PythonArguments,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let entry = match globals.listed_model(&arguments.model)? {
        Some(listed) if arguments.name.is_none() && arguments.template.is_none() => listed,
        listed => {
            let mut spec =
                listed.map_or_else(|| pin(&globals.root, &arguments.model), |listed| Ok(listed.spec))?;
            if let Some(template) = &arguments.template {
                spec.template = Some(seen_from_cases(&globals.root, template)?);
            }
            spec.stand_in = spec.stand_in.or(arguments.stand_in.then_some(true));
            let name = arguments.name.clone().unwrap_or_else(|| spec.default_name());
            try_out(globals, &arguments, &spec)?;
            suite::start_project(&globals.root, &name, spec)?
        }
    };
    say("note", &format!("`{}` is listed in {}", entry.name, entry.place.file.display()));
    let filters = vec![entry.name.clone()];
    record::run(globals, record::Arguments { filters, python: arguments.python, ..Default::default() })?;
    print_exactly("\n")?;
    let verdict = check::run(globals, check::Arguments::only(&entry.name))?;
    print_exactly("\n")?;
    audit::print_audit(&entry.name, &entry.load()?)?;
    Ok(verdict)
}

/// The entry that names this model for good: a Hub model's commit, or a path from the model list.
pub(super) fn pin(root: &Path, model: &str) -> Result<ModelSpec> {
    Ok(match Source::parse(model)? {
        Source::Hub { id, revision } => {
            let revision = Some(model::newest_commit(&id, revision.as_deref())?);
            ModelSpec { hub: Some(id), revision, ..ModelSpec::default() }
        }
        Source::Path(path) => ModelSpec { path: Some(seen_from_cases(root, &path)?), ..ModelSpec::default() },
        Source::Trl { template, .. } => ModelSpec { trl: Some(template), ..ModelSpec::default() },
    })
}

/// Leaves the project untouched unless the model loads and its templates compile.
fn try_out(globals: &Globals, arguments: &Arguments, spec: &ModelSpec) -> Result<()> {
    let pinned = spec.hub.as_ref().zip(spec.revision.as_ref()).map(|(id, commit)| format!("{id}@{commit}"));
    let renderer = Renderer::new(
        globals.model(pinned.as_ref().unwrap_or(&arguments.model), arguments.template.as_deref())?,
    );
    for (_, template) in renderer.own_templates() {
        template.map_err(|error| format!("the template does not compile: {error}"))?;
    }
    Ok(())
}

/// Relative where the path lies in the project, so that a clone finds it too.
fn seen_from_cases(root: &Path, path: &Path) -> Result<PathBuf> {
    let absolute = fs::canonicalize(path).map_err(|cause| FileError::reading(path, cause))?;
    let inside = fs::canonicalize(root)
        .ok()
        .and_then(|root| Some(Path::new("..").join(absolute.strip_prefix(root).ok()?)));
    Ok(inside.unwrap_or(absolute))
}

//! The templates in TRL's wheel, fetched once by package name. None of its code is run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::source::is_plain_name;
use super::{ModelError, cache, folder};
use crate::files::{self, FileError};

/// In the order tried. pip comes first because it is the one that most machines have configured.
const INSTALLERS: [&[&str]; 3] = [
    &["python3", "-m", "pip", "install", "--no-compile", "--ignore-requires-python"],
    &["pip", "install", "--no-compile", "--ignore-requires-python"],
    &["uv", "pip", "install", "--python-version", "3.13"],
];

/// The names of the templates in this version of TRL, sorted.
#[cfg(test)]
pub(crate) fn trl_templates(version: &str) -> Result<Vec<String>, ModelError> {
    names(&fetch(version)?)
}

pub(super) fn template(version: &str, name: &str) -> Result<String, ModelError> {
    let templates = fetch(version)?;
    let path = templates.join(format!("{name}.jinja"));
    if is_plain_name(name) && path.is_file() {
        return folder::read_template(&path);
    }
    let nearest = names(&templates)?.into_iter().min_by_key(|known| strsim::levenshtein(known, name));
    let hint = nearest.map(|known| format!("; did you mean `{known}`?")).unwrap_or_default();
    Err(ModelError::not_found(format!("TRL {version} has no template `{name}`{hint}")))
}

fn names(templates: &Path) -> Result<Vec<String>, ModelError> {
    let files = folder::list(templates)?;
    let mut names: Vec<String> =
        files.iter().filter_map(|file| Some(file.strip_suffix(".jinja")?.into())).collect();
    names.sort();
    Ok(names)
}

fn fetch(version: &str) -> Result<PathBuf, ModelError> {
    if !is_plain_name(version) {
        return Err(ModelError::not_found(format!("`{version}` is not a version of TRL, such as `1.21.0`")));
    }
    cache::folder("trl", version, |cached| {
        let scratch = tempfile::tempdir_in(cached).map_err(|cause| FileError::writing(cached, cause))?;
        install(version, scratch.path())?;
        let templates = scratch.path().join("site/trl/chat_templates");
        if !templates.is_dir() {
            return Err(ModelError::not_found(format!(
                "TRL {version} has no templates; pin a later version"
            )));
        }
        for name in names(&templates)? {
            let file = format!("{name}.jinja");
            files::write_atomically(
                &cached.join(&file),
                files::read_text(&templates.join(&file))?.as_bytes(),
            )?;
        }
        Ok(())
    })
}

fn install(version: &str, scratch: &Path) -> Result<(), ModelError> {
    let mut failures = String::new();
    for installer in INSTALLERS {
        let output = Command::new(installer[0])
            .args(&installer[1..])
            .args(["--no-deps", "--only-binary", ":all:", "--target", "site", &format!("trl=={version}")])
            .current_dir(scratch)
            .stdin(Stdio::null())
            .output();
        let cause = match output {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => {
                String::from_utf8_lossy(&output.stderr).trim().lines().last().unwrap_or("failed").into()
            }
            Err(cause) => cause.to_string(),
        };
        failures += &format!("\n  {}: {cause}", installer[0]);
    }
    Err(ModelError::unavailable(format!(
        "cannot fetch the templates of trl=={version}; this needs pip or uv, and the network once{failures}"
    )))
}

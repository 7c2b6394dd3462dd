//! The `snapshots/` folder: `MODEL/TOPIC.json` and `accepted.ENGINE.json`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Accepted, GoldenFile, Problem, stored};
use crate::files::{self, FileError};

#[derive(Debug)]
pub(crate) struct Snapshots {
    folder: PathBuf,
}

impl Snapshots {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn path(&self, model: &str, topic: &str) -> PathBuf {
        self.folder.join(model).join(format!("{topic}.json"))
    }

    pub fn read(&self, model: &str, topic: &str) -> Result<Option<GoldenFile>, Problem> {
        let remedy = format!("restore it from version control, or run `chatparity record {model}/{topic}/`");
        stored::read(&self.path(model, topic), &remedy)
    }

    /// The same for a file that is about to be replaced: a corrupt one counts as absent.
    pub fn read_to_replace(&self, model: &str, topic: &str) -> Result<Option<GoldenFile>, Problem> {
        self.read(model, topic).or_else(|problem| {
            if stored::is_newer(&self.path(model, topic)) { Err(problem) } else { Ok(None) }
        })
    }

    pub fn write(&self, model: &str, topic: &str, goldens: &GoldenFile) -> Result<(), FileError> {
        files::write_atomically(&self.path(model, topic), goldens.to_text().as_bytes())
    }

    pub fn remove(&self, model: &str, topic: &str) -> Result<(), FileError> {
        let path = self.path(model, topic);
        fs::remove_file(&path).map_err(|cause| FileError::writing(&path, cause))?;
        // This fails, as it should, while the model has other files.
        let _ = fs::remove_dir(self.folder.join(model));
        Ok(())
    }

    /// The names of the models that have a folder, listed or not.
    pub fn models(&self) -> Result<Vec<String>, FileError> {
        names_in(&self.folder, |path| path.is_dir().then(|| path.file_name())?)
    }

    /// The topics that have a file for this model, whether or not they still exist.
    pub fn topics(&self, model: &str) -> Result<Vec<String>, FileError> {
        names_in(&self.folder.join(model), |path| (path.extension()? == "json").then(|| path.file_stem())?)
    }

    pub fn accepted(&self, engine: &str) -> Result<Accepted, Problem> {
        Accepted::read(self.folder.join(format!("accepted.{engine}.json")))
    }
}

fn names_in(
    folder: &Path,
    name_of: impl Fn(&Path) -> Option<&std::ffi::OsStr>,
) -> Result<Vec<String>, FileError> {
    let paths = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => {
            entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        }
    };
    let paths = paths.map_err(|cause| FileError::reading(folder, cause))?;
    let names = paths.iter().filter_map(|path| Some(name_of(path)?.to_string_lossy().into_owned()));
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    Ok(names)
}

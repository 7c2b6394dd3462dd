//! The pinned Python environments, made once in the cache.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Versions;
use crate::files::{self, FileError};

const SCRIPTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/reference_scripts.rs"));
const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PYTHON_IN_ENVIRONMENT: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// Torch is a download of gigabytes, so the references that need it live apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Environment {
    Light,
    Torch,
}

impl Environment {
    /// Its requirements files. The last one includes the others.
    fn requirements(self) -> &'static [&'static str] {
        match self {
            Self::Light => &["requirements.txt"],
            Self::Torch => &["requirements.txt", "requirements-torch.txt"],
        }
    }

    fn pins(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let files = SCRIPTS.iter().filter(move |(name, _)| self.requirements().contains(name));
        files.flat_map(|(_, text)| text.lines().filter_map(|line| line.split_once("==")))
    }

    fn purpose(self) -> &'static str {
        match self {
            Self::Light => "Transformers",
            Self::Torch => "TRL and torch",
        }
    }

    /// The environment's interpreter, after installing it if this is its first use.
    pub fn install(self, scripts: &Path, announce: fn(&str)) -> Result<PathBuf, String> {
        let pins = format!("{:?}", self.pins().collect::<Vec<_>>());
        let folder = files::cache_folder().join("python").join(files::fingerprint(pins.as_bytes()));
        let (python, ready) = (folder.join(PYTHON_IN_ENVIRONMENT), folder.join("ready"));
        let _lock = lock(&folder.with_extension("lock")).map_err(|error| error.to_string())?;
        if ready.exists() && python.exists() {
            return Ok(python);
        }
        announce(&format!("installing {} in {}; this happens once", self.purpose(), folder.display()));
        let mut pip = Command::new(&python);
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]);
        for file in self.requirements() {
            pip.arg("--requirement").arg(scripts.join(file));
        }
        output_of(Command::new(SYSTEM_PYTHON).args(["-m", "venv", "--clear"]).arg(&folder))
            .and_then(|_| output_of(&mut pip))
            .map_err(|cause| {
                format!(
                    "cannot install {}: {cause}\nThis needs Python 3.11 or later and a package index. \
                     `--python` names an environment of your own.",
                    self.purpose()
                )
            })?;
        files::write_atomically(&ready, b"").map_err(|error| error.to_string())?;
        Ok(python)
    }

    /// What `python` has of this environment's packages. It fails if the reference itself is absent.
    pub fn versions(self, python: &Path, scripts: &Path) -> Result<Versions, String> {
        let mut command = Command::new(python);
        command.arg(scripts.join("versions.py")).args(self.pins().map(|(name, _)| name));
        let versions: Versions = serde_json::from_slice(&output_of(&mut command)?)
            .map_err(|_| format!("{} is not a Python interpreter", python.display()))?;
        let needed: &[&str] = match self {
            Self::Light => &["transformers", "jinja2"],
            Self::Torch => &["transformers", "jinja2", "torch"],
        };
        match needed.iter().find(|name| !versions.contains_key(**name)) {
            Some(name) => Err(format!(
                "{} does not have {name}; install it there, or leave out `--python` to get a pinned environment",
                python.display()
            )),
            None => Ok(versions),
        }
    }
}

/// The version of a Python package that goldens are recorded with.
pub(crate) fn pinned_version(package: &str) -> &'static str {
    Environment::Torch.pins().find(|(name, _)| *name == package).map_or("", |(_, version)| version)
}

/// Puts the embedded scripts in the cache, and gives their folder.
pub(super) fn unpack_scripts() -> Result<PathBuf, FileError> {
    let all = format!("{SCRIPTS:?}");
    let folder = files::cache_folder().join("reference").join(files::fingerprint(all.as_bytes()));
    for (name, text) in SCRIPTS {
        if !folder.join(name).exists() {
            files::write_atomically(&folder.join(name), text.as_bytes())?;
        }
    }
    Ok(folder)
}

/// Makes another run wait, instead of installing into the same folder.
fn lock(path: &Path) -> Result<File, FileError> {
    let locked = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::create(path)?;
        file.lock()?;
        Ok(file)
    };
    locked().map_err(|cause| FileError::writing(path, cause))
}

fn output_of(command: &mut Command) -> Result<Vec<u8>, String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| format!("cannot run {program}: {cause}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint =
        String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
    let lines: Vec<_> = complaint.lines().collect();
    Err(format!("{program} failed:\n{}", lines[lines.len().saturating_sub(5)..].join("\n")))
}

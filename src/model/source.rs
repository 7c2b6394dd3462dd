//! The ways to name a model.

use std::path::{Path, PathBuf};

use super::ModelError;

/// Where a model's files are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Hub {
        id: String,
        revision: Option<String>,
    },
    /// A model folder, a `.jinja` file or a `.gguf` file.
    Path(PathBuf),
    /// A template in TRL's wheel, such as `qwen3`. It always gets the stand-in tokenizer.
    Trl {
        version: String,
        template: String,
    },
}

impl Source {
    /// Reads a MODEL argument. An existing path wins over a Hub id.
    pub fn parse(name: &str) -> Result<Self, ModelError> {
        let path = Path::new(name);
        if path.exists() {
            return Ok(Self::Path(name.into()));
        }
        let (id, revision) = name.split_once('@').map_or((name, None), |(id, revision)| (id, Some(revision)));
        if FileKind::of(path).is_none() && is_hub_id(id) && revision.is_none_or(is_revision) {
            return Ok(Self::Hub { id: id.into(), revision: revision.map(Into::into) });
        }
        Err(ModelError::not_found(format!(
            "there is no model `{name}`: no such file or folder exists, and a Hub id looks like \
             `org/name` or `org/name@revision`"
        )))
    }
}

/// The single files that serve as a model.
pub(super) enum FileKind {
    Template,
    Gguf,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "jinja" | "jinja2" | "j2" => Some(Self::Template),
            "gguf" => Some(Self::Gguf),
            _ => None,
        }
    }
}

pub(super) fn is_hub_id(id: &str) -> bool {
    id.split_once('/').is_some_and(|(owner, name)| is_plain_name(owner) && is_plain_name(name))
}

pub(super) fn is_revision(revision: &str) -> bool {
    revision.split('/').all(is_plain_name)
}

/// Whether this can be one part of a path or URL, or a program's argument, with no other meaning.
pub(super) fn is_plain_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(['.', '-'])
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_' | '+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_hub_ids_with_revisions() {
        let expected = Source::Hub { id: "org/name-1.5".into(), revision: Some("refs/pr/2".into()) };
        assert_eq!(Source::parse("org/name-1.5@refs/pr/2").unwrap(), expected);
    }

    #[test]
    fn an_existing_path_wins_over_a_hub_id() {
        assert_eq!(Source::parse("src/model").unwrap(), Source::Path("src/model".into()));
    }

    #[test]
    fn a_missing_path_is_not_taken_to_the_hub() {
        for name in ["./a", "../a", "/a", "a/b/c", "a/b.jinja", "a/b.GGUF", "a", "a/b@", "a/b@../c", ""] {
            assert!(Source::parse(name).is_err(), "{name}");
        }
    }
}

//! Models from the Hugging Face Hub, kept in the cache that Python uses.
//!
//! A warm load only looks at files. Beside Python's cache we keep the list of each commit's files,
//! which tells a file that the model lacks from one that has not been downloaded.

mod remote;

use std::fs;
use std::path::PathBuf;

use self::remote::Remote;
use super::folder::{self, Folder};
use super::source::{is_hub_id, is_revision};
use super::{ModelError, cache};
use crate::files;

const MAIN: &str = "main";

/// The model's small files, and the commit that they are from.
pub(super) fn fetch(id: &str, revision: Option<&str>) -> Result<(Folder, String), ModelError> {
    let revision = revision.unwrap_or(MAIN);
    let repository = Repository::new(id, revision)?;
    let known = repository.cached_commit(revision);
    let commit = match known.map(|commit| (repository.state(&commit), commit)) {
        Some((State::Whole, commit)) => commit,
        // Like Transformers, make do with what it has cached when the Hub is out of reach.
        Some((State::Unlisted, commit)) => match repository.download(&commit) {
            Err(_) if repository.state(&commit) == State::Unlisted => commit,
            outcome => outcome?,
        },
        Some((State::Partial, commit)) => repository.download(&commit)?,
        None => repository.download(revision)?,
    };
    Ok((Folder::open(&repository.snapshot(&commit))?, commit))
}

/// Asks the Hub which commit a branch or tag (by default `main`) is at now. With `HF_HUB_OFFLINE`,
/// it is the commit in the cache.
pub(crate) fn newest_commit(id: &str, revision: Option<&str>) -> Result<String, ModelError> {
    let name = revision.unwrap_or(MAIN);
    if is_offline() || is_commit(name) {
        return Ok(fetch(id, revision)?.1);
    }
    Repository::new(id, name)?.download(name)
}

#[derive(PartialEq, Eq)]
enum State {
    Whole,
    Partial,
    /// Another program cached the tokenizer, and we do not know what else the commit has.
    Unlisted,
}

struct Repository<'a> {
    id: &'a str,
    /// The name of its folder in the Hub's cache.
    key: String,
}

impl<'a> Repository<'a> {
    fn new(id: &'a str, revision: &str) -> Result<Self, ModelError> {
        if !is_hub_id(id) || !is_revision(revision) {
            return Err(ModelError::not_found(format!(
                "`{id}@{revision}` is not of the form `org/name@revision`"
            )));
        }
        Ok(Self { id, key: format!("models--{}", id.replace('/', "--")) })
    }

    fn reference(&self, revision: &str) -> PathBuf {
        hf_hub::resolve_cache_dir().join(&self.key).join("refs").join(revision)
    }

    fn snapshot(&self, commit: &str) -> PathBuf {
        hf_hub::resolve_cache_dir().join(&self.key).join("snapshots").join(commit)
    }

    fn listing(&self, commit: &str) -> PathBuf {
        cache::path("hub", &self.key).join(commit)
    }

    fn cached_commit(&self, revision: &str) -> Option<String> {
        if is_commit(revision) {
            return Some(revision.into());
        }
        let commit = fs::read_to_string(self.reference(revision)).ok()?;
        is_commit(commit.trim()).then(|| commit.trim().into())
    }

    fn state(&self, commit: &str) -> State {
        let snapshot = self.snapshot(commit);
        let has = |file: &str| snapshot.join(file).is_file();
        match fs::read_to_string(self.listing(commit)) {
            Ok(listing) if listing.lines().all(has) => State::Whole,
            Err(_) if has(folder::TOKENIZER_CONFIG) && has(folder::TOKENIZER) => State::Unlisted,
            _ => State::Partial,
        }
    }

    fn download(&self, revision: &str) -> Result<String, ModelError> {
        let id = self.id;
        if is_offline() {
            return Err(ModelError::unavailable(format!(
                "{id}@{revision} is not in the cache at {}, and HF_HUB_OFFLINE is set; unset it for one run",
                hf_hub::resolve_cache_dir().display()
            )));
        }
        let _turn = cache::lock("hub", &self.key)?;
        let remote = Remote { id, revision };
        let (commit, mut wanted) = remote.list()?;
        wanted.retain(|file| folder::is_model_file(file));
        if wanted.is_empty() {
            return Err(ModelError::not_found(format!(
                "{id} has no template, tokenizer or config; if it holds GGUF files, download one and \
                 give its path"
            )));
        }
        // The list goes first, so that an interrupted download is never taken for a whole one.
        files::write_atomically(&self.listing(&commit), wanted.join("\n").as_bytes())?;
        wanted.retain(|file| !self.snapshot(&commit).join(file).is_file());
        remote.download(&commit, wanted)?;
        if !is_commit(revision) {
            files::write_atomically(&self.reference(revision), commit.as_bytes())?;
        }
        Ok(commit)
    }
}

fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_offline() -> bool {
    let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_ascii_lowercase().as_str());
    std::env::var("HF_HUB_OFFLINE").is_ok_and(is_true)
}

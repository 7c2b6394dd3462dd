//! Folders in our cache, which appear whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use super::ModelError;
use crate::files::{self, FileError};

/// Raised whenever what is stored for the same key changes.
const LAYOUT: &str = "models-v1";

pub(super) fn path(kind: &str, key: &str) -> PathBuf {
    files::cache_folder().join(LAYOUT).join(kind).join(key)
}

/// The cached folder, which `fill` makes on first use.
pub(super) fn folder(
    kind: &str,
    key: &str,
    fill: impl FnOnce(&Path) -> Result<(), ModelError>,
) -> Result<PathBuf, ModelError> {
    let folder = path(kind, key);
    let writing = |cause| FileError::writing(&folder, cause);
    if !folder.is_dir() {
        let _turn = lock(kind, key)?;
        if !folder.is_dir() {
            let draft = tempfile::tempdir_in(path(kind, "")).map_err(writing)?;
            fill(draft.path())?;
            fs::rename(draft.path(), &folder).map_err(writing)?;
        }
    }
    Ok(std::path::absolute(&folder).map_err(writing)?)
}

/// Makes other threads and processes that want the same key wait until the result is dropped.
pub(super) fn lock(kind: &str, key: &str) -> Result<fs::File, FileError> {
    let file = path(kind, &format!("{key}.lock"));
    let take = || {
        fs::create_dir_all(path(kind, ""))?;
        let lock = fs::File::create(&file)?;
        lock.lock()?;
        Ok(lock)
    };
    take().map_err(|cause| FileError::writing(&file, cause))
}

//! The tensors of each distinct media file, as safetensors in a folder beside the rows.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use super::error::Failure;
use crate::files::FileError;
use crate::render::Row;

/// Files are named for their content, so those of an older output are never harmed.
pub(super) struct FeatureFolder {
    path: PathBuf,
    /// Holds the files until the run has succeeded. It is made for the first of them.
    staging: Mutex<Option<TempDir>>,
}

impl FeatureFolder {
    pub fn beside(rows: &Path) -> Self {
        Self { path: rows.with_extension("features"), staging: Mutex::default() }
    }

    #[cfg(not(feature = "media"))]
    pub fn store(&self, _: &Row) -> Result<Vec<String>, Failure> {
        Ok(Vec::new())
    }

    /// Moves the files into place, and counts them.
    pub fn commit(self) -> Result<u64, FileError> {
        let Some(staging) = self.staging.into_inner().unwrap_or_else(PoisonError::into_inner) else {
            return Ok(0);
        };
        let move_all = || {
            fs::create_dir_all(&self.path)?;
            fs::read_dir(&staging)?.try_fold(0, |count, file| {
                let file = file?;
                fs::rename(file.path(), self.path.join(file.file_name())).map(|()| count + 1)
            })
        };
        move_all().map_err(|cause| FileError::writing(&self.path, cause))
    }
}

#[cfg(feature = "media")]
mod storing {
    use std::fs::File;
    use std::io;

    use super::*;
    use crate::media::MediaItem;
    use crate::render;

    impl FeatureFolder {
        /// The files of the row's media, by their paths from the rows' folder.
        pub fn store(&self, row: &Row) -> Result<Vec<String>, Failure> {
            row.media().iter().map(|item| self.store_item(item)).collect()
        }

        /// Computes the item's tensors unless it has been met.
        fn store_item(&self, item: &MediaItem) -> Result<String, Failure> {
            let cannot_write = |cause| FileError::writing(&self.path, cause);
            let name = format!("{}.safetensors", item.key().map_err(render::Error::from)?);
            let staged = self.staging().map_err(cannot_write)?.join(&name);
            if !staged.exists() {
                let features = item.features().map_err(render::Error::from)?;
                match File::create_new(&staged) {
                    Ok(mut file) => features.write_safetensors(&mut file).map_err(cannot_write)?,
                    // Another thread has it in hand, and if that one cannot write it the run fails.
                    Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                    Err(cause) => return Err(cannot_write(cause).into()),
                }
            }
            Ok(format!("{}/{name}", self.path.file_name().unwrap_or_default().display()))
        }

        fn staging(&self) -> io::Result<PathBuf> {
            let mut staging = self.staging.lock().unwrap_or_else(PoisonError::into_inner);
            let folder = match &mut *staging {
                Some(folder) => folder,
                none => none.insert(TempDir::with_prefix_in(".features-", self.path.with_file_name(""))?),
            };
            Ok(folder.path().into())
        }
    }
}

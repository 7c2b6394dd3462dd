//! A file that replaces its namesake when it is committed, and otherwise leaves no trace.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::files::FileError;

pub(super) type Writer = BufWriter<AtomicWriteFile>;

pub(in crate::encode) struct PendingFile {
    path: PathBuf,
    writer: Writer,
}

impl PendingFile {
    pub(super) fn create(path: PathBuf) -> Result<Self, FileError> {
        let file = AtomicWriteFile::open(&path).map_err(|cause| FileError::writing(&path, cause))?;
        Ok(Self { path, writer: BufWriter::with_capacity(1 << 18, file) })
    }

    /// Runs some writing, and names the file in its error.
    pub(super) fn write<T>(
        &mut self,
        write: impl FnOnce(&mut Writer) -> io::Result<T>,
    ) -> Result<T, FileError> {
        write(&mut self.writer).map_err(|cause| FileError::writing(&self.path, cause))
    }

    pub(super) fn sync(&mut self) -> Result<(), FileError> {
        self.write(|writer| writer.flush().and_then(|()| writer.get_ref().sync_all()))
    }

    pub fn commit(self) -> Result<(), FileError> {
        let Self { path, writer } = self;
        (writer.into_inner().map_err(io::Error::from))
            .and_then(AtomicWriteFile::commit)
            .map_err(|cause| FileError::writing(&path, cause))
    }
}

/// The one true name of a file that need not exist yet. Its folder is made if need be.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.exists(), path.parent(), path.file_name()) {
        (false, Some(folder), Some(name)) => {
            fs::create_dir_all(folder)?;
            Ok(fs::canonicalize(folder)?.join(name))
        }
        _ => fs::canonicalize(path),
    }
}

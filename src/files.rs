//! Reading users' text files, and replacing our own without ever leaving half of one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl FileError {
    pub(crate) fn reading(path: &Path, cause: io::Error) -> Self {
        Self { action: "read", path: path.into(), cause }
    }

    pub(crate) fn writing(path: &Path, cause: io::Error) -> Self {
        Self { action: "write", path: path.into(), cause }
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.cause.kind() == io::ErrorKind::NotFound
    }
}

/// Honours and removes a byte-order mark. Other bytes pass untouched, so that invalid UTF-8
/// is reported by the reader instead of being replaced.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(crate) fn read_text(path: &Path) -> Result<String, FileError> {
    let read = || {
        let (file, mut text) = (File::open(path)?, String::new());
        text.try_reserve_exact(file.metadata()?.len().try_into().unwrap_or_default())?;
        decoded(file).read_to_string(&mut text).map(|_| text)
    };
    read().map_err(|cause| FileError::reading(path, cause))
}

/// Replaces the file in one step, making its folder if need be.
pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let write = || {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(contents)?;
        file.commit()
    };
    write().map_err(|cause| FileError::writing(path, cause))
}

/// Where downloads and Python environments are kept, apart from the Hub's own cache.
pub(crate) fn cache_folder() -> PathBuf {
    match std::env::var_os("CHATPARITY_CACHE") {
        Some(folder) if !folder.is_empty() => folder.into(),
        _ => dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("chatparity"),
    }
}

/// A short, stable fingerprint that tells whether some input has changed.
pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

/// Fails if a generated file in this repository is out of date; with `UPDATE_GENERATED=1`, writes it.
#[cfg(test)]
pub(crate) fn assert_generated(path: &str, contents: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        write_atomically(&path, contents.as_bytes()).unwrap();
    }
    let is_current = read_text(&path).unwrap().lines().eq(contents.lines());
    assert!(is_current, "{} is out of date; run the tests with UPDATE_GENERATED=1", path.display());
}

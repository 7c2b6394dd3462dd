//! Where a block's bytes are: a local file, or the message itself. Nothing is ever fetched.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::error::{MediaError, Result};

/// The bytes of one image, video or recording.
#[derive(Clone, Debug)]
pub(super) enum Source {
    File(FileVersion),
    Inline(Arc<[u8]>),
}

/// A file as it was when we found it, so that an edited file is measured again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileVersion {
    pub path: PathBuf,
    length: u64,
    modified: Option<SystemTime>,
}

/// Tells sources apart without holding their bytes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    File(FileVersion),
    Inline(u128),
}

pub(super) trait Reader: BufRead + Seek + Send + Sync {}

impl<T: BufRead + Seek + Send + Sync> Reader for T {}

/// Transformers reads a string that is no file as base64. Shorter ones are surely paths.
const SHORTEST_BARE_BASE64: usize = 64;

impl Source {
    /// A relative path is tried in `root`, then in the current folder.
    pub fn locate(address: &str, root: Option<&Path>) -> Result<Self> {
        if let Some(url) =
            address.get(..5).filter(|start| start.eq_ignore_ascii_case("data:")).and(address.get(5..))
        {
            return Self::from_data_url(url);
        }
        if is_url(address) {
            return Err(MediaError::input("URLs are never fetched; download the file and give its path"));
        }
        let mut cause = io::Error::from(io::ErrorKind::NotFound);
        for path in root.map(|root| root.join(address)).into_iter().chain([address.into()]) {
            match fs::metadata(&path) {
                Ok(found) => return Self::from_file(path, &found),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    cause = error;
                    break;
                }
            }
        }
        if let Some(bytes) = from_base64(address).ok().filter(|bytes| is_bare_media(address, bytes)) {
            return Ok(Self::Inline(bytes.into()));
        }
        Err(MediaError::Input(match root.filter(|root| !root.as_os_str().is_empty()) {
            _ if cause.kind() != io::ErrorKind::NotFound => format!("cannot read the file: {cause}"),
            Some(root) if Path::new(address).is_relative() => {
                format!("no such file in {} or in the current folder", root.display())
            }
            _ => "no such file".into(),
        }))
    }

    fn from_file(path: PathBuf, found: &fs::Metadata) -> Result<Self> {
        // Reading a pipe or a device might never end.
        if !found.is_file() {
            return Err(MediaError::input("it is not a regular file"));
        }
        if found.len() == 0 {
            return Err(MediaError::input("the file is empty"));
        }
        Ok(Self::File(FileVersion { path, length: found.len(), modified: found.modified().ok() }))
    }

    fn from_data_url(url: &str) -> Result<Self> {
        let (_, encoded) = (url.split_once(','))
            .filter(|(header, _)| header.to_ascii_lowercase().ends_with(";base64"))
            .ok_or_else(|| MediaError::input("a `data:` URL must have the form data:TYPE;base64,BYTES"))?;
        let bytes =
            from_base64(encoded).map_err(|cause| MediaError::Input(format!("bad base64: {cause}")))?;
        Ok(Self::Inline(bytes.into()))
    }

    pub fn open(&self) -> Result<Box<dyn Reader>> {
        Ok(match self {
            Self::File(file) => Box::new(BufReader::new(File::open(&file.path).map_err(unreadable)?)),
            Self::Inline(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    pub fn identity(&self) -> Identity {
        match self {
            Self::File(file) => Identity::File(file.clone()),
            Self::Inline(bytes) => Identity::Inline(xxh3_128(bytes)),
        }
    }

    pub fn length(&self) -> u64 {
        match self {
            Self::File(file) => file.length,
            Self::Inline(bytes) => bytes.len() as u64,
        }
    }

    /// A hash of all the bytes.
    pub fn hash(&self, seed: u64) -> Result<u128> {
        let (mut reader, mut hasher) = (self.open()?, Xxh3::with_seed(seed));
        loop {
            let chunk = reader.fill_buf().map_err(unreadable)?;
            if chunk.is_empty() {
                return Ok(hasher.digest128());
            }
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
    }
}

pub(super) fn unreadable(cause: io::Error) -> MediaError {
    MediaError::Input(format!("cannot read the file: {cause}"))
}

fn is_url(address: &str) -> bool {
    address
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// A long path with no extension can be valid base64 too, but it never decodes to a signature.
fn is_bare_media(address: &str, bytes: &[u8]) -> bool {
    const SOUND_SIGNATURES: [&[u8]; 4] = [b"RIFF", b"fLaC", b"OggS", b"ID3"];
    address.len() >= SHORTEST_BARE_BASE64
        && (image::guess_format(bytes).is_ok()
            || SOUND_SIGNATURES.iter().any(|start| bytes.starts_with(start)))
}

fn from_base64(encoded: &str) -> Result<Vec<u8>, base64::DecodeError> {
    let symbols: String = encoded.split_ascii_whitespace().collect();
    STANDARD_NO_PAD.decode(symbols.trim_end_matches('='))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_bytes_hash_alike_from_a_file_and_from_a_url() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.bin"), "hello").unwrap();
        let hash = |address| Source::locate(address, Some(folder.path())).unwrap().hash(1).unwrap();
        assert_eq!(hash("a.bin"), hash("data:image/png;base64,aGVs\r\nbG8="));
        assert_ne!(hash("a.bin"), hash("data:image/png;base64,aGVsbA"));
    }

    #[test]
    fn says_why_an_address_gives_no_bytes() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("empty.png"), "").unwrap();
        for (address, complaint) in [
            ("https://example.invalid/a.png", "never fetched"),
            ("absent.png", "or in the current folder"),
            (&"long/name".repeat(8), "no such file"),
            (".", "not a regular file"),
            ("empty.png", "is empty"),
            ("data:image/png,abc", "must have the form"),
            ("data:image/png;base64,a!c", "bad base64"),
        ] {
            let error = Source::locate(address, Some(folder.path())).unwrap_err().to_string();
            assert!(error.contains(complaint), "{address}: {error}");
        }
    }
}

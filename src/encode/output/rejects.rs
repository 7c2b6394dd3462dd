//! The rejected rows, one JSON object a line, each with its cause.

use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use super::PendingFile;
use crate::encode::Rejection;
use crate::files::FileError;

pub(in crate::encode) struct RejectsFile(PendingFile);

impl RejectsFile {
    pub fn create(path: PathBuf) -> Result<Self, FileError> {
        PendingFile::create(path).map(Self)
    }

    pub fn append(&mut self, rejection: &Rejection, original: Value) -> Result<(), FileError> {
        let mut line = rejection.to_json();
        line["data"] = original;
        self.0.write(|file| writeln!(file, "{line}"))
    }

    pub fn commit(self) -> Result<(), FileError> {
        self.0.commit()
    }
}

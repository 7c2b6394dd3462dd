//! One image, video or recording, measured but not yet decoded.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::block::{Block, MediaKind};
use super::error::Result;
use super::family::Plan;
use super::features::Features;
use super::source::Source;

/// A media block of a conversation. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct MediaItem {
    place: Place,
    pub(super) file: Arc<PlannedFile>,
}

/// What is known of a file, whichever conversations use it.
#[derive(Debug)]
pub(super) struct PlannedFile {
    source: Source,
    pub plan: Plan,
    settings_hash: u64,
    key: OnceLock<Result<String>>,
}

impl PlannedFile {
    pub fn new(source: Source, plan: Plan, settings_hash: u64) -> Self {
        Self { source, plan, settings_hash, key: OnceLock::new() }
    }
}

impl MediaItem {
    pub(super) fn new(block: &Block, file: Arc<PlannedFile>) -> Self {
        Self { place: Place::of(block), file }
    }

    /// What the block holds.
    pub fn kind(&self) -> MediaKind {
        self.place.kind
    }

    /// The index of the message that holds the block.
    pub fn message(&self) -> usize {
        self.place.message
    }

    /// Whether the processor drops the end, as it does with sound past 30 seconds.
    pub fn is_cut_short(&self) -> bool {
        self.file.plan.cut_short
    }

    /// A hash of the file's bytes and the processor's settings. Items with one key have the same features.
    pub fn key(&self) -> Result<&str> {
        let PlannedFile { source, settings_hash, key, .. } = &*self.file;
        let key = key.get_or_init(|| Ok(format!("{:032x}", source.hash(*settings_hash)?)));
        key.as_deref().map_err(|error| error.clone().at(&self.place))
    }

    /// Decodes the file into the tensors of a conversation that holds only this item.
    pub fn features(&self) -> Result<Features> {
        self.file.plan.features(&self.file.source).map_err(|error| error.at(&self.place))
    }
}

/// Names a block in errors.
#[derive(Clone, Debug)]
pub(super) struct Place {
    kind: MediaKind,
    message: usize,
    address: String,
}

impl Place {
    pub fn of(block: &Block) -> Self {
        const LONGEST_PATH: usize = 255;
        const SHOWN_OF_INLINE: usize = 40;
        let address = match block.address.len() > LONGEST_PATH {
            true => block.address.chars().take(SHOWN_OF_INLINE).chain("...".chars()).collect(),
            false => block.address.into(),
        };
        Self { kind: block.kind, message: block.message, address }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "messages[{}]: {} {}", self.message, self.kind, self.address)
    }
}

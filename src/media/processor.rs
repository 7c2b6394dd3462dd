//! Gives each media block of a request to the model's family.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::MediaKind;
use super::block::{self, Block};
use super::error::{MediaError, Result};
use super::expansion::Media;
use super::family::{self, Family};
use super::item::{MediaItem, Place, PlannedFile};
use super::memo::Memo;
use super::sampling::Sampling;
use super::settings::Config;
use super::source::{FileVersion, Source};

use crate::model::Model;

/// Files whose plans are kept, since a conversation is rendered again for each of its turns.
const REMEMBERED_FILES: usize = 1024;

/// Template kwargs that Transformers hands on to the processor, where they change its result.
const PROCESSOR_KWARGS: &str = "add_special_tokens audio_kwargs cap_pixels_per_frame do_image_splitting \
    do_normalize do_pad do_pan_and_scan do_rescale do_resize image_mean image_seq_len image_std images_kwargs \
    load_audio_from_video max_frames max_image_size max_length max_pixels merge_size min_frames min_pixels \
    padding patch_size processor_kwargs resample rescale_factor sampling_rate size temporal_patch_size \
    text_kwargs truncation videos_kwargs";

/// The media processor of one model, which it reads on first use.
#[derive(Debug, Default)]
pub(crate) struct Processor {
    loaded: OnceLock<Result<Loaded>>,
    recent: Memo<(FileVersion, u64), Arc<PlannedFile>, REMEMBERED_FILES>,
}

#[derive(Debug)]
struct Loaded {
    class: &'static str,
    family: Arc<dyn Family>,
    settings_hash: u64,
}

impl Processor {
    /// Finds the media of these messages, and reads enough of each file to count its tokens.
    ///
    /// Without media it succeeds, whatever the model's processor is.
    pub fn attach(
        &self,
        model: &Model,
        messages: &[Value],
        kwargs: &Map<String, Value>,
        root: Option<&Path>,
    ) -> Result<Media> {
        let blocks = block::blocks(messages)?;
        let loaded = self.loaded.get_or_init(|| Loaded::read(model)).as_ref();
        if blocks.is_empty() {
            return Ok(Media::new(loaded.ok().map(|loaded| loaded.family.clone()), Vec::new()));
        }
        let loaded = loaded.map_err(Clone::clone)?;

        if let Some(name) = PROCESSOR_KWARGS.split(' ').find(|name| kwargs.contains_key(*name)) {
            return Err(MediaError::Unsupported(format!(
                "`{name}` is not supported as a kwarg with media; set it in the model's processor config"
            )));
        }
        let sampling = Sampling::requested(kwargs)?;
        let items = blocks.iter().map(|block| match self.plan(loaded, block, root, sampling) {
            Ok(file) => Ok(MediaItem::new(block, file)),
            Err(error) => Err(error.at(Place::of(block))),
        });
        Ok(Media::new(Some(loaded.family.clone()), items.collect::<Result<_>>()?))
    }

    fn plan(
        &self,
        loaded: &Loaded,
        block: &Block,
        root: Option<&Path>,
        sampling: Sampling,
    ) -> Result<Arc<PlannedFile>> {
        let Block { kind, address, .. } = *block;
        if loaded.family.tokens(kind).is_none() {
            return Err(MediaError::Dropped(format!("{kind} is not supported for {}", loaded.class)));
        }
        let source = Source::locate(address, root)?;
        let sampled = (kind == MediaKind::Video).then_some(sampling);
        let settings_hash = xxh3_64(format!("{} {kind} {sampled:?}", loaded.settings_hash).as_bytes());
        let plan = || {
            let plan = loaded.family.plan(kind, &source, sampling)?;
            Ok(Arc::new(PlannedFile::new(source.clone(), plan, settings_hash)))
        };
        match &source {
            Source::File(version) => self.recent.get_or((version.clone(), settings_hash), plan),
            // Its plan would keep all its bytes in memory.
            Source::Inline(_) => plan(),
        }
    }
}

impl Loaded {
    fn read(model: &Model) -> Result<Self> {
        let config = Config::of(model)?;
        let (class, family) = family::choose(model, &config)?;
        let settings = format!("{} {class} {}", env!("CARGO_PKG_VERSION"), config.fingerprint());
        Ok(Self { class, family, settings_hash: xxh3_64(settings.as_bytes()) })
    }
}

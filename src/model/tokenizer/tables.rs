//! A vocabulary's tables, which are large and slow to build. Tokenizers that would build the same ones,
//! as the models of one family do, share them.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::file::TokenizerFile;
use super::spelling::Spellings;
use super::splitting::{ModelOptions, Outline};

pub(super) struct Tables {
    pub spellings: Spellings,
    /// Only the pre-tokenizer and the model. The steps before them are ours, since `tokenizers`
    /// reports no offsets and cannot be told that a piece is not the start of the text.
    pub core: tokenizers::Tokenizer,
    options: ModelOptions,
    digest: u128,
}

impl Tables {
    pub fn of(file: &TokenizerFile, outline: Outline) -> tokenizers::Result<Arc<Self>> {
        let digest = digest(file);
        let fits = |it: &Arc<Self>| it.digest == digest && outline.describes(&it.core, &it.options);
        if let Some(loaded) = in_use().iter().filter_map(Weak::upgrade).find(fits) {
            return Ok(loaded);
        }
        let spellings = Spellings::new(file.model.spellings()?, &outline.model);
        let core = outline.build(file, &spellings)?;
        let tables = Arc::new(Self { spellings, core, options: outline.model, digest });
        let mut in_use = in_use();
        in_use.retain(|other| other.strong_count() > 0);
        in_use.push(Arc::downgrade(&tables));
        Ok(tables)
    }
}

fn in_use() -> MutexGuard<'static, Vec<Weak<Tables>>> {
    static IN_USE: Mutex<Vec<Weak<Tables>>> = Mutex::new(Vec::new());
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Of the whole model section. The seed is random, so that no file can be made to pass for another.
fn digest(file: &TokenizerFile) -> u128 {
    static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
    let hash = |bytes: &[u8]| xxh3_128_with_seed(bytes, *SEED);
    let options = serde_json::to_string(&file.model.options).unwrap_or_default();
    let parts = [file.model.vocab.get(), file.model.merges.map_or("", RawValue::get), &options];
    hash(parts.map(|part| hash(part.as_bytes()).to_le_bytes()).as_flattened())
}

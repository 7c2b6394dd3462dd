//! Remembers a bounded number of results that are costly to get.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use super::error::Result;

/// Forgets everything when it is full. Errors are not remembered.
#[derive(Debug)]
pub(super) struct Memo<K, V, const CAPACITY: usize>(Mutex<HashMap<K, Arc<Mutex<Option<V>>>>>);

impl<K, V, const CAPACITY: usize> Default for Memo<K, V, CAPACITY> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone, const CAPACITY: usize> Memo<K, V, CAPACITY> {
    /// Threads that ask for one key wait for the first of them, and no others do.
    pub fn get_or(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if slots.len() >= CAPACITY && !slots.contains_key(&key) {
            slots.clear();
        }
        let slot = slots.entry(key).or_default().clone();
        drop(slots);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(compute()?).clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::MediaError;

    #[test]
    fn keeps_results_until_it_is_full_but_no_errors() {
        let memo = Memo::<char, u8, 2>::default();
        assert!(memo.get_or('a', || Err(MediaError::input("busy"))).is_err());
        let asked = [('a', 1), ('b', 2), ('a', 3), ('c', 4), ('a', 5)];
        assert_eq!(asked.map(|(key, value)| memo.get_or(key, || Ok(value)).unwrap()), [1, 2, 1, 4, 5]);
    }
}

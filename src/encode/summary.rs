//! The counts of a run.

use std::collections::BTreeMap;

use super::Rejection;
use crate::render::Row;

/// Data whose keys differ in every row must not fill the memory with their names.
const MOST_KEYS: usize = 50;

/// The rows of up to this many tokens share the histogram's first bar.
const SHORTEST_BAR: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// Rows of the data that were encoded or rejected.
    pub samples: u64,
    /// Rows of output.
    pub rows: u64,
    pub tokens: u64,
    pub supervised_tokens: u64,
    pub longest: usize,
    /// How many rows have up to a power of two of tokens, and more than the power before.
    pub lengths: BTreeMap<usize, u64>,
    pub escapes: u64,
    pub feature_files: u64,
    /// The rows of the data that were rejected, by cause.
    pub rejects: BTreeMap<&'static str, u64>,
    /// The keys that no shape uses, and how many rows had each.
    pub ignored_keys: BTreeMap<String, u64>,
    /// The rejection that kept the output from being written.
    pub stopped_by: Option<Rejection>,
}

impl Summary {
    pub fn rejected(&self) -> u64 {
        self.rejects.values().sum()
    }

    pub fn supervised_share(&self) -> f64 {
        self.supervised_tokens as f64 / self.tokens.max(1) as f64
    }

    pub(super) fn count_row(&mut self, row: &Row) {
        let length = row.input_ids.len();
        self.rows += 1;
        self.tokens += length as u64;
        self.supervised_tokens += row.supervised_tokens() as u64;
        self.longest = self.longest.max(length);
        *self.lengths.entry(length.next_power_of_two().max(SHORTEST_BAR)).or_default() += 1;
        self.escapes += row.escapes as u64;
    }

    pub(super) fn count_ignored(&mut self, key: String, rows: u64) {
        if self.ignored_keys.len() < MOST_KEYS || self.ignored_keys.contains_key(&key) {
            *self.ignored_keys.entry(key).or_default() += rows;
        }
    }

    /// Adds the counts of the rows that follow.
    pub(super) fn add(&mut self, later: Self) {
        self.samples += later.samples;
        self.rows += later.rows;
        self.tokens += later.tokens;
        self.supervised_tokens += later.supervised_tokens;
        self.longest = self.longest.max(later.longest);
        self.escapes += later.escapes;
        for (bar, rows) in later.lengths {
            *self.lengths.entry(bar).or_default() += rows;
        }
        for (cause, rows) in later.rejects {
            *self.rejects.entry(cause).or_default() += rows;
        }
        for (key, rows) in later.ignored_keys {
            self.count_ignored(key, rows);
        }
    }
}

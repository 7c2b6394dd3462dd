//! The limits on one render: steps, memory and nesting.
//!
//! Counting steps, not seconds, gives the same verdict on every machine. The counters belong to the
//! thread because generators and destructors spend and refund them, and those see no render state.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::sync::Arc;

use minijinja::Value;

use super::error::{Result, TemplateError, TemplateErrorKind, past_limit};

/// How deep values and macro calls may nest. Python's own stack ends at about 195 macro calls.
pub(super) const MAX_NESTING: usize = 180;

/// Strings this long are counted for as long as they live. Shorter ones count towards their container.
pub(super) const LONG_STRING: usize = 1024;

const OUT_OF_STEPS: &str = "the template runs for too long";
const OUT_OF_MEMORY: &str = "the template needs too much memory";

impl TemplateError {
    /// Whether the render used up its allowance, which takes a while each time.
    pub(crate) fn is_runaway(&self) -> bool {
        self.kind == TemplateErrorKind::Limit
            && [OUT_OF_STEPS, OUT_OF_MEMORY].contains(&self.message.as_str())
    }
}

/// What a render may use. A step is about one instruction of the virtual machine.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub steps: u64,
    pub bytes: usize,
}

impl Allowance {
    /// For evaluating the constant expressions of one template.
    pub const FOLDING: Self = Self { steps: 2_000_000, bytes: 16 << 20 };

    /// Real templates scan all messages for each message, and copy the text so far for each message.
    pub fn for_input(bytes: usize, messages: usize) -> Self {
        let per_message = (200 * messages as u64).saturating_add(bytes as u64 / 32);
        Self {
            steps: per_message.saturating_mul(messages as u64).saturating_add(20_000_000 + 64 * bytes as u64),
            bytes: bytes.saturating_mul(48).saturating_add(64 << 20),
        }
    }

    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        STEPS_LEFT.set(self.steps);
        BYTES_LEFT.set(self.bytes);
        NESTING.set(0);
        let result = work();
        LONG_STRINGS.take();
        result
    }
}

thread_local! {
    static STEPS_LEFT: Cell<u64> = const { Cell::new(0) };
    static BYTES_LEFT: Cell<usize> = const { Cell::new(0) };
    static NESTING: Cell<usize> = const { Cell::new(0) };
    static LONG_STRINGS: RefCell<LongStrings> = RefCell::default();
}

#[inline]
pub(super) fn spend(steps: usize) -> Result<()> {
    let left = STEPS_LEFT.get().checked_sub(steps as u64);
    STEPS_LEFT.set(left.unwrap_or(0));
    left.map(drop).ok_or_else(|| past_limit(OUT_OF_STEPS))
}

/// Pays for copying or comparing bytes in bulk.
#[inline]
pub(super) fn copy(bytes: usize) -> Result<()> {
    spend(bytes / 64)
}

/// Pays for reading text a character at a time.
#[inline]
pub(super) fn scan(text: &str) -> Result<()> {
    spend(text.len() / 4)
}

/// Checks that an allocation fits, before it is made.
#[inline]
pub(super) fn afford(bytes: usize) -> Result<()> {
    if bytes > BYTES_LEFT.get() {
        spend(LONG_STRINGS.with_borrow_mut(LongStrings::sweep))?;
        if bytes > BYTES_LEFT.get() {
            return Err(past_limit(OUT_OF_MEMORY));
        }
    }
    Ok(())
}

/// Takes memory, until [`release`] gives it back or the render ends.
#[inline]
pub(super) fn hold(bytes: usize) -> Result<()> {
    afford(bytes)?;
    copy(bytes)?;
    BYTES_LEFT.set(BYTES_LEFT.get() - bytes);
    Ok(())
}

#[inline]
pub(super) fn release(bytes: usize) {
    BYTES_LEFT.set(BYTES_LEFT.get().saturating_add(bytes));
}

/// Counts a new string.
#[inline]
pub(super) fn hold_string(string: Value, length: usize) -> Result<Value> {
    if length < LONG_STRING {
        spend(1 + length / 64)?;
    } else {
        hold(length)?;
        LONG_STRINGS.with_borrow_mut(|strings| strings.watch(&string));
    }
    Ok(string)
}

/// Runs one level of a recursion, on a new stack if this thread's is running out.
#[inline]
pub(super) fn nested<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    if NESTING.get() >= MAX_NESTING {
        return Err(too_deep());
    }
    NESTING.set(NESTING.get() + 1);
    let result = if stacker::remaining_stack().is_some_and(|bytes| bytes > 256 << 10) {
        work()
    } else {
        spend(2_000).and_then(|()| stacker::grow(4 << 20, work))
    };
    NESTING.set(NESTING.get() - 1);
    result
}

pub(super) fn too_deep() -> minijinja::Error {
    past_limit(format_args!("values or macro calls nest more than {MAX_NESTING} deep"))
}

/// MiniJinja's strings have no destructor of ours, so we share them and look for those we alone hold.
#[derive(Default)]
struct LongStrings {
    strings: Vec<Arc<str>>,
    unswept_bytes: usize,
}

impl LongStrings {
    fn watch(&mut self, string: &Value) {
        if self.unswept_bytes > (1 << 20) + 64 * self.strings.len() {
            self.sweep();
        }
        self.unswept_bytes += string.as_str().map_or(0, str::len);
        self.strings.extend(string.to_str());
    }

    /// Returns how many strings it looked at.
    fn sweep(&mut self) -> usize {
        let count = self.strings.len();
        self.strings.extract_if(.., |text| Arc::strong_count(text) == 1).for_each(|text| release(text.len()));
        self.unswept_bytes = 0;
        count
    }
}

/// A string that pays before it grows.
#[derive(Debug, Default)]
pub(super) struct Buffer {
    text: String,
    held: usize,
}

impl Buffer {
    pub fn expecting(bytes: usize) -> Self {
        let mut buffer = Self::default();
        // With no memory left, the first write fails.
        let _ = buffer.reserve(bytes);
        buffer
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Result<()> {
        self.reserve(text.len())?;
        self.text.push_str(text);
        Ok(())
    }

    pub fn push_char(&mut self, character: char) -> Result<()> {
        self.push(character.encode_utf8(&mut [0; 4]))
    }

    pub fn repeat(&mut self, text: &str, count: usize) -> Result<()> {
        self.reserve(text.len().saturating_mul(count))?;
        self.text.push_str(&text.repeat(count));
        Ok(())
    }

    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.held - self.text.len() { self.grow(bytes) } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self, bytes: usize) -> Result<()> {
        let capacity = self.text.len().saturating_add(bytes).max(2 * self.held).max(256);
        hold(capacity - self.held)?;
        self.held = capacity;
        self.text.reserve_exact(capacity - self.text.len());
        Ok(())
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
    }

    pub fn into_string(mut self) -> String {
        std::mem::take(&mut self.text)
    }
}

impl Deref for Buffer {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        release(self.held);
    }
}

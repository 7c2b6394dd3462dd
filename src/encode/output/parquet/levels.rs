//! Parquet's way to write runs of small numbers, and the levels that give a column its shape.

/// Definition levels: how much of the way down to a value is there.
const NULL: usize = 0;
const SINGLE_OR_EMPTY_LIST: usize = 1;
const LIST_ITEM: usize = 3;

/// The levels of one page. Each item, each empty list and each null is an entry.
#[derive(Default)]
pub(super) struct Levels {
    pub entries: usize,
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
}

impl Levels {
    /// Adds a cell with this many items, or a null.
    pub fn push(&mut self, length: Option<usize>, is_list: bool) {
        let (definition, entries) = match length {
            None => (NULL, 1),
            Some(length @ 1..) if is_list => (LIST_ITEM, length),
            Some(_) => (SINGLE_OR_EMPTY_LIST, 1),
        };
        self.entries += entries;
        write_run(definition, entries, 2, &mut self.definitions);
        if is_list {
            // Repetition 0 starts a row, and 1 goes on with it.
            write_run(0, 1, 1, &mut self.repetitions);
            write_run(1, entries - 1, 1, &mut self.repetitions);
        }
    }

    pub fn write(&self, page: &mut Vec<u8>) {
        for levels in [&self.repetitions, &self.definitions].into_iter().filter(|levels| !levels.is_empty()) {
            write_sized(levels, page);
        }
    }
}

/// Twice the count, seven bits at a time, and then the value in as many bytes as its width needs.
pub(super) fn write_run(value: usize, count: usize, bit_width: u32, out: &mut Vec<u8>) {
    if count == 0 {
        return;
    }
    let mut header = 2 * count;
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    out.push(header as u8);
    out.extend(&value.to_le_bytes()[..bit_width.div_ceil(8) as usize]);
}

pub(super) fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend((bytes.len() as u32).to_le_bytes());
    out.extend(bytes);
}

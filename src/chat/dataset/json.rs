//! Cuts JSON text into rows without parsing them, so that a bad row does not spoil the next.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use serde_json::Value;

use super::{Body, MAX_ROW_BYTES, Rows, Unparsed, invalid};
use crate::chat::{SampleError, SampleFault};
use crate::files;

pub(super) fn rows(source: impl Read + 'static) -> io::Result<Rows> {
    let mut start = Text::new(files::decoded(source), 1);
    let first = start.skip_space()?;
    let mut opening = Vec::new();
    if first == Some(b'{') {
        start.reader.by_ref().take(MAX_ROW_BYTES as u64).read_until(b'\n', &mut opening)?;
    }
    // A row of JSON Lines that was cut short is open too, but the next row starts right under it.
    let spans_lines = Nesting::default().find_end(&opening).is_none()
        && (opening.trim_ascii() == b"{"
            || start.reader.fill_buf()?.first().is_some_and(|next| b" \t\"".contains(next)));
    let mut text = Text::new(Cursor::new(opening).chain(start.reader), start.line);
    let mut next: Box<dyn FnMut() -> io::Result<Option<Unparsed>>> = match first {
        Some(b'[') => {
            let mut is_first = true;
            Box::new(move || text.next_item(std::mem::take(&mut is_first)))
        }
        Some(b'{') if spans_lines => Box::new(move || text.next_value()),
        _ => Box::new(move || text.next_line()),
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}

pub(super) fn parse(text: &[u8], first_line: u64) -> Result<Value, SampleError> {
    let unreadable = |message| SampleFault::Unreadable.because(message);
    let text = str::from_utf8(text).map_err(|error| {
        unreadable(format!(
            "byte {} of the row is not UTF-8; save the file as UTF-8",
            error.valid_up_to() + 1
        ))
    })?;
    // Files that were joined end to end have a byte-order mark where each began.
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let whole = error.to_string();
        let (cause, _) = whole.rsplit_once(" at line ").unwrap_or((&whole, ""));
        unreadable(match cause {
            "recursion limit exceeded" => "it is nested more than 127 levels deep".into(),
            _ if error.line() <= 1 => format!("it is not JSON: {cause}, at its byte {}", error.column()),
            _ => format!("it is not JSON: {cause}, on line {}", first_line + error.line() as u64 - 1),
        })
    })
}

struct Text<R> {
    reader: BufReader<R>,
    line: u64,
}

impl<R: Read> Text<R> {
    fn new(source: R, line: u64) -> Self {
        Self { reader: BufReader::with_capacity(1 << 16, source), line }
    }

    /// Moves past white space, and gives the byte that follows.
    fn skip_space(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.reader.fill_buf()?.first().copied() {
                Some(byte) if byte.is_ascii_whitespace() => {
                    self.line += u64::from(byte == b'\n');
                    self.reader.consume(1);
                }
                next => return Ok(next),
            }
        }
    }

    fn next_line(&mut self) -> io::Result<Option<Unparsed>> {
        self.next_row(|chunk| memchr::memchr2(b'\n', b'\r', chunk))
    }

    /// The next value, over however many lines.
    fn next_value(&mut self) -> io::Result<Option<Unparsed>> {
        let mut nesting = Nesting::default();
        self.next_row(|chunk| nesting.find_end(chunk))
    }

    /// The next item of the array that is the whole file.
    fn next_item(&mut self, is_first: bool) -> io::Result<Option<Unparsed>> {
        let mut next = self.skip_space()?;
        if is_first || next == Some(b',') {
            self.reader.consume(1);
            next = self.skip_space()?;
        } else if next.is_some_and(|byte| byte != b']') {
            return Err(invalid(format!("line {}: a row must be followed by `,` or `]`", self.line)));
        }
        match next {
            None => Err(invalid(format!("it ends on line {} with its array still open", self.line))),
            Some(b']') => {
                self.reader.consume(1);
                match self.skip_space()? {
                    None => Ok(None),
                    Some(_) => Err(invalid(format!("line {}: text follows the array of rows", self.line))),
                }
            }
            Some(_) => self.next_value(),
        }
    }

    /// Reads up to where `find_end`, which sees the text a chunk at a time, says that the row ends.
    fn next_row(&mut self, mut find_end: impl FnMut(&[u8]) -> Option<usize>) -> io::Result<Option<Unparsed>> {
        if self.skip_space()?.is_none() {
            return Ok(None);
        }
        let (line, mut text) = (self.line, Vec::new());
        loop {
            let chunk = self.reader.fill_buf()?;
            let end = if chunk.is_empty() { Some(0) } else { find_end(chunk) };
            let length = end.unwrap_or(chunk.len());
            text.extend_from_slice(&chunk[..length]);
            self.reader.consume(length);
            if text.len() > MAX_ROW_BYTES {
                return Err(invalid(format!("the row on line {line} is over {} MiB", MAX_ROW_BYTES >> 20)));
            }
            if end.is_some() {
                break;
            }
        }
        if text.is_empty() {
            return Err(invalid(format!("line {line}: a row is missing before `,` or `]`")));
        }
        self.line += memchr::memchr_iter(b'\n', &text).count() as u64;
        let size = text.len();
        Ok(Some(Unparsed { size, stored_size: size as u64, line: Some(line), body: Body::Json(text) }))
    }
}

/// How far a scan is inside one value.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Nesting {
    fn find_end(&mut self, chunk: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < chunk.len() {
            if self.after_backslash {
                self.after_backslash = false;
            } else if self.in_string {
                at += memchr::memchr2(b'"', b'\\', &chunk[at..])?;
                self.after_backslash = chunk[at] == b'\\';
                self.in_string = self.after_backslash;
            } else {
                match (chunk[at], self.depth) {
                    (b',' | b']', 0) => return Some(at),
                    (b'}' | b']', 0 | 1) => return Some(at + 1),
                    (b'}' | b']', _) => self.depth -= 1,
                    (b'{' | b'[', _) => self.depth += 1,
                    (b'"', _) => self.in_string = true,
                    _ => {}
                }
            }
            at += 1;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn an_open_first_line_goes_on_only_if_the_next_is_no_row() {
        let rows = read("{\"a\": [\n  {}]}\n{\"a\": 2}").unwrap();
        assert_eq!(rows, [(1, json!({"a": [{}]})), (3, json!({"a": 2}))]);
        assert_eq!(read("{\"a\": [\n{\"a\": 2}").unwrap()[1], (2, json!({"a": 2})));
    }

    /// Each row's line, and its value or the message about it.
    fn read(text: impl Into<Vec<u8>>) -> io::Result<Vec<(u64, Value)>> {
        let parsed = |row: Unparsed| match (row.line.unwrap(), row.body) {
            (line, Body::Json(text)) => {
                (line, parse(&text, line).unwrap_or_else(|error| error.message.into()))
            }
            #[cfg(feature = "parquet")]
            (_, Body::Parquet(_)) => unreachable!(),
        };
        rows(Cursor::new(text.into()))?.map(|row| row.map(parsed)).collect()
    }

    #[test]
    fn a_bad_row_does_not_spoil_the_next() {
        assert_eq!(
            read("\u{feff}\r\n{\"a\":\r\n\r\n{\"a\":1}").unwrap(),
            [(2, json!("it is not JSON: EOF while parsing a value, at its byte 5")), (4, json!({"a": 1}))]
        );
        assert_eq!(
            read("[\n{\n\"a\": NaN},\n{}\n]\n").unwrap(),
            [(2, json!("it is not JSON: expected value, on line 3")), (4, json!({}))]
        );
        assert_eq!(
            read(b"{\"\xe9\":1}").unwrap()[0].1,
            "byte 3 of the row is not UTF-8; save the file as UTF-8"
        );
    }

    #[test]
    fn a_broken_array_is_an_error() {
        for (text, message) in [
            ("[{},\n{}", "it ends on line 2 with its array still open"),
            ("[{}\n{}]", "line 2: a row must be followed by `,` or `]`"),
            ("[{},,{}]", "line 1: a row is missing before `,` or `]`"),
            ("[{}]\n[{}]", "line 2: text follows the array of rows"),
        ] {
            assert_eq!(read(text).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn limits_are_named() {
        let deep = format!("{{\"a\":{}{}}}", "[".repeat(127), "]".repeat(127));
        assert_eq!(read(deep).unwrap()[0].1, "it is nested more than 127 levels deep");
        let endless = rows(Cursor::new("{").chain(io::repeat(b'a'))).unwrap().next().unwrap();
        assert_eq!(endless.err().unwrap().to_string(), "the row on line 1 is over 64 MiB");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn every_layout_gives_the_same_rows(
            texts in prop::collection::vec(r#"[\\"{}\[\],\né]{0,12}"#, 0..6),
            // This moves the rows across the end of the first buffer.
            padding in 65_400..65_540_usize,
        ) {
            let mut rows = vec![json!({"padding": "a".repeat(padding)})];
            rows.extend(texts.iter().map(|text| json!({text: [text, {"b": text}]})));
            for layout in [
                rows.iter().map(|row| format!("{row}\n")).collect(),
                rows.iter().map(|row| format!("{row:#}\n")).collect(),
                format!("{}", json!(rows)),
                format!("{:#}", json!(rows)),
            ] {
                let read: Vec<_> = read(layout).unwrap().into_iter().map(|(_, row)| row).collect();
                prop_assert_eq!(&read, &rows);
            }
        }
    }
}

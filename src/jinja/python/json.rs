//! Python's `json.dumps`, which Transformers puts in place of Jinja's `tojson`: no HTML escaping, keys
//! in their own order, and a space after each separator.

use std::borrow::Cow;
use std::sync::OnceLock;

use minijinja::Value;

use super::{Args, Dict, Object, Py, compare, iteration, numbers, print, py};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, unsupported};

pub(crate) fn write(out: &mut Buffer, value: &Value, args: Args) -> Result<()> {
    let kept = Object::of(value).and_then(Object::kept_json).filter(|_| args.values().next().is_none());
    if let Some(json) = kept.and_then(OnceLock::get) {
        return budget::copy(json.len()).and_then(|()| out.push(json));
    }
    let start = out.len();
    encode(out, value, args)?;
    kept.inspect(|kept| drop(kept.set(out[start..].into())));
    Ok(())
}

fn encode(out: &mut Buffer, value: &Value, args: Args) -> Result<()> {
    let ([], [ensure_ascii, indent, separators, sort_keys]) =
        args.bind([], ["ensure_ascii", "indent", "separators", "sort_keys"])?;
    let separators = separators.filter(|pair| !pair.is_none()).map(iteration::pair).transpose()?;
    // A lone string is encoded before the indent is looked at.
    let indent = match indent.filter(|indent| !indent.is_none() && value.as_str().is_none()) {
        Some(unit) if unit.is_safe() => return Err(unsupported("`tojson` with a safe string as its indent")),
        Some(unit) if let Some(unit) = unit.as_str() => Some((unit, 1)),
        Some(width) => Some((" ", numbers::count(width)?.unwrap_or(0))),
        None => None,
    };
    let (comma, colon) = match &separators {
        Some([comma, colon]) => (comma.as_str().filter(|_| !comma.is_safe()))
            .zip(colon.as_str().filter(|_| !colon.is_safe()))
            .ok_or_else(|| unsupported("`tojson` with separators that are not plain strings"))?,
        None => (if indent.is_some() { "," } else { ", " }, ": "),
    };
    let [ensure_ascii, sort_keys] = [ensure_ascii, sort_keys].map(|flag| flag.is_some_and(Value::is_true));
    Encoder { out, ensure_ascii, sort_keys, indent, comma, colon, depth: 0 }.value(value)
}

struct Encoder<'a> {
    out: &'a mut Buffer,
    ensure_ascii: bool,
    sort_keys: bool,
    /// The unit, and how many of it make one level.
    indent: Option<(&'a str, usize)>,
    comma: &'a str,
    colon: &'a str,
    depth: usize,
}

impl Encoder<'_> {
    fn value(&mut self, value: &Value) -> Result<()> {
        budget::spend(3)?;
        match py(value) {
            Py::Str(text) => self.string(text),
            Py::List(items) | Py::Tuple(items) => self.container("[", "]", items, Self::value),
            Py::Dict(dict) => self.dict(dict),
            scalar => self.scalar(scalar, "is not JSON serializable"),
        }
    }

    fn scalar(&mut self, value: Py, complaint: &str) -> Result<()> {
        match value {
            Py::None => self.out.push("null"),
            Py::Bool(flag) => self.out.push(if flag { "true" } else { "false" }),
            Py::Int(number) => self.out.push(itoa::Buffer::new().format(number)),
            Py::BigInt(digits) => self.out.push(digits),
            Py::Float(number) if number.is_nan() => self.out.push("NaN"),
            Py::Float(f64::INFINITY) => self.out.push("Infinity"),
            Py::Float(f64::NEG_INFINITY) => self.out.push("-Infinity"),
            Py::Float(number) => self.out.push(&print::float(number)?),
            other => Err(other.error(complaint)),
        }
    }

    fn dict(&mut self, dict: &Dict) -> Result<()> {
        let mut entries = Cow::from(dict.entries());
        if self.sort_keys {
            entries = compare::sort(entries.into_owned(), false, &|a, b| compare::order(&a.0, &b.0))?.into();
        }
        self.container("{", "}", &entries, |this, (key, value)| {
            if let Some(key) = key.as_str() {
                this.string(key)?;
            } else {
                this.out.push("\"")?;
                this.scalar(py(key), "cannot be a JSON key")?;
                this.out.push("\"")?;
            }
            this.out.push(this.colon)?;
            this.value(value)
        })
    }

    fn container<T>(
        &mut self,
        open: &str,
        close: &str,
        items: &[T],
        write_item: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(open)?;
        if !items.is_empty() {
            self.depth += 1;
            budget::nested(|| {
                items.iter().enumerate().try_for_each(|(position, item)| {
                    if position > 0 {
                        self.out.push(self.comma)?;
                    }
                    self.new_line()?;
                    write_item(self, item)
                })
            })?;
            self.depth -= 1;
            self.new_line()?;
        }
        self.out.push(close)
    }

    #[inline]
    fn new_line(&mut self) -> Result<()> {
        let Some((unit, width)) = self.indent else { return Ok(()) };
        self.out.push("\n")?;
        self.out.repeat(unit, width.saturating_mul(self.depth))
    }

    fn string(&mut self, mut text: &str) -> Result<()> {
        budget::spend(text.len() / 16)?;
        self.out.push("\"")?;
        loop {
            let (plain, rest) = text.split_at(self.plain_length(text.as_bytes()));
            self.out.push(plain)?;
            let mut rest = rest.chars();
            let Some(special) = rest.next() else { return self.out.push("\"") };
            self.escape(special)?;
            text = rest.as_str();
        }
    }

    /// How many bytes need no escape. Whole blocks are tested without a branch, which vectorises.
    #[inline]
    fn plain_length(&self, bytes: &[u8]) -> usize {
        let highest = if self.ensure_ascii { b'~' } else { u8::MAX };
        let is_plain = |byte: u8| (byte >= b' ') & (byte <= highest) & (byte != b'"') & (byte != b'\\');
        let blocks = bytes.as_chunks::<16>().0.iter();
        let skipped = 16
            * blocks.take_while(|block| block.iter().fold(true, |all, &byte| all & is_plain(byte))).count();
        skipped + bytes[skipped..].iter().take_while(|&&byte| is_plain(byte)).count()
    }

    fn escape(&mut self, character: char) -> Result<()> {
        budget::spend(2)?;
        self.out.push(match character {
            '"' => "\\\"",
            '\\' => "\\\\",
            '\n' => "\\n",
            '\r' => "\\r",
            '\t' => "\\t",
            '\u{8}' => "\\b",
            '\u{c}' => "\\f",
            _ => {
                budget::spend(6)?;
                let mut units = [0; 2];
                return character
                    .encode_utf16(&mut units)
                    .iter()
                    .try_for_each(|unit| self.out.push(&format!("\\u{unit:04x}")));
            }
        })
    }
}

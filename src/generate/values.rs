//! Texts, numbers and other JSON, leaning to those that implementations disagree on.

use serde_json::{Value, json};

use super::Generator;

const PROSE: [&str; 8] =
    ["Hello", "When is high tide?", "At noon.", "Be brief.", "ok", "Two words", "A berth costs 30.", "end"];

const AWKWARD: [&str; 44] = [
    // White space, by everyone's definition and then by only some.
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "\r\n",
    "\r",
    "\u{b}",
    "\u{1c}",
    "\u{1f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{3000}",
    "\u{200b}",
    "\u{feff}",
    // Characters that JSON, `repr` or HTML escape.
    "'",
    "\"",
    "it's \"so\"",
    "\\",
    "\\n",
    "<b>&</b>",
    "\0",
    "\u{1b}[0m",
    "\u{7f}",
    "\u{ad}",
    "\u{e000}",
    // Several bytes, several tokens, or another length in another case or normal form.
    "é",
    "e\u{301}",
    "满潮",
    "מתי",
    "😀",
    "👩🏽\u{200d}✈\u{fe0f}",
    "ß",
    "İ",
    "ǆ",
    "ﬁ",
    // Text that looks like something else.
    "  1234567",
    "1e-7",
    "{{ 7 }}",
    "{% if %}",
    "{0} %s",
    "{\"a\": 1}",
    "None",
];

const FLOATS: [f64; 12] = [0.0, -0.0, 1.0, 0.5, -2.75, 0.1 + 0.2, 1e-4, 1e-5, 1e-7, 1e15, 1e16, 1.5e300];

const INTEGERS: [i64; 9] = [0, 1, -1, 2, 42, 100, (1 << 53) + 1, i64::MIN, i64::MAX];

/// Some are also methods of a Python dict, or keywords of JSON Schema.
const KEYS: [&str; 12] = [
    "port",
    "nights",
    "Zone",
    "a",
    "boat_name",
    "items",
    "keys",
    "type",
    "name",
    "description",
    "港",
    "two words",
];

impl Generator {
    /// Mostly prose, at times with awkward characters or the template's own markers around it.
    pub(super) fn text(&mut self) -> String {
        if self.dice.percent(55) {
            return self.dice.one_of(PROSE).into();
        }
        (0..self.dice.between(0, 4)).map(|_| self.fragment()).collect()
    }

    pub(super) fn fragment(&mut self) -> String {
        match (self.dice.between(0, 9), self.dice.pick(&self.vocabulary.markers)) {
            (0..=2, _) => self.dice.one_of(PROSE).into(),
            (3..=5, Some(marker)) => marker.clone(),
            _ => self.dice.one_of(AWKWARD).into(),
        }
    }

    pub(super) fn key(&mut self) -> String {
        let choices = if self.dice.percent(70) { 5 } else { KEYS.len() };
        KEYS[self.dice.between(0, choices - 1)].into()
    }

    pub(super) fn scalar(&mut self) -> Value {
        match self.dice.between(0, 9) {
            0 => Value::Null,
            1 | 2 => self.dice.percent(50).into(),
            3 | 4 => self.dice.one_of(INTEGERS).into(),
            5 => self.dice.one_of(FLOATS).into(),
            6 if self.dice.percent(20) => json!(f64::from_bits(self.dice.bits())),
            _ => self.text().into(),
        }
    }

    /// Any JSON, nested at most `depth` deep.
    pub(super) fn value(&mut self, depth: usize) -> Value {
        match self.dice.between(0, 5) {
            0 if depth > 0 => self.list(0, 3, |this| this.value(depth - 1)).into(),
            1 if depth > 0 => self.object(|this| this.value(depth - 1)),
            _ => self.scalar(),
        }
    }

    pub(super) fn list(
        &mut self,
        least: usize,
        most: usize,
        mut item: impl FnMut(&mut Self) -> Value,
    ) -> Vec<Value> {
        (0..self.dice.between(least, most)).map(|_| item(self)).collect()
    }

    pub(super) fn object(&mut self, mut value: impl FnMut(&mut Self) -> Value) -> Value {
        (0..self.dice.between(0, 3)).map(|_| (self.key(), value(self))).collect()
    }

    /// Gives an object this field, with a chance in percent.
    pub(super) fn maybe<T: Into<Value>>(
        &mut self,
        chance: u32,
        object: &mut Value,
        key: &str,
        value: impl FnOnce(&mut Self) -> T,
    ) {
        if self.dice.percent(chance) {
            object[key] = value(self).into();
        }
    }
}

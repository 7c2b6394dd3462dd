//! The layout of one formatted field, which `%` and `str.format` share.

use super::{print, strings};
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, failure, past_limit};

/// Rust's formatter takes no more, and no float has a tenth as many digits.
const MAX_PRECISION: usize = 20_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub fill: Option<char>,
    /// One of `<`, `>`, `^` and `=`, which pads after the sign.
    pub align: Option<char>,
    /// One of `+`, `-` and a space.
    pub sign: Option<char>,
    /// `z`: what rounds to zero has no minus sign.
    pub drops_negative_zero: bool,
    pub alternate: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

impl Spec {
    pub fn write_text(&self, out: &mut Buffer, text: &str) -> Result<()> {
        strings::length(text)?;
        self.pad(out, "", self.precision.map_or(text, |most| strings::substring(text, 0, most)), '<')
    }

    /// The precision is the least number of digits.
    pub fn write_integer(&self, out: &mut Buffer, number: i128) -> Result<()> {
        let (magnitude, least) = (number.unsigned_abs(), self.checked_precision(0)?);
        let (prefix, digits, group) = match self.kind {
            Some('b') => ("0b", format!("{magnitude:0least$b}"), 4),
            Some('o') => ("0o", format!("{magnitude:0least$o}"), 4),
            Some('x') => ("0x", format!("{magnitude:0least$x}"), 4),
            Some('X') => ("0X", format!("{magnitude:0least$X}"), 4),
            _ => ("", format!("{magnitude:0least$}"), 3),
        };
        self.write_number(out, number < 0, if self.alternate { prefix } else { "" }, (&digits, ""), group)
    }

    pub fn write_float(&self, out: &mut Buffer, number: f64) -> Result<()> {
        let magnitude = number.abs() * if self.kind == Some('%') { 100.0 } else { 1.0 };
        let precision = self.checked_precision(6)?;
        budget::spend(400 + 4 * precision)?;
        let mut text = match self.kind {
            _ if !magnitude.is_finite() => print::float(magnitude)?,
            Some('e' | 'E') => scientific(magnitude, precision),
            Some('f' | 'F' | '%') => format!("{magnitude:.precision$}"),
            None if self.precision.is_none() => print::float(magnitude)?,
            _ => self.general(magnitude, precision.max(1)),
        };
        if self.alternate && magnitude.is_finite() && !text.contains('.') {
            text.insert(text.find('e').unwrap_or(text.len()), '.');
        }
        match self.kind {
            Some('%') => text.push('%'),
            Some('E' | 'F' | 'G') => text.make_ascii_uppercase(),
            _ => {}
        }
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let is_zero = || number.is_finite() && !text.contains(|digit| matches!(digit, '1'..='9'));
        let has_minus =
            number.is_sign_negative() && !number.is_nan() && !(self.drops_negative_zero && is_zero());
        self.write_number(out, has_minus, "", text.split_at(digits), 3)
    }

    fn checked_precision(&self, default: usize) -> Result<usize> {
        let precision = Some(self.precision.unwrap_or(default)).filter(|&digits| digits <= MAX_PRECISION);
        precision.ok_or_else(|| {
            past_limit(format_args!("a number is formatted to more than {MAX_PRECISION} digits"))
        })
    }

    /// `g`, or no kind at all, which keeps a digit after the point.
    fn general(&self, magnitude: f64, significant: usize) -> String {
        let scientific = scientific(magnitude, significant - 1);
        let exponent = print::split_exponent(&scientific).1;
        let is_fixed = (-4..significant as i32 - i32::from(self.kind.is_none())).contains(&exponent);
        let text = if is_fixed {
            format!("{magnitude:.*}", (significant as i32 - 1 - exponent) as usize)
        } else {
            scientific
        };
        let (mut mantissa, suffix) = text.split_at(text.find('e').unwrap_or(text.len()));
        if !self.alternate && mantissa.contains('.') {
            mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
        }
        let point = if is_fixed && self.kind.is_none() && !mantissa.contains('.') { ".0" } else { "" };
        format!("{mantissa}{point}{suffix}")
    }

    fn write_number(
        &self,
        out: &mut Buffer,
        is_negative: bool,
        prefix: &str,
        (digits, rest): (&str, &str),
        group: usize,
    ) -> Result<()> {
        budget::spend(24 + digits.len())?;
        let sign = if is_negative { Some('-') } else { self.sign.filter(|&sign| sign != '-') };
        let lead: String = sign.into_iter().chain(prefix.chars()).collect();
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad(out, &lead, &[digits, rest].concat(), '>');
        };
        // Zeros that pad a number are grouped with its digits.
        let is_zero_padded = (self.fill, self.align) == (Some('0'), Some('='));
        let width = if is_zero_padded { self.width.saturating_sub(lead.len() + rest.len()) } else { 0 };
        budget::spend(width)?;
        let mut reversed = Vec::new();
        for (position, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if position >= digits.len() && reversed.len() >= width {
                break;
            }
            reversed.extend((position > 0 && position % group == 0).then_some(separator));
            reversed.push(digit);
        }
        self.pad(out, &lead, &reversed.into_iter().rev().chain(rest.chars()).collect::<String>(), '>')
    }

    fn pad(&self, out: &mut Buffer, lead: &str, body: &str, default_align: char) -> Result<()> {
        let padding = self.width.saturating_sub(lead.len() + strings::length(body)?);
        let (before, inside) = match self.align.unwrap_or(default_align) {
            '<' => (0, 0),
            '^' => (padding / 2, 0),
            '=' => (0, padding),
            _ => (padding, 0),
        };
        let fill = self.fill.unwrap_or(' ').to_string();
        out.repeat(&fill, before)?;
        out.push(lead)?;
        out.repeat(&fill, inside)?;
        out.push(body)?;
        out.repeat(&fill, padding - before - inside)
    }
}

fn scientific(magnitude: f64, precision: usize) -> String {
    let text = format!("{magnitude:.precision$e}");
    let (mantissa, exponent) = print::split_exponent(&text);
    format!("{mantissa}e{exponent:+03}")
}

/// Reads a format from left to right.
pub(super) struct Reader<'t>(pub &'t str);

impl Reader<'_> {
    pub fn next(&mut self) -> Option<char> {
        let mut characters = self.0.chars();
        let next = characters.next();
        self.0 = characters.as_str();
        next
    }

    pub fn one_of(&mut self, choices: &str) -> Option<char> {
        if self.0.starts_with(|next| choices.contains(next)) { self.next() } else { None }
    }

    pub fn number(&mut self) -> Result<Option<usize>> {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        let number = (!digits.is_empty()).then(|| digits.parse()).transpose();
        number.map_err(|_| failure("too many digits in a format"))
    }
}

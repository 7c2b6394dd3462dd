//! `datetime.strftime` on Linux in the C locale, for a time with no zone.

use jiff::civil::DateTime;

use super::format_spec::Reader;
use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, unsupported};

/// The local time.
pub(crate) fn now() -> DateTime {
    jiff::ZonedDateTime::now().datetime()
}

pub(crate) fn strftime(format: &str, now: DateTime) -> Result<Buffer> {
    if format.contains('\0') {
        return Err(unsupported("a null character in a time format"));
    }
    budget::scan(format)?;
    let (mut reader, mut out) = (Reader(format), Buffer::default());
    while let Some((literal, rest)) = reader.0.split_once('%') {
        budget::spend(40)?;
        out.push(literal)?;
        reader.0 = rest;
        let (flag, letter) = (reader.one_of("-_0^#"), reader.next());
        let written = &rest[..rest.len() - reader.0.len()];
        out.push(&match (flag, letter) {
            (None, None | Some('%')) => "%".into(),
            (None, Some('f')) => format!("{:06}", now.subsec_nanosecond() / 1000),
            (_, Some('z' | 'Z')) => String::new(),
            (_, Some(letter)) if let Some((number, width, pad)) = number(letter, now) => {
                match flag.filter(|flag| !matches!(flag, '^' | '#')).unwrap_or(pad) {
                    '0' => format!("{number:0width$}"),
                    '_' => format!("{number:width$}"),
                    _ => number.to_string(),
                }
            }
            (Some('^'), Some(letter @ ('a' | 'A' | 'b' | 'B' | 'h' | 'p'))) => {
                name(letter, now).to_uppercase()
            }
            (None | Some('-' | '_' | '0'), Some(letter @ ('a' | 'A' | 'b' | 'B' | 'h' | 'p' | 'P'))) => {
                name(letter, now)
            }
            (None | Some('-' | '_' | '0'), Some(letter)) if let Some(format) = shorthand(letter) => {
                strftime(format, now)?.into_string()
            }
            // The C library copies what it does not know.
            (None, Some(other)) if !other.is_ascii_alphanumeric() && other != '+' => format!("%{other}"),
            _ => return Err(unsupported(format_args!("`%{written}` in a time format"))),
        })?;
    }
    out.push(reader.0)?;
    Ok(out)
}

/// A numeric field, with its width and its default padding flag.
fn number(letter: char, now: DateTime) -> Option<(i16, usize, char)> {
    let (weekday, hour) = (now.weekday(), i16::from(now.hour()));
    let week = |days_into_week: i8| (now.day_of_year() + 6 - i16::from(days_into_week)) / 7;
    Some(match letter {
        'Y' => (now.year(), 1, '0'),
        'C' => (now.year() / 100, 1, '0'),
        'y' => (now.year() % 100, 2, '0'),
        'G' => (now.iso_week_date().year(), 1, '0'),
        'g' => (now.iso_week_date().year() % 100, 2, '0'),
        'm' => (now.month().into(), 2, '0'),
        'd' => (now.day().into(), 2, '0'),
        'e' => (now.day().into(), 2, '_'),
        'j' => (now.day_of_year(), 3, '0'),
        'H' => (hour, 2, '0'),
        'k' => (hour, 2, '_'),
        'I' => ((hour + 11) % 12 + 1, 2, '0'),
        'l' => ((hour + 11) % 12 + 1, 2, '_'),
        'M' => (now.minute().into(), 2, '0'),
        'S' => (now.second().into(), 2, '0'),
        'u' => (weekday.to_monday_one_offset().into(), 1, '0'),
        'w' => (weekday.to_sunday_zero_offset().into(), 1, '0'),
        'U' => (week(weekday.to_sunday_zero_offset()), 2, '0'),
        'W' => (week(weekday.to_monday_zero_offset()), 2, '0'),
        'V' => (now.iso_week_date().week().into(), 2, '0'),
        _ => return None,
    })
}

/// The English name of the month, the day or the half of the day.
fn name(letter: char, now: DateTime) -> String {
    now.strftime(&format!("%{letter}")).to_string()
}

fn shorthand(letter: char) -> Option<&'static str> {
    Some(match letter {
        'c' => "%a %b %e %H:%M:%S %Y",
        'D' | 'x' => "%m/%d/%y",
        'F' => "%Y-%m-%d",
        'T' | 'X' => "%H:%M:%S",
        'R' => "%H:%M",
        'r' => "%I:%M:%S %p",
        'n' => "\n",
        't' => "\t",
        _ => return None,
    })
}

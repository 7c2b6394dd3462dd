//! The time that templates see, as people write it.

use jiff::civil::{Date, DateTime, Time};
use serde::{Deserialize, Deserializer, de};

/// Spellings that mean one day everywhere. `03/04/2026` does not, and is refused.
const DATES: [&str; 6] = ["%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"];

/// Templates see a local time with no zone, so an offset or a `Z` is passed over.
pub(crate) fn parse(text: &str) -> Result<DateTime, String> {
    let local = text.trim().trim_end_matches(['Z', 'z']);
    local.parse().ok().or_else(|| spelt_otherwise(local)).ok_or_else(|| {
        format!("{text:?} is not a date and time with the year first, such as \"2026-03-04T05:06:07\"")
    })
}

fn spelt_otherwise(text: &str) -> Option<DateTime> {
    let (date, time) = match text.rsplit_once(' ').filter(|(_, time)| time.contains(':')) {
        Some((date, time)) => (date, time.parse().ok()?),
        None => (text, Time::midnight()),
    };
    // `%Y` would take the 04 of `04/03/26` for a year.
    let mut days = DATES.iter().filter_map(|format| Date::strptime(format, date).ok());
    Some(days.find(|day| day.year() >= 1000)?.to_datetime(time))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<DateTime>, D::Error> {
    Option::<String>::deserialize(input)?.as_deref().map(parse).transpose().map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_that_means_one_time_is_read() {
        let expected = jiff::civil::datetime(2026, 3, 4, 5, 6, 0, 0);
        for text in [
            "2026-03-04T05:06",
            "2026-03-04 05:06:00",
            "2026-03-04T05:06:00.0Z",
            "2026-03-04T05:06+09:00",
            "2026/3/4 05:06",
            "4 Mar 2026 05:06:00",
            "March 4, 2026 05:06",
        ] {
            assert_eq!(parse(text), Ok(expected), "{text}");
        }
        assert_eq!(parse("2026-03-04"), Ok(expected.start_of_day()));
    }

    #[test]
    fn ambiguous_and_impossible_dates_are_refused() {
        for text in ["04/03/2026", "04/03/26", "04.03.2026", "2026-02-30", "4 Mar 26", ""] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}

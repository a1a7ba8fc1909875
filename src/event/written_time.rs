//! Reads dates and times in the many ways that people and tools write them.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};

use super::months;

/// Lengths of time, in microseconds.
pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

/// A year of other than four digits means that some other number was taken for a date.
const YEARS: RangeInclusive<i32> = 1000..=9999;

const DATE_FORMATS: [&str; 17] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%Y년 %m월 %d일",
    "%Y년%m월%d일",
    "%Y. %m. %d",
    "%Y 年 %m 月 %d 日",
    "%d.%m.%Y",
    "%d %B, %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%Y%m%d",
];

const TIME_FORMATS: [&str; 7] = [
    "%I:%M:%S %p",
    "%I:%M %p",
    "%H:%M:%S%.f",
    "%H:%M",
    "%H-%M-%S",
    "%H%M%S",
    "%H%M",
];

/// The time that a text names: a whole day for a date, a whole second for a time of day.
#[derive(Clone, Copy)]
pub struct Period {
    /// Microseconds since 1970.
    pub start: i64,
    /// Microseconds.
    pub length: i64,
}

impl Period {
    pub fn moment(start: i64) -> Self {
        Self { start, length: 1 }
    }
}

/// A time in UTC as it was read, and the length of the smallest unit that it states.
struct Reading {
    time: NaiveDateTime,
    unit: i64,
}

/// Reads a date or a time in any usual, unambiguous spelling.
pub fn parse(text: &str) -> Option<Period> {
    let text = text.trim();
    let reading = read_standard(text)
        .or_else(|| read_loosely(text))
        .or_else(|| read_loosely(&months::in_english(text)?))?;
    if !YEARS.contains(&reading.time.year()) {
        return None;
    }

    let start = reading.time.and_utc().timestamp_micros();
    if start % SECOND != 0 {
        return Some(Period::moment(start));
    }
    Some(Period {
        start,
        length: reading.unit,
    })
}

fn read_standard(text: &str) -> Option<Reading> {
    let time = DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_rfc2822(text))
        .ok()?;
    Some(Reading {
        time: time.naive_utc(),
        unit: SECOND,
    })
}

fn read_loosely(text: &str) -> Option<Reading> {
    DATE_FORMATS
        .iter()
        .filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok())
        .chain(slashed_date(text))
        .filter(|(date, _)| date.year() >= *YEARS.start())
        .find_map(|(date, rest)| with_time_of_day(date, rest))
}

/// A date such as 4/29/2026 at the start of the text, and the text after it.
fn slashed_date(text: &str) -> Option<(NaiveDate, &str)> {
    let month_first = NaiveDate::parse_and_remainder(text, "%m/%d/%Y").ok();
    let day_first = NaiveDate::parse_and_remainder(text, "%d/%m/%Y").ok();

    match (month_first, day_first) {
        // 01/02/2024 could be either of two days, and we do not guess.
        (Some(one), Some(other)) if one != other => None,
        _ => month_first.or(day_first),
    }
}

/// Completes a date with the text after it, which must be a time of day or nothing.
fn with_time_of_day(date: NaiveDate, rest: &str) -> Option<Reading> {
    let rest = rest
        .trim_start_matches([' ', 'T', 't', '_', ','])
        .trim_start_matches("at ");
    if rest.is_empty() {
        return Some(Reading {
            time: date.and_time(NaiveTime::MIN),
            unit: DAY,
        });
    }

    let time = TIME_FORMATS.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(rest, format).ok()?;
        date.and_time(time).checked_sub_offset(zone_offset(zone)?)
    })?;
    Some(Reading { time, unit: SECOND })
}

/// Reads a time zone: a well-known name, `+4`, `UTC+04:00`, or nothing for UTC.
fn zone_offset(zone: &str) -> Option<FixedOffset> {
    let zone = zone.trim().trim_matches(['(', ')']).to_uppercase();
    let zone = zone.trim_start_matches("UTC").trim_start_matches("GMT");

    let hours = match zone {
        "" | "Z" => 0,
        "PST" => -8,
        "PDT" | "MST" => -7,
        "MDT" => -6,
        "EST" | "CDT" => -5,
        "EDT" => -4,
        "CET" => 1,
        "CEST" => 2,
        "MSK" => 3,
        "JST" | "KST" => 9,
        _ if zone.len() <= "+12".len() && zone.starts_with(['+', '-']) => zone.parse().ok()?,
        _ => return zone.parse().ok(),
    };
    FixedOffset::east_opt(hours * 3600)
}

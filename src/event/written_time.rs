//! Reads dates and times in the many ways that people and tools write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};

use super::months;

pub const SECOND: i64 = 1_000_000;

pub const DAY: i64 = 86_400 * SECOND;

/// The start and length of the stretch of time that the text names.
pub fn written_span(text: &str) -> Option<(i64, i64)> {
    let text = text.trim();
    let exact = DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_rfc2822(text))
        .ok();
    let (time, length) = exact
        .map(|time| (time.naive_utc(), SECOND))
        .or_else(|| loosely_written(text))
        .or_else(|| loosely_written(&months::in_english(text)?))?;
    let micros = time.and_utc().timestamp_micros();
    let length = if micros % SECOND == 0 { length } else { 1 };
    (1000..=9999)
        .contains(&time.year())
        .then_some((micros, length))
}

fn loosely_written(text: &str) -> Option<(NaiveDateTime, i64)> {
    const DATES: [&str; 13] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y年%m月%d日",
        "%Y년 %m월 %d일",
        "%d.%m.%Y",
        "%B %d, %Y",
        "%B %d %Y",
        "%d %B %Y",
        "%d-%B-%Y",
        "%A, %B %d, %Y",
        "%A, %d %B %Y",
        "%Y%m%d",
    ];
    const TIMES: [&str; 7] = [
        "%I:%M:%S %p",
        "%I:%M %p",
        "%H:%M:%S%.f",
        "%H:%M",
        "%H-%M-%S",
        "%H%M%S",
        "%H%M",
    ];
    // 01/02/2024 could be either of two days, so it counts only where one reading is a date.
    let slashed = match ["%m/%d/%Y", "%d/%m/%Y"]
        .map(|format| NaiveDate::parse_and_remainder(text, format).ok())
    {
        [Some(first), Some(second)] if first != second => None,
        [first, second] => first.or(second),
    };
    let dates = DATES
        .iter()
        .filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok())
        .chain(slashed);
    dates
        .filter(|(date, _)| date.year() >= 1000)
        .find_map(|(date, rest)| {
            let rest = rest
                .trim_start_matches([' ', 'T', 't', '_', ','])
                .trim_start_matches("at ");
            if rest.is_empty() {
                return Some((date.and_time(NaiveTime::MIN), DAY));
            }
            TIMES.iter().find_map(|format| {
                let (time, zone) = NaiveTime::parse_and_remainder(rest, format).ok()?;
                Some((
                    date.and_time(time).checked_sub_offset(offset(zone)?)?,
                    SECOND,
                ))
            })
        })
}

fn offset(zone: &str) -> Option<chrono::FixedOffset> {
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
        _ if zone.len() <= 3 && zone.starts_with(['+', '-']) => zone.parse().ok()?,
        _ => return zone.parse().ok(),
    };
    chrono::FixedOffset::east_opt(hours * 3600)
}

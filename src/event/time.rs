//! Wall-clock time, as stored and as people type it.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Utc};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::id::Parsed;
use super::months;
use crate::error::{Error, Result};
use crate::text::counted;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// A moment, to the microsecond. It displays as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The system's time.
    pub fn now() -> Self {
        Self(crate::seam::fixed_time().unwrap_or_else(|| Utc::now().timestamp_micros()))
    }

    /// Microseconds since 1970.
    pub fn micros(self) -> i64 {
        self.0
    }

    pub(crate) fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Reads a time, a date (its start), `today`, `yesterday`, or an age such as `2h`.
    /// A time without an offset is in UTC.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_span(text).map(|(start, _)| start)
    }

    /// As [`parse`](Self::parse), but gives the last moment that the text covers: the end of a
    /// date, or of a whole second.
    pub fn parse_end(text: &str) -> Result<Self> {
        Self::parse_span(text).map(|(start, length)| Self(start.0 + length - 1))
    }

    fn parse_span(text: &str) -> Result<(Self, i64)> {
        let now = Self::now().0;
        let midnight = now - now.rem_euclid(DAY);
        let span = match text.trim().to_lowercase().as_str() {
            "now" => Some((Self(now), 1)),
            "today" => Some((Self(midnight), DAY)),
            "yesterday" => Some((Self(midnight - DAY), DAY)),
            age => match parse_age(age.trim_end_matches(" ago")) {
                Ok(age) => Some((Self(now).before(age), 1)),
                Err(_) => written_span(text),
            },
        };
        span.ok_or_else(|| {
            Error::usage(
                format!("`{text}` is not a time"),
                "write it as 2026-03-14, 2026-03-14T10:30:00Z, yesterday, or an age such as 2h",
            )
        })
    }

    /// Reads a date or time in any usual, unambiguous spelling.
    pub(crate) fn from_written(text: &str) -> Option<Self> {
        written_span(text).map(|(start, _)| start)
    }

    /// Whether it lies in an earlier whole second, which is all that documents state.
    pub(crate) fn is_a_second_before(self, other: Self) -> bool {
        self.0.div_euclid(SECOND) < other.0.div_euclid(SECOND)
    }

    pub(crate) fn before(self, age: Duration) -> Self {
        Self(
            self.0
                .saturating_sub(i64::try_from(age.as_micros()).unwrap_or(i64::MAX)),
        )
    }

    /// In whole seconds: `2026-03-14T10:30:00Z`.
    pub fn to_rfc3339_seconds(self) -> String {
        self.format(SecondsFormat::Secs)
    }

    pub(crate) fn to_millis(self) -> String {
        self.format(SecondsFormat::Millis)
    }

    /// How long ago this was, in words.
    pub fn age(self, now: Self) -> String {
        let minutes = usize::try_from(now.0.saturating_sub(self.0) / (60 * SECOND)).unwrap_or(0);
        match minutes {
            0 => "just now".to_owned(),
            1..120 => format!("{} ago", counted(minutes, "minute")),
            120..2880 => format!("{} ago", counted(minutes / 60, "hour")),
            _ => format!("{} ago", counted(minutes / 1440, "day")),
        }
    }

    fn format(self, precision: SecondsFormat) -> String {
        DateTime::from_timestamp_micros(self.0)
            .unwrap_or_default()
            .to_rfc3339_opts(precision, true)
    }
}

/// Reads a length of time such as `90s`, `15m`, `2h`, `30d` or `2 weeks`.
pub fn parse_age(text: &str) -> Result<Duration> {
    let (count, unit) = text
        .trim()
        .split_at(text.trim().bytes().take_while(u8::is_ascii_digit).count());
    let seconds = match unit.trim() {
        "s" | "sec" | "second" | "seconds" => Some(1),
        "m" | "min" | "minute" | "minutes" => Some(60),
        "h" | "hour" | "hours" => Some(3600),
        "d" | "day" | "days" => Some(86_400),
        "w" | "week" | "weeks" => Some(604_800),
        _ => None,
    };
    seconds
        .zip(count.parse::<u32>().ok())
        .map(|(seconds, count)| Duration::from_secs(seconds * u64::from(count)))
        .ok_or_else(|| {
            Error::usage(
                format!("`{text}` is not a length of time"),
                "write a number and a unit: 45m, 2h, 30d",
            )
        })
}

/// The start and length of the stretch of time that the text names.
fn written_span(text: &str) -> Option<(Timestamp, i64)> {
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
        .then_some((Timestamp(micros), length))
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

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(SecondsFormat::Micros))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse = |text: &str| {
            DateTime::parse_from_rfc3339(text)
                .ok()
                .map(|time| Self(time.timestamp_micros()))
        };
        deserializer.deserialize_str(Parsed("an RFC 3339 time", parse))
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_name_the_same_moment() {
        for text in [
            "2026-04-29T23:30:00Z",
            "2026-04-29 23:30",
            "2026-04-29T23:30:00.000+00:00",
            "2026-04-30T03:30:00+0400",
            "2026-04-30 08:30 JST",
            "2026-04-29 23:30:00 UTC",
            "2026/04/29 23:30:00",
            "29.04.2026 23:30",
            "4/29/2026 11:30 PM",
            "April 29, 2026 at 23:30",
            "29 Apr 2026 23:30",
            "29 апреля 2026 г. 23:30",
            "29 de abril de 2026 23:30",
            "29. April 2026 23:30",
            "29 avril 2026 23:30",
            "Wed, 29 Apr 2026 23:30:00 GMT",
            "2026-04-29_23-30-00",
            "20260429T233000Z",
        ] {
            assert_eq!(
                Timestamp::from_written(text)
                    .map(Timestamp::to_rfc3339_seconds)
                    .as_deref(),
                Some("2026-04-29T23:30:00Z"),
                "{text}"
            );
        }
    }

    #[test]
    fn an_ambiguous_date_is_not_guessed() {
        assert_eq!(Timestamp::from_written("01/02/2024"), None);
        assert_eq!(Timestamp::from_written("12345"), None);
    }

    #[test]
    fn a_date_ends_at_midnight() {
        assert_eq!(
            Timestamp::parse_end("2026-04-29").unwrap().to_string(),
            "2026-04-29T23:59:59.999999Z"
        );
    }
}

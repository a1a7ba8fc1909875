//! Wall-clock time, as stored and as people type it.

use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, SecondsFormat};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::id::StrVisitor;
use super::spoken_time;
use super::written_time::{self, DAY, Period, SECOND};
use crate::error::{Error, Result};
use crate::seam;
use crate::text::counted;

/// The years 1 to 9999. RFC 3339 has no way to write a later one.
const WRITABLE: RangeInclusive<i64> = -62_135_596_800 * SECOND..=253_402_300_799 * SECOND;

/// A moment, to the microsecond. It displays as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The system's time.
    pub fn now() -> Self {
        let micros = seam::fixed_time().unwrap_or_else(system_micros);
        Self(micros.clamp(*WRITABLE.start(), *WRITABLE.end()))
    }

    /// Microseconds since 1970.
    pub fn micros(self) -> i64 {
        self.0
    }

    pub(crate) fn from_system(time: SystemTime) -> Self {
        let since_1970 = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self::from_micros(since_1970.as_micros().try_into().unwrap_or(i64::MAX))
    }

    pub(crate) fn to_system(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.0.try_into().unwrap_or(0))
    }

    pub(crate) fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Reads a time, a date (its start), an age such as `2h`, or `today`, `yesterday` or a weekday with or
    /// without a time of day. A time without an offset is in UTC.
    pub fn parse(text: &str) -> Result<Self> {
        let period = Self::parse_period(text)?;
        Ok(Self(period.start))
    }

    /// As [`parse`](Self::parse), but gives the last moment that the text covers: the end of a
    /// date, or of a whole second.
    pub fn parse_end(text: &str) -> Result<Self> {
        let period = Self::parse_period(text)?;
        Ok(Self(period.start + period.length - 1))
    }

    fn parse_period(text: &str) -> Result<Period> {
        let now = Self::now();
        let words = text.trim().to_lowercase();

        let period = match parse_age(words.trim_end_matches(" ago")) {
            Ok(age) => Some(Period::moment(now.before(age).0)),
            Err(_) if words == "now" => Some(Period::moment(now.0)),
            Err(_) => written_time::parse(text).or_else(|| spoken_time::parse(&words, now.0)),
        };

        period.ok_or_else(|| {
            Error::usage(
                format!("`{text}` is not a time"),
                "write it as 2026-03-14, 2026-03-14T10:30:00Z, yesterday 12:00, or an age such as 2h",
            )
        })
    }

    /// Reads a date or time in any usual, unambiguous spelling.
    pub(crate) fn from_written(text: &str) -> Option<Self> {
        written_time::parse(text).map(|period| Self(period.start))
    }

    /// Whether it lies in an earlier whole second, which is all that documents state.
    pub(crate) fn is_a_second_before(self, other: Self) -> bool {
        self.0.div_euclid(SECOND) < other.0.div_euclid(SECOND)
    }

    pub(crate) fn before(self, age: Duration) -> Self {
        let micros = i64::try_from(age.as_micros()).unwrap_or(i64::MAX);
        Self(self.0.saturating_sub(micros))
    }

    /// In whole seconds: `2026-03-14T10:30:00Z`.
    pub fn to_rfc3339_seconds(self) -> String {
        self.format(SecondsFormat::Secs)
    }

    pub(crate) fn to_millis(self) -> String {
        self.format(SecondsFormat::Millis)
    }

    /// Whether it is so far in the future that one of the two clocks must be wrong.
    pub(crate) fn is_far_ahead_of(self, now: Self) -> bool {
        self.0.saturating_sub(now.0) > DAY
    }

    /// How long ago this was, in words.
    pub fn age(self, now: Self) -> String {
        if self.is_far_ahead_of(now) {
            return format!(
                "dated {:.10}, ahead of this clock",
                self.to_rfc3339_seconds()
            );
        }

        let minutes = now.0.saturating_sub(self.0) / (60 * SECOND);
        // A time a little ahead comes from another machine's clock, and counts as now.
        let minutes = usize::try_from(minutes).unwrap_or(0);
        let hours = minutes / 60;
        let days = hours / 24;

        if days >= 2 {
            format!("{} ago", counted(days, "day"))
        } else if hours >= 2 {
            format!("{} ago", counted(hours, "hour"))
        } else if minutes >= 1 {
            format!("{} ago", counted(minutes, "minute"))
        } else {
            "just now".to_owned()
        }
    }

    fn format(self, precision: SecondsFormat) -> String {
        DateTime::from_timestamp_micros(self.0)
            .unwrap_or_default()
            .to_rfc3339_opts(precision, true)
    }
}

/// The system's time, which is negative before 1970.
fn system_micros() -> i64 {
    let micros = |duration: Duration| i64::try_from(duration.as_micros()).unwrap_or(i64::MAX);
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since_1970) => micros(since_1970),
        Err(error) => -micros(error.duration()),
    }
}

/// Reads a length of time such as `90s`, `15m`, `2h`, `30d` or `2 weeks`.
pub fn parse_age(text: &str) -> Result<Duration> {
    let trimmed = text.trim();
    let digits = trimmed.bytes().take_while(u8::is_ascii_digit).count();
    let (count, unit) = trimmed.split_at(digits);

    if let Ok(count) = count.parse::<u32>()
        && let Some(seconds) = seconds_in(unit.trim())
    {
        return Ok(Duration::from_secs(seconds * u64::from(count)));
    }

    Err(Error::usage(
        format!("`{text}` is not a length of time"),
        "write a number and a unit: 45m, 2h, 30d",
    ))
}

fn seconds_in(unit: &str) -> Option<u64> {
    match unit {
        "s" | "sec" | "second" | "seconds" => Some(1),
        "m" | "min" | "minute" | "minutes" => Some(60),
        "h" | "hour" | "hours" => Some(3600),
        "d" | "day" | "days" => Some(86_400),
        "w" | "week" | "weeks" => Some(604_800),
        _ => None,
    }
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
        deserializer.deserialize_str(StrVisitor {
            expected: "an RFC 3339 time",
            parse: |text: &str| {
                let time = DateTime::parse_from_rfc3339(text).ok()?;
                Some(Self(time.timestamp_micros()))
            },
        })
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

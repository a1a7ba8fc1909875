//! Reads times that count from today, as in `yesterday 12:00`, `monday at 9am` or `14:30`.

use chrono::{DateTime, Datelike, Days, NaiveDate, Weekday};

use super::written_time::{self, Period};

/// `words` are in lower case, and `now` is in microseconds since 1970.
pub fn parse(words: &str, now: i64) -> Option<Period> {
    let today = DateTime::from_timestamp_micros(now)?.date_naive();
    let is_last = words.starts_with("last ");
    let words = words.trim_start_matches("last ");

    let (first, rest) = words.split_once([' ', ',']).unwrap_or((words, ""));
    let (day, time) = match day_named(first, today, is_last) {
        Some(day) => (day, rest.trim().trim_start_matches("at ")),
        None => (today, words),
    };

    if time.is_empty() && !first.is_empty() {
        return written_time::parse(&day.to_string());
    }
    written_time::parse(&format!("{day} {}", time_of_day(time)?))
}

/// A weekday means the latest such day. On a Monday, `monday` is today and `last monday` a week ago.
fn day_named(word: &str, today: NaiveDate, is_last: bool) -> Option<NaiveDate> {
    let days_ago = match word {
        "today" => 0,
        "yesterday" => 1,
        _ => match today.weekday().days_since(word.parse::<Weekday>().ok()?) {
            0 if is_last => 7,
            days => days,
        },
    };
    today.checked_sub_days(Days::new(days_ago.into()))
}

/// The time with its minutes. A bare number is none, since it may be anything.
fn time_of_day(text: &str) -> Option<String> {
    if text == "noon" {
        return Some("12:00".to_owned());
    }

    for half in ["am", "pm"] {
        if let Some(time) = text.strip_suffix(half) {
            let minutes = if time.contains(':') { "" } else { ":00" };
            return Some(format!("{}{minutes} {half}", time.trim()));
        }
    }
    text.contains(':').then(|| text.to_uppercase())
}

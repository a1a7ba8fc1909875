//! Finds a date within a line of text.

use std::ops::Range;

use super::phrase::FIRST_UNSPACED;
use crate::event::Timestamp;

/// The most bytes before the year, as in "Wednesday, 14 de septiembre de ", and from it on.
const BYTES_BEFORE: usize = 32;
const BYTES_AFTER: usize = "2026-03-14T10:30:00.000000+02:00".len();
/// A line with more years than this is a table of figures.
const MOST_YEARS: usize = 4;

/// The first date in a text, with its time if one follows.
pub fn date_in(text: &str) -> Option<Timestamp> {
    find_date(text).map(|(_, time)| time)
}

/// The text without its first date.
pub fn without_date(text: &str) -> String {
    match find_date(text) {
        Some((span, _)) => format!("{}{}", &text[..span.start], &text[span.end..]),
        None => text.to_owned(),
    }
}

/// The first date in a text, and where it is.
pub fn find_date(text: &str) -> Option<(Range<usize>, Timestamp)> {
    let mut years = years_in(text).take(MOST_YEARS);
    years.find_map(|year| date_around(text, year))
}

/// Where a number starts that may be a year, or a date such as 20260314.
fn years_in(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices("20").map(|(at, _)| at).filter(|&at| {
        let digits = text[at..].bytes().take_while(u8::is_ascii_digit).count();
        let follows_a_digit = text[..at].ends_with(|c: char| c.is_ascii_digit());
        matches!(digits, 4 | 8) && !follows_a_digit
    })
}

/// The longest stretch around the year that reads as a date.
fn date_around(text: &str, year: usize) -> Option<(Range<usize>, Timestamp)> {
    let is_a_break = |at: &usize| is_word_boundary(text, *at);
    let opens_a_word = |at: &usize| text[*at..].starts_with(char::is_alphanumeric);
    let closes_a_word = |at: &usize| text[..*at].ends_with(char::is_alphanumeric);

    let last_end = (year + BYTES_AFTER).min(text.len());
    let ends = (year + 4..=last_end).rev().filter(is_a_break);
    let ends: Vec<_> = ends.filter(closes_a_word).collect();

    // A date that opens with its year is by far the most usual, so that start is tried first.
    let earlier = (year.saturating_sub(BYTES_BEFORE)..year).filter(is_a_break);
    for start in [year].into_iter().chain(earlier.filter(opens_a_word)) {
        for &end in &ends {
            if let Some(time) = Timestamp::from_written(&text[start..end]) {
                return Some((start..end, time));
            }
        }
    }
    None
}

/// Whether a date may start or end at this byte. That is never inside a character, and never inside
/// a word or a number, except in scripts that put no spaces between words.
fn is_word_boundary(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else {
        return false;
    };

    let is_word_char = |c: char| c.is_ascii_digit() || (c.is_alphabetic() && c < FIRST_UNSPACED);
    !before.ends_with(is_word_char) || !after.starts_with(is_word_char)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_found_in_any_usual_spelling() {
        for text in [
            "Handoff — 2026-03-14 (evening)",
            "2026-03-14_export.md",
            "*Updated March 14, 2026*",
            "Stand: v0.154 (14.03.2026)",
            "更新时间：2026年3月14日（北京时间）",
            "작성: 2026. 3. 14.",
            "Обновлено 14 марта 2026 г.",
            "Fecha: 14 de marzo de 2026",
            "Session of 14/03/2026, evening",
        ] {
            let found = date_in(text).map(Timestamp::to_rfc3339_seconds);
            assert_eq!(found.as_deref(), Some("2026-03-14T00:00:00Z"), "{text}");
        }

        for text in ["01/02/2026", "Port 2026", "March 2026", "12026-03-14"] {
            assert_eq!(date_in(text), None, "{text}");
        }
    }
}

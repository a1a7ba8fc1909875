//! What an item says of itself, by a box, a tick or a status word.

use super::words::Words;
use crate::document::dates::without_date;
use crate::document::items::TICKS;

const CROSSES: [char; 8] = ['❌', '⬜', '☐', '✗', '✘', '🔲', '⛔', '🚫'];
const SIGNS_OF_WORK: [char; 4] = ['🚧', '⏳', '🔄', '🟡'];

/// What sets a status word apart from the rest of its item.
const BREAKS: [&str; 17] = [
    " — ", " – ", " - ", "—", ":", "：", ";", "(", ")", "（", "）", "[", "]", "【", "】", "|", "**",
];
/// A longer remark in brackets is a sentence, in which a key word proves nothing.
const TAG_WORDS: usize = 6;
/// The same for what stands before the first colon or dash, which is mostly the item itself.
const LABEL_WORDS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    Done,
    Open,
    UnderWay,
    /// It is put off, or given up.
    Deferred,
}

/// The mark on the first line of an item or a heading.
pub fn mark_of(text: &str) -> Option<Mark> {
    let line = text.lines().next()?.trim();
    let inner = line.trim_matches(['*', '_', ' ', '\u{fe0f}']);
    let inner = inner.trim_start_matches(|c: char| c.is_ascii_digit() || ".) *".contains(c));

    if inner.starts_with("~~") || inner.starts_with(TICKS) {
        return Some(Mark::Done);
    }
    if inner.starts_with("[~]") || inner.starts_with("[/]") || inner.starts_with(SIGNS_OF_WORK) {
        return Some(Mark::UnderWay);
    }
    if inner.starts_with("[-]") {
        return Some(Mark::Deferred);
    }

    let is_a_wish = Words::Suggesting.are_at_start_of(line) || Words::SomeDay.are_in(line);
    if let Some(mark) = mark_by_word(line) {
        Some(mark)
    } else if is_a_wish {
        Some(Mark::Deferred)
    } else if inner.ends_with(TICKS) {
        Some(Mark::Done)
    } else if inner.starts_with(CROSSES) {
        Some(Mark::Open)
    } else {
        None
    }
}

/// The mark of a text that is nothing but a status, as a table's cell may be.
pub fn status_in(text: &str) -> Option<Mark> {
    let text = text.trim().trim_start_matches("[x]");
    let words = without_date(text);
    if !words.contains(char::is_alphabetic) {
        return status_by_sign(text);
    }

    if Words::Done.are_all_of(&words) {
        Some(Mark::Done)
    } else if Words::Open.are_all_of(&words) {
        Some(Mark::Open)
    } else if Words::UnderWay.are_all_of(&words) {
        Some(Mark::UnderWay)
    } else if Words::Deferred.are_all_of(&words) || Words::Dropped.are_all_of(&words) {
        Some(Mark::Deferred)
    } else {
        None
    }
}

fn status_by_sign(text: &str) -> Option<Mark> {
    if text.contains(char::is_numeric) {
        None
    } else if text.contains(TICKS) {
        Some(Mark::Done)
    } else if text.contains(CROSSES) {
        Some(Mark::Open)
    } else if text.contains(SIGNS_OF_WORK) {
        Some(Mark::UnderWay)
    } else {
        None
    }
}

fn mark_by_word(line: &str) -> Option<Mark> {
    let segments = segments_of(line);
    if segments.len() < 2 {
        return None;
    }

    for (position, segment) in segments.iter().enumerate() {
        // A status must be the whole segment: "Wire it up: done when the tests pass" has none.
        if let Some(mark) = status_in(segment)
            && (position > 0 || mark != Mark::Open)
        {
            return Some(mark);
        }

        let most_words = if position == 0 {
            LABEL_WORDS
        } else {
            TAG_WORDS
        };
        let is_short = segment.split_whitespace().count() <= most_words;
        if is_short && Words::Deferred.are_at_start_of(segment) {
            return Some(Mark::Deferred);
        }
        if position > 0 && is_short && Words::Waiting.are_at_start_of(segment) {
            return Some(Mark::UnderWay);
        }
    }
    None
}

/// The line's stretches of words between dashes, colons and brackets, without what is in code.
fn segments_of(line: &str) -> Vec<String> {
    let prose: Vec<_> = line.split('`').step_by(2).collect();
    let mut text = prose.join("code");
    for mark in BREAKS {
        text = text.replace(mark, "\n");
    }

    let says_something =
        |segment: &&str| segment.contains(char::is_alphabetic) || segment.contains(TICKS);
    let segments = text.split('\n').filter(says_something);
    segments.map(|it| it.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_word_counts_only_where_it_stands_apart() {
        for (text, mark) in [
            ("[completed] Draw the schema", Some(Mark::Done)),
            ("Draw the schema — ✓ Done (3 commits)", Some(Mark::Done)),
            ("~~Draw the schema~~", Some(Mark::Done)),
            ("**DONE 2026-03-14:** the schema", Some(Mark::Done)),
            ("スキーマ（完了）", Some(Mark::Done)),
            ("Схема — готово", Some(Mark::Done)),
            ("Try it — AWAITING HUMAN", Some(Mark::UnderWay)),
            ("Phase 26 (optional): art", Some(Mark::Deferred)),
            ("Dark theme (deferred to v2)", Some(Mark::Deferred)),
            ("❌ OAuth", Some(Mark::Open)),
            ("Complete the importer", None),
            ("Importer: done when the tests pass", None),
            ("Set the state to `(done)` at the end", None),
            ("Make the header optional", None),
        ] {
            assert_eq!(mark_of(text), mark, "{text}");
        }
    }
}

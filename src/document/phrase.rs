//! Matches a phrase against a heading, whatever its case, accents and punctuation.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

pub const HEADING_BYTES: usize = 240;

pub struct Phrase {
    /// With a space at each end where a word must end there.
    needle: String,
    words: String,
    whole_only: bool,
}

impl Phrase {
    pub fn new(written: &str) -> Option<Self> {
        let written = written.trim();
        let words = normalized(written);
        let unspaced = words.chars().any(|c| c >= '\u{1100}');
        let (start, end) = (
            if unspaced { "" } else { " " },
            if unspaced || written.ends_with('*') {
                ""
            } else {
                " "
            },
        );
        (!words.is_empty()).then(|| Self {
            needle: format!("{start}{words}{end}"),
            words,
            whole_only: written.starts_with('='),
        })
    }

    pub fn list(written: &str) -> Vec<Self> {
        written.split(',').filter_map(Self::new).collect()
    }

    /// Where the phrase is in a normalized heading that has a space at each end.
    pub fn find(&self, padded: &str) -> Option<Range<usize>> {
        let start = padded
            .find(&self.needle)
            .filter(|_| !self.whole_only || padded.trim() == self.words)?;
        let start = start + usize::from(self.needle.starts_with(' '));
        let end = start + self.words.len();
        // A stem covers the rest of its word.
        Some(
            start..if self.needle.starts_with(' ') {
                end + padded[end..].find(' ')?
            } else {
                end
            },
        )
    }

    pub fn is_all_of(&self, padded: &str) -> bool {
        self.find(padded)
            .is_some_and(|found| found.len() + 2 == padded.len())
    }
}

/// Lower case, without accents, with one space between words.
pub fn normalized(text: &str) -> String {
    let plain = text
        .nfkd()
        .filter(|c| !('\u{300}'..='\u{36f}').contains(c))
        .nfc()
        .flat_map(char::to_lowercase)
        .collect::<String>();
    plain
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The heading's words without a leading number, with a space at each end.
pub fn padded(heading: &str) -> String {
    let words = normalized(&heading[..heading.floor_char_boundary(HEADING_BYTES)]);
    format!(
        " {} ",
        words.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
    )
}

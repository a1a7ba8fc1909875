//! Matches a phrase against a heading, whatever its case, accents and punctuation.
//!
//! Both sides are reduced to their words first. A heading is also padded with a space at each end,
//! so that a search for " word " finds only whole words.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::text::terms::folded_chars;

/// No more of a heading than this is looked at.
pub const HEADING_BYTES: usize = 240;
/// The scripts from here on, which are Korean, Japanese and Chinese in our table, do not mark
/// where a word ends.
pub const FIRST_UNSPACED: char = '\u{1100}';

/// A phrase of `headings.toml`, which also describes how one is written.
pub struct Phrase {
    /// The words, with a space at each end where a word must end there. It is prepared once,
    /// since each line of a note is searched for hundreds of phrases.
    needle: Finder<'static>,
    words: String,
    /// True if it counts only as the whole heading.
    whole_only: bool,
}

impl Phrase {
    /// Gives `None` if it has no words.
    pub fn new(written: &str) -> Option<Self> {
        let written = written.trim();
        let words = normalized(written);
        if words.is_empty() {
            return None;
        }

        let needle = if words.chars().any(|c| c >= FIRST_UNSPACED) {
            words.clone()
        } else if written.ends_with('*') {
            format!(" {words}")
        } else {
            format!(" {words} ")
        };
        Some(Self {
            needle: Finder::new(&needle).into_owned(),
            words,
            whole_only: written.starts_with('='),
        })
    }

    /// Reads phrases that have commas between them.
    pub fn list(written: &str) -> Vec<Self> {
        written.split(',').filter_map(Self::new).collect()
    }

    /// Where the phrase is in a [`padded`] heading.
    pub fn find(&self, padded: &str) -> Option<Range<usize>> {
        if self.whole_only && padded.trim() != self.words {
            return None;
        }

        let found = self.needle.find(padded.as_bytes())?;
        if !self.needle.needle().starts_with(b" ") {
            return Some(found..found + self.words.len());
        }

        // A stem covers the rest of its word.
        let start = found + 1;
        let stem_end = start + self.words.len();
        Some(start..stem_end + padded[stem_end..].find(' ')?)
    }

    /// Whether a [`padded`] heading is this phrase and no more.
    pub fn is_all_of(&self, padded: &str) -> bool {
        self.at_start_of(padded)
            .is_some_and(|found| found.end + 1 == padded.len())
    }

    /// Whether a [`padded`] heading starts with this phrase.
    pub fn opens(&self, padded: &str) -> bool {
        self.at_start_of(padded).is_some()
    }

    fn at_start_of(&self, padded: &str) -> Option<Range<usize>> {
        // Nearly every phrase is ruled out here, with no search.
        if !padded
            .as_bytes()
            .get(1..)?
            .starts_with(self.words.as_bytes())
        {
            return None;
        }
        self.find(padded).filter(|found| found.start == 1)
    }
}

/// The text in lower case, without accents, with one space between words.
pub fn normalized(text: &str) -> String {
    let folded: String = folded_chars(text).collect();
    let words: Vec<_> = folded
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join(" ")
}

/// The heading's words without a leading number, with a space at each end.
pub fn padded(heading: &str) -> String {
    let words = normalized(&heading[..heading.floor_char_boundary(HEADING_BYTES)]);
    let unnumbered = words.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    format!(" {unnumbered} ")
}

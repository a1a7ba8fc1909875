//! Estimates how many tokens a model would make of a text, without loading a tokenizer.
//!
//! The text is split as such tokenizers split it, and each piece is priced by its class and length.
//! The prices approximate the o200k tokenizer, which the test below compares them with.

use std::iter::Peekable;
use std::str::Chars;

use super::terms::is_unspaced;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Latin,
    OtherLetter,
    /// A letter of a script that puts no space between words.
    Unspaced,
    Digit,
    Space,
    /// ASCII punctuation.
    Mark,
    Symbol,
}

impl Class {
    fn of(c: char) -> Self {
        if c.is_ascii_alphabetic() {
            Self::Latin
        } else if c.is_ascii_digit() {
            Self::Digit
        } else if c.is_whitespace() {
            Self::Space
        } else if c.is_ascii() {
            Self::Mark
        } else if !c.is_alphabetic() {
            Self::Symbol
        } else if is_unspaced(c) {
            Self::Unspaced
        } else {
            Self::OtherLetter
        }
    }
}

/// A run of characters of one class. In `camelCase`, each capital starts a new one.
struct Piece {
    class: Class,
    length: f64,
    last: char,
    has_line_break: bool,
}

impl Piece {
    fn read(chars: &mut Peekable<Chars>) -> Option<Self> {
        let first = chars.next()?;
        let mut piece = Self {
            class: Class::of(first),
            length: 1.0,
            last: first,
            has_line_break: first == '\n',
        };

        while let Some(c) = chars.next_if(|c| piece.continues_with(*c)) {
            piece.last = c;
            piece.length += 1.0;
            piece.has_line_break |= c == '\n';
        }
        Some(piece)
    }

    fn continues_with(&self, c: char) -> bool {
        let starts_a_word = self.last.is_ascii_lowercase() && c.is_ascii_uppercase();
        Class::of(c) == self.class && !starts_a_word
    }

    /// What the piece costs between pieces of these classes.
    fn tokens(&self, before: Class, after: Option<Class>) -> f64 {
        let length = self.length;
        match self.class {
            Class::Latin => 1.0 + (length - 6.0).max(0.0) * 0.1,
            Class::OtherLetter => 1.0 + (length - 4.0).max(0.0) * 0.22,
            Class::Unspaced => 0.2 + length * 0.7,
            Class::Digit => (length / 3.0).ceil(),
            Class::Symbol => length,
            Class::Mark => self.mark_tokens(before, after),
            Class::Space => self.space_tokens(before, after),
        }
    }

    fn mark_tokens(&self, before: Class, after: Option<Class>) -> f64 {
        // A lone mark often shares a token with the word after it, as in `.iter`.
        if self.length == 1.0 && after == Some(Class::Latin) && before != Class::Space {
            return 0.3;
        }

        1.0 + (self.length - 3.0).clamp(0.0, 4.0) * 0.4 + (self.length / 32.0).floor()
    }

    fn space_tokens(&self, before: Class, after: Option<Class>) -> f64 {
        if !self.has_line_break {
            // One space shares a token with the piece after it, unless that is a number.
            let stands_alone = self.length > 1.0 || after == Some(Class::Digit);
            return if stands_alone { 1.0 } else { 0.0 };
        }

        // A line break shares a token with the mark before it. An indent takes another.
        let line_break = if before == Class::Mark { 0.0 } else { 1.0 };
        let is_indented = self.last != '\n' && self.length > 2.0;
        let indent = if is_indented { 1.0 } else { 0.0 };
        line_break + indent
    }
}

pub fn estimate(text: &str) -> u64 {
    let mut chars = text.chars().peekable();
    let mut total = 0.0;
    let mut before = Class::Space;

    while let Some(piece) = Piece::read(&mut chars) {
        let after = chars.peek().copied().map(Class::of);
        total += piece.tokens(before, after);
        before = piece.class;
    }
    total.round() as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::json;

    #[test]
    fn the_estimate_is_within_a_fifth_of_o200k() {
        let indented_json = include_str!("token_samples/json.txt");
        let compact_json: String = json::tokens(indented_json).collect();
        let samples = [
            ("Rust", include_str!("token_samples/rust.txt")),
            ("C", include_str!("token_samples/c.txt")),
            ("English", include_str!("token_samples/english.txt")),
            ("Markdown", include_str!("token_samples/markdown.txt")),
            ("Russian", include_str!("token_samples/russian.txt")),
            ("Chinese", include_str!("token_samples/chinese.txt")),
            ("JSON", indented_json),
            ("compact JSON", &compact_json),
        ];

        let tokenizer = tiktoken_rs::o200k_base().unwrap();
        for (name, text) in samples {
            let ratio = estimate(text) as f64 / tokenizer.encode_ordinary(text).len() as f64;
            println!("{name}: {ratio:.2}");
            assert!((0.8..=1.2).contains(&ratio), "{name}: {ratio:.2}");
        }
    }
}

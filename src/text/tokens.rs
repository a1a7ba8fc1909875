//! Estimates how many tokens a model would make of a text, without loading a tokenizer.

use super::terms::is_unspaced;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Latin,
    OtherLetter,
    Unspaced,
    Digit,
    Space,
    Mark,
    Symbol,
}

fn class(c: char) -> Class {
    match c {
        _ if c.is_ascii_alphabetic() => Class::Latin,
        _ if c.is_ascii_digit() => Class::Digit,
        _ if c.is_whitespace() => Class::Space,
        _ if c.is_ascii() => Class::Mark,
        _ if !c.is_alphabetic() => Class::Symbol,
        _ if is_unspaced(c) => Class::Unspaced,
        _ => Class::OtherLetter,
    }
}

/// Splits as such tokenizers do, and prices each piece by its sort and length.
pub fn estimate(text: &str) -> u64 {
    let (mut total, mut before, mut chars) = (0.0, Class::Space, text.chars().peekable());
    while let Some(first) = chars.next() {
        let (sort, mut last, mut length, mut breaks) =
            (class(first), first, 1.0_f64, first == '\n');
        while let Some(c) = chars.next_if(|c| {
            class(*c) == sort && !(last.is_ascii_lowercase() && c.is_ascii_uppercase())
        }) {
            (last, length, breaks) = (c, length + 1.0, breaks || c == '\n');
        }
        let next = chars.peek().map(|c| class(*c));
        total += match sort {
            Class::Latin => 1.0 + (length - 6.0).max(0.0) * 0.1,
            Class::OtherLetter => 1.0 + (length - 4.0).max(0.0) * 0.22,
            Class::Unspaced => 0.2 + length * 0.7,
            Class::Digit => (length / 3.0).ceil(),
            Class::Symbol => length,
            // A lone mark often joins the word after it.
            Class::Mark
                if length == 1.0 && next == Some(Class::Latin) && before != Class::Space =>
            {
                0.3
            }
            Class::Mark => 1.0 + (length - 3.0).clamp(0.0, 4.0) * 0.4 + (length / 32.0).floor(),
            // A line break joins the mark before it, and one space the piece after it.
            Class::Space if breaks => {
                f64::from(u8::from(before != Class::Mark) + u8::from(last != '\n' && length > 2.0))
            }
            Class::Space => f64::from(u8::from(length > 1.0 || next == Some(Class::Digit))),
        };
        before = sort;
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

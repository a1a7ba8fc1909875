//! Helpers for text that people and agents supply.

pub mod decode;
pub mod escape;
pub mod hint;
pub mod json;
pub mod names;
pub mod prose;
pub mod secrets;
pub mod terms;
pub mod tokens;
mod url_passwords;

use std::borrow::Cow;
use std::fmt::Write;

/// Makes recorded text safe for a terminal: control characters other than line feed and tab, and
/// the characters that reorder a line, appear as `\u{…}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.replace("\r\n", "\n").chars() {
        if unsafe_char(c) {
            let _ = write!(shown, "{}", c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The text on one line, cut to `max_chars` with an ellipsis.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let mut chars = text
        .split_whitespace()
        .flat_map(|word| std::iter::once(' ').chain(word.chars()))
        .skip(1);
    let mut line: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// `1 event`, `2 events`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names
        .by_ref()
        .take(5)
        .map(|name| excerpt(name.as_ref(), 200))
        .collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// The text as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    if !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./:@+,=".contains(c))
    {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
}

/// A flag and its value, written so that neither the shell nor our parser mistakes the value.
pub fn shell_flag(flag: &str, value: &str) -> String {
    let joiner = if value.starts_with('-') { '=' } else { ' ' };
    format!("{flag}{joiner}{}", shell_word(value))
}

pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_do_not_reach_a_terminal() {
        assert_eq!(
            printable("a\u{1b}[2Jb\u{9b}\r\n\tc\r"),
            "a\\u{1b}[2Jb\\u{9b}\n\tc\\u{d}"
        );
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt(" один\n два ", 20), "один два");
        assert_eq!(excerpt("один два три", 6), "один …");
    }

    #[test]
    fn a_value_stays_one_shell_word() {
        assert_eq!(
            shell_flag("--feature", "feature/счёт"),
            "--feature feature/счёт"
        );
        assert_eq!(
            shell_flag("--feature", "-a'$(b)"),
            r"--feature='-a'\''$(b)'"
        );
    }
}

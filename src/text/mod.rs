//! Helpers for text that people and agents supply.

pub mod assignments;
pub mod decode;
pub mod escape;
pub mod hint;
pub mod json;
pub mod json_in_words;
pub mod names;
mod private_keys;
pub mod prose;
pub mod script;
pub mod secrets;
pub mod terms;
pub mod tokens;
mod url_passwords;

use std::borrow::Cow;

/// How many names [`listed`] shows, and how much of each.
const LISTED_NAMES: usize = 5;
const LISTED_NAME_CHARS: usize = 200;

/// Makes recorded text safe for a terminal: control characters other than line feed and tab, and
/// the characters that reorder a line, appear as `\u{…}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe_on_a_terminal) {
        return Cow::Borrowed(text);
    }

    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe_on_a_terminal(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

fn is_unsafe_on_a_terminal(c: char) -> bool {
    match c {
        '\n' | '\t' => false,
        // These change the direction in which the text after them is shown.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    }
}

/// The text on one line, cut to `max_chars` with an ellipsis.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    // The words are joined lazily, so that a huge text costs no more than its excerpt.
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
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// The first few names, and how many more there are.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    first_few_and(names, "")
}

/// As [`listed`], for a list that may have been cut off at a limit.
pub fn listed_at_least(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    first_few_and(names, "at least ")
}

/// As [`listed`], for a list that keeps no more than `limit` names.
pub fn listed_within(names: &[String], limit: usize) -> String {
    if names.len() < limit {
        return listed(names);
    }
    listed_at_least(names)
}

fn first_few_and(names: impl IntoIterator<Item = impl AsRef<str>>, hedge: &str) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names
        .by_ref()
        .take(LISTED_NAMES)
        .map(|name| excerpt(name.as_ref(), LISTED_NAME_CHARS))
        .collect();

    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {hedge}{more} more", first.join(", ")),
    }
}

/// Each folder that the path lies in, the outermost first.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// The text as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let needs_no_quotes = |c: char| c.is_alphanumeric() || "-_./:@+,=".contains(c);
    // To zsh, a word that starts with `=` is the name of a program to look up.
    if !text.is_empty() && !text.starts_with('=') && text.chars().all(needs_no_quotes) {
        return Cow::Borrowed(text);
    }

    Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
}

/// A flag and its value, written so that neither the shell nor our parser mistakes the value.
pub fn shell_flag(flag: &str, value: &str) -> String {
    let joiner = if value.starts_with('-') { '=' } else { ' ' };
    format!("{flag}{joiner}{}", shell_word(value))
}

/// One of our commands, written so that neither the shell nor our parser mistakes an operand.
/// `flags` is empty, or starts with a space. Only more operands may be added to the result.
pub fn shell_command(verb: &str, operands: &[&str], flags: &str) -> String {
    let words: Vec<_> = operands.iter().map(|operand| shell_word(operand)).collect();
    let words = words.join(" ");

    if operands.iter().any(|operand| operand.starts_with('-')) {
        format!("handoff {verb}{flags} -- {words}")
    } else {
        format!("handoff {verb} {words}{flags}")
    }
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

//! Finds the path in a hint such as `` `src/a.rs:10-20` — the parser ``.

use std::ops::Range;

/// What may stand between a path and the reason for it.
const SEPARATORS: [&str; 12] = [
    "（", "：", " — ", " – ", " - ", " -- ", "—", " (", ": ", " # ", " | ", "\n",
];
/// How many occurrences of each separator are tried as the end of the path.
const ENDS_PER_SEPARATOR: usize = 4;

/// What stands before the target of a Markdown link.
const LINK_TARGET: &str = "](";
/// Markdown's bold, and also a glob's any number of folders.
const BOLD: &str = "**";
/// The pairs of marks that people put around a path.
const ENCLOSURES: [(&str, &str); 4] = [(LINK_TARGET, ")"), ("`", "`"), (BOLD, BOLD), ("\"", "\"")];

/// The spans of the hint that may be its path, likeliest first.
pub fn readings(hint: &str) -> Vec<Range<usize>> {
    let start = hint.len() - hint.trim_start().len();

    let mut spans: Vec<_> = ENCLOSURES
        .iter()
        .filter_map(|(open, close)| enclosed_path(hint, open, close))
        .collect();
    for end in possible_ends(hint) {
        if end > start {
            spans.push(start..end);
        }
    }
    if let Some(first_word_length) = hint[start..].find(char::is_whitespace) {
        spans.push(start..start + first_word_length);
    }

    spans
        .into_iter()
        .flat_map(|span| [without_location(hint, &span), span])
        .filter(|span| !span.is_empty())
        .collect()
}

/// What stands between the first pair of these marks, unless the path seems to come before them.
fn enclosed_path(hint: &str, open: &str, close: &str) -> Option<Range<usize>> {
    let (before, after) = hint.split_once(open)?;
    let start = before.len() + open.len();
    let length = if open == BOLD {
        bold_length(before, after)?
    } else {
        after.find(close)?
    };

    let is_link = open == LINK_TARGET && before.trim_start().starts_with('[');
    let follows_a_path = before.contains(['/', '\\', '.']);
    if follows_a_path && !is_link {
        return None;
    }
    Some(start..start + length)
}

/// The length of the bold text that stars open between `before` and `after`; `None` if they are
/// part of a glob.
fn bold_length(before: &str, after: &str) -> Option<usize> {
    let continues_a_path = |c: char| c.is_ascii_alphanumeric() || "/\\*_{[?".contains(c);
    if before.ends_with(continues_a_path) {
        return None;
    }

    let closes = |at: &usize| {
        let rest = after[*at..].strip_prefix(BOLD);
        rest.is_some_and(|rest| !rest.starts_with(continues_a_path))
    };
    let length = after.match_indices('*').map(|(at, _)| at).find(closes)?;

    // `**/tests/**` is a glob, and `**/home/me/a.rs**` is a bold path.
    let text = &after[..length];
    let is_glob = text.starts_with(['/', '\\', '.'])
        && (text.contains('*') || (!text.starts_with('.') && text.ends_with(['/', '\\'])));
    (!is_glob).then_some(length)
}

/// Each place where a path that opens the hint could end, in order.
fn possible_ends(hint: &str) -> Vec<usize> {
    let mut ends: Vec<_> = SEPARATORS
        .iter()
        .flat_map(|separator| hint.match_indices(separator).take(ENDS_PER_SEPARATOR))
        .map(|(at, _)| at)
        .collect();
    ends.push(hint.trim_end().len());
    ends.sort_unstable();
    ends
}

/// Drops a trailing `:42`, `:10-20`, `:13,23`, `#L5` or `:symbol`.
fn without_location(hint: &str, span: &Range<usize>) -> Range<usize> {
    let text = hint[span.clone()].trim_end_matches([' ', ',', ':']);
    let name_start = text.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let name = &text[name_start..];

    let location = name.find(':').or_else(|| name.find("#L"));
    let name_length = location.unwrap_or(name.len());
    span.start..span.start + name_start + name_length
}

pub fn likeliest_path(hint: &str) -> Option<&str> {
    readings(hint).into_iter().next().map(|span| &hint[span])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_reading_is_the_bare_path() {
        for (hint, path) in [
            ("src/a.rs", "src/a.rs"),
            ("src/a.rs — the `Parser` type", "src/a.rs"),
            ("`src/a.rs:10-20` - why", "src/a.rs"),
            ("src/a.rs:13,23 (new)", "src/a.rs"),
            ("**src/a.rs**: why", "src/a.rs"),
            ("[the parser](src/a.rs#L5)", "src/a.rs"),
            ("Parser: `src/a.rs`", "src/a.rs"),
            ("docs/my notes.md — why", "docs/my notes.md"),
            (r"src\win\a.rs:7", r"src\win\a.rs"),
            ("src/**/*.rs — all of it", "src/**/*.rs"),
            ("**/migrations/**", "**/migrations/**"),
            ("**/tests/**/*.rs - why", "**/tests/**/*.rs"),
            ("**/*.sql — the **new** ones", "**/*.sql"),
            ("**/a.sql — the **new** ones", "**/a.sql"),
            ("**src/**/*.rs** — why", "src/**/*.rs"),
            ("**src/**: why", "src/"),
            ("**/home/me/a.rs**", "/home/me/a.rs"),
        ] {
            assert_eq!(&hint[readings(hint)[0].clone()], path, "{hint}");
        }
    }
}

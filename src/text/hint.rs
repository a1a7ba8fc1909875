//! Finds the path in a hint such as `` `src/a.rs:10-20` — the parser ``.

use std::ops::Range;

/// What may stand between a path and the reason for it.
const SEPARATORS: [&str; 12] = [
    "（", "：", " — ", " – ", " - ", " -- ", "—", " (", ": ", " # ", " | ", "\n",
];

/// The stretches of the hint that may be its path, likeliest first.
pub fn readings(hint: &str) -> Vec<Range<usize>> {
    let start = hint.len() - hint.trim_start().len();
    let mut ends: Vec<_> = SEPARATORS
        .iter()
        .flat_map(|separator| hint.match_indices(separator).take(4))
        .map(|(at, _)| at)
        .collect();
    ends.push(hint.trim_end().len());
    ends.retain(|end| *end > start);
    ends.sort_unstable();
    let enclosed = |open: &str, close: &str| {
        let from = hint.find(open)? + open.len();
        Some(from..from + hint[from..].find(close)?)
    };
    // Marks count where they open the hint, or where what comes before them is no path.
    let marked = [("](", ")"), ("`", "`"), ("**", "**"), ("\"", "\"")]
        .into_iter()
        .filter_map(|(open, close)| {
            let inner = enclosed(open, close)?;
            let before = &hint[start..inner.start - open.len()];
            (open == "](" && hint[start..].starts_with('[') || !before.contains(['/', '\\', '.']))
                .then_some(inner)
        });
    let first_word = hint[start..]
        .find(char::is_whitespace)
        .map(|length| start..start + length);
    let spans = marked
        .chain(ends.into_iter().map(|end| start..end))
        .chain(first_word);
    spans
        .flat_map(|span| [without_lines(hint, &span), span])
        .filter(|span| !span.is_empty())
        .collect()
}

/// Drops a trailing `:42`, `:10-20`, `:13,23`, `#L5` or `:symbol`.
fn without_lines(hint: &str, span: &Range<usize>) -> Range<usize> {
    let text = hint[span.clone()].trim_end_matches([' ', ',', ':']);
    let name_start = text.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let end = text[name_start..]
        .find(':')
        .or_else(|| text[name_start..].find("#L"))
        .map_or(text.len(), |at| name_start + at);
    span.start..span.start + end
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
        ] {
            assert_eq!(&hint[readings(hint)[0].clone()], path, "{hint}");
        }
    }
}

//! A block's text without the margin, padding and placeholders around it.

use crate::document::dialect::Dialect;
use crate::document::placeholders::{NO_HINTS, NONE};
use crate::document::stamp;
use crate::text::{escape, is_blank};

/// A value without the marks that people put around it.
pub fn bare(text: &str) -> &str {
    text.trim().trim_matches(['*', '_', '`', '"', ' '])
}

/// A block's text as its writer meant it.
pub fn prose(text: &str, dialect: Dialect) -> String {
    let text = trimmed(text, dialect);
    if dialect == Dialect::Stamped {
        escape::unescape(&text)
    } else {
        text
    }
}

/// A block's text without its margin, our comments, or the blank lines and rules around it.
pub fn trimmed(text: &str, dialect: Dialect) -> String {
    let is_padding = |line: &str| is_blank(line) || (dialect != Dialect::Stamped && is_rule(line));
    let mut lines: Vec<_> = text
        .split('\n')
        .filter(|line| !stamp::is_our_comment(line))
        .skip_while(|line| is_padding(line))
        .collect();
    while lines.last().is_some_and(|line| is_padding(line)) {
        lines.pop();
    }

    // People type above a placeholder or below it, and leave it standing.
    if let [_, .., last] = lines[..]
        && is_placeholder(last.trim_end())
    {
        lines.pop();
    }
    if let [first, _, ..] = lines[..]
        && is_placeholder(first.trim_end())
    {
        lines.remove(0);
    }

    let margin = lines
        .iter()
        .filter(|line| !is_blank(line))
        .map(|line| indent(line))
        .min()
        .unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| unindented(line, margin)).collect();
    let text = lines.join("\n");

    if is_placeholder(&text) {
        return String::new();
    }
    text.trim_end().to_owned()
}

fn is_placeholder(text: &str) -> bool {
    text == NONE || text == NO_HINTS
}

fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= "---".len() && line.chars().all(|c| "-=*_━═─".contains(c))
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The line without up to `margin` of its indent.
pub fn unindented(line: &str, margin: usize) -> &str {
    &line[indent(line).min(margin)..]
}

//! Joins the lines that an editor has wrapped.

use super::bullets::{is_marked_undone, without_bullet};

/// A line at least this long may have been wrapped by an editor.
const WRAPPED_CHARS: usize = 55;

/// Appends a line that continues the text. In Chinese and Japanese no space goes between them.
pub fn append_wrapped(text: &mut String, line: &str) {
    let is_unspaced = |c: char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    let line = line.trim_start();

    text.truncate(text.trim_end().len());
    if !text.ends_with(is_unspaced) || !line.starts_with(is_unspaced) {
        text.push(' ');
    }
    text.push_str(line);
}

/// A paragraph's lines, joined where an editor seems to have wrapped them.
pub fn unwrapped(paragraph: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut may_continue = false;

    for line in paragraph.lines().map(str::trim) {
        if line.is_empty() {
            continue;
        }

        let starts_an_item =
            without_bullet(line) != line || line.starts_with('[') || is_marked_undone(line);
        match lines.last_mut() {
            Some(last) if may_continue && !starts_an_item => append_wrapped(last, line),
            _ => lines.push(line.to_owned()),
        }
        may_continue = line.chars().count() >= WRAPPED_CHARS || line.ends_with(',');
    }
    lines
}

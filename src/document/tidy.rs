//! Undoes what editors and chat windows do to a document.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::stamp;
use crate::error::{Error, Result};
use crate::text::is_blank;

/// The languages of a fence that may hold a whole document.
const DOCUMENT_FENCES: [&str; 6] = ["", "json", "md", "markdown", "yaml", "text"];
const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

/// The text without a fence around all of it, colour codes, no-break spaces or spaces at the ends
/// of lines.
pub fn tidied(text: &str) -> Cow<'_, str> {
    let text = inside_fence(text).unwrap_or(text);

    // In JSON and in our own views, every character is meant.
    if text.trim_start().starts_with('{') || stamp::read(text).is_some() {
        return Cow::Borrowed(text);
    }

    let text = without_colours(text).replace(NO_BREAK_SPACES, " ");
    let lines: Vec<_> = text
        .split('\n')
        .map(|line| line.trim_end_matches([' ', '\t']))
        .collect();
    Cow::Owned(lines.join("\n"))
}

/// The text without the colour codes that a copy from a terminal has.
fn without_colours(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is tested"));

    if !text.contains('\x1b') {
        return Cow::Borrowed(text);
    }
    COLOUR.replace_all(text, "")
}

/// What is inside a fence that stands around the whole text, as it does in a chat window.
fn inside_fence(text: &str) -> Option<&str> {
    let fenced = text.trim().strip_prefix("```")?.strip_suffix("\n```")?;
    let (language, inner) = fenced.split_once('\n')?;

    let is_one_document = DOCUMENT_FENCES.contains(&language.trim()) && !inner.contains("```");
    is_one_document.then_some(inner)
}

/// Refuses a document that no tidying can help. `expected` is what it should hold, such as
/// "a handoff".
pub fn check_readable(name: &str, text: &str, expected: &str) -> Result<()> {
    if is_blank(text) {
        return Err(Error::refused(
            format!("{name} is empty"),
            format!("give a file that holds {expected}"),
        ));
    }
    if stamp::has_conflict_markers(text) {
        return Err(Error::refused(
            format!("{name} holds merge conflict markers"),
            "resolve the conflict first",
        ));
    }
    Ok(())
}

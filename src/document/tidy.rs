//! Undoes what editors and chat windows do to a document.

use std::borrow::Cow;

use super::stamp;

/// The text without a fence around all of it, no-break spaces or spaces at the ends of lines.
pub fn tidied(text: &str) -> Cow<'_, str> {
    let fenced = text
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("\n```")?.split_once('\n'));
    let inner = fenced.filter(|(kind, inner)| {
        ["", "json", "md", "markdown", "yaml", "text"].contains(&kind.trim())
            && !inner.contains("```")
    });
    let text = inner.map_or(text, |(_, inner)| inner);
    // In JSON and in our own views, every character is meant.
    if text.trim_start().starts_with('{') || stamp::read(text).is_some() {
        return text.into();
    }
    let text = text.replace(['\u{a0}', '\u{202f}'], " ");
    text.split('\n')
        .map(|line| line.trim_end_matches([' ', '\t']))
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

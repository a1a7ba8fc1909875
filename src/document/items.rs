//! Turns a block's text into items: bullets, numbers, paragraphs, table rows and lines of code.

use super::dialect::Dialect;
use super::meanings::says_nothing;
use super::pieces::{Piece, pieces};
use super::placeholders::{NO_HINTS, NONE};
use super::stamp;
use crate::model::handoff::Field;
use crate::text::escape;

/// A line at least this long may have been wrapped by an editor.
const WRAPPED_CHARS: usize = 55;

pub struct ListItem {
    pub text: String,
    /// Whether its check box is ticked, if it has one.
    pub checked: Option<bool>,
    /// False for a paragraph or a block of code.
    pub is_bullet: bool,
    /// The number that it was written with.
    pub number: Option<usize>,
}

/// A value without the marks that people put around it.
pub fn bare(text: &str) -> &str {
    text.trim().trim_matches(['*', '_', '`', '"', ' '])
}

/// A block's text without its margin, our comments, or the blank lines and rules around it.
pub fn trimmed(text: &str, dialect: Dialect) -> String {
    let is_frame = |line: &str| {
        line.trim().is_empty()
            || (line.trim().len() > 2 && line.trim().chars().all(|c| "-=*_━═─".contains(c)))
    };
    let mut lines: Vec<_> = text
        .split('\n')
        .filter(|line| !stamp::is_our_comment(line))
        .collect();
    let is_padding = |line: &&str| {
        if dialect == Dialect::Stamped {
            line.trim().is_empty()
        } else {
            is_frame(line)
        }
    };
    lines.truncate(
        lines
            .iter()
            .rposition(|line| !is_padding(line))
            .map_or(0, |last| last + 1),
    );
    lines.drain(..lines.iter().position(|line| !is_padding(line)).unwrap_or(0));
    // People type below a placeholder, or above it.
    for end in [lines.len().saturating_sub(1), 0] {
        if lines.len() > 1 && [NONE, NO_HINTS].contains(&lines[end].trim_end()) {
            lines.remove(end);
        }
    }
    let margins = lines
        .iter()
        .filter(|line| !line.trim().is_empty())
        .map(|line| indent(line));
    let margin = margins.min().unwrap_or(0);
    let text = lines
        .iter()
        .map(|line| &line[indent(line).min(margin)..])
        .collect::<Vec<_>>()
        .join("\n");
    if text == NONE || text == NO_HINTS {
        String::new()
    } else {
        text.trim_end().to_owned()
    }
}

pub fn prose(text: &str, dialect: Dialect) -> String {
    let text = trimmed(text, dialect);
    if dialect == Dialect::Stamped {
        escape::unescape(&text)
    } else {
        text
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub fn items(text: &str, field: Field, dialect: Dialect) -> Vec<ListItem> {
    let text = trimmed(text, dialect);
    let is_code = matches!(field, Field::GrepPatterns | Field::Symbols);
    let a_line_each = is_code || Field::PATHS.contains(&field);
    let mut items: Vec<ListItem> = Vec::new();
    let plain = |text: &str| ListItem {
        text: text.to_owned(),
        checked: None,
        is_bullet: false,
        number: None,
    };
    let mut titles = Vec::new();
    for piece in pieces(&text, !is_code) {
        match piece {
            Piece::Bullet(span) => {
                let number = text[span.clone()]
                    .trim_start()
                    .split(['.', ')'])
                    .next()
                    .and_then(|digits| digits.parse().ok());
                items.extend(
                    bullets(&text[span], dialect, a_line_each)
                        .into_iter()
                        .map(|item| ListItem { number, ..item }),
                );
            }
            Piece::Titles(cells) => {
                titles = cells.into_iter().map(|cell| bare(&text[cell])).collect()
            }
            Piece::Row(cells) => {
                let cells: Vec<_> = cells
                    .into_iter()
                    .map(|cell| text[cell].trim().replace("\\|", "|"))
                    .enumerate()
                    .filter(|(_, cell)| !cell.is_empty())
                    // Without its title, a cell under "Rejected" would read as chosen.
                    .map(|(column, cell)| {
                        match titles
                            .get(column)
                            .filter(|title| !a_line_each && title.contains(char::is_alphabetic))
                        {
                            Some(title) => format!("{title}: {cell}"),
                            None => cell,
                        }
                    })
                    .collect();
                items.push(ListItem {
                    is_bullet: true,
                    ..plain(&cells.join(" — "))
                });
            }
            Piece::Code(_, code) if a_line_each => {
                items.extend(code.lines().map(|line| match dialect {
                    Dialect::Stamped => plain(&escape::unreference(line.trim())),
                    _ => plain(line.trim()),
                }))
            }
            Piece::Code(span, _) => {
                match items.last_mut().filter(|item| item.text.ends_with(':')) {
                    Some(item) => item.text = format!("{}\n{}", item.text, text[span].trim_end()),
                    None => items.push(plain(text[span].trim_end())),
                }
            }
            Piece::Paragraph(span) if a_line_each => items.extend(
                text[span]
                    .lines()
                    .map(|line| plain(without_bullet(line.trim()))),
            ),
            Piece::Paragraph(span) => items.extend(
                unwrapped(&text[span])
                    .into_iter()
                    .map(|line| boxed(without_bullet(&line), false)),
            ),
        }
    }
    if dialect != Dialect::Stamped {
        items.retain(|item| {
            !says_nothing(&item.text) || (is_code && !item.text.to_lowercase().contains("none"))
        });
        for item in items.iter_mut().filter(|_| is_code) {
            let quoted = item
                .text
                .strip_prefix('`')
                .and_then(|rest| rest.strip_suffix('`'))
                .filter(|inner| !inner.contains('`'));
            item.text = quoted.unwrap_or(&item.text).to_owned();
        }
    }
    items.retain(|item| !item.text.trim().is_empty());
    items
}

/// A list item's text. In a list of paths, those nested under it are items too.
fn bullets(source: &str, dialect: Dialect, a_line_each: bool) -> Vec<ListItem> {
    let content = after_marker(source.trim_start()).unwrap_or(source);
    let margin = (source.len() - content.len()).max(2);
    let mut lines = content.trim_end().split('\n');
    let first = lines.next().unwrap_or_default();
    let rest = lines.map(|line| &line[indent(line).min(margin)..]);
    let text = std::iter::once(first)
        .chain(rest)
        .collect::<Vec<_>>()
        .join("\n");
    if dialect == Dialect::Stamped {
        let item = boxed(&text, true);
        return vec![ListItem {
            text: escape::unescape(&item.text),
            ..item
        }];
    }
    let (mut items, mut fenced) = (vec![String::new()], false);
    let mut ends_a_line = false;
    for line in text.split('\n') {
        let is_fence = line.trim_start().starts_with("```");
        let nested = after_marker(line.trim_start()).filter(|_| !fenced);
        let is_own_item = nested.filter(|nested| {
            items[0].len() > 1
                && (a_line_each && nested.contains(['/', '.'])
                    || boxed(nested, true).checked.is_some())
        });
        let Some(item) = items.last_mut() else { break };
        match is_own_item {
            Some(nested) => items.push(nested.to_owned()),
            None if item.is_empty() => item.push_str(line),
            None if nested.is_some()
                || fenced
                || is_fence
                || ends_a_line
                || line.trim().is_empty()
                || line.starts_with('|') =>
            {
                item.extend(["\n", line])
            }
            None => *item = joined(std::mem::take(item), line),
        }
        fenced ^= is_fence;
        ends_a_line = is_fence || line.trim().is_empty();
    }
    items.iter().map(|item| boxed(item.trim(), true)).collect()
}

fn after_marker(line: &str) -> Option<&str> {
    let rest = match line.trim_start_matches(|c: char| c.is_ascii_digit()) {
        rest if rest.len() < line.len() => rest.strip_prefix(['.', ')'])?,
        rest => rest.strip_prefix(['-', '*', '+'])?,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace))
        .then(|| rest.trim_start_matches([' ', '\t']))
}

fn boxed(text: &str, is_bullet: bool) -> ListItem {
    let boxes = [("[ ]", false), ("[x]", true), ("[X]", true)];
    let found = boxes.into_iter().find_map(|(mark, checked)| {
        Some((text.strip_prefix(mark)?.strip_prefix([' ', '\t'])?, checked))
    });
    ListItem {
        text: found.map_or(text, |(rest, _)| rest).to_owned(),
        checked: found.map(|(_, checked)| checked),
        is_bullet,
        number: None,
    }
}

/// Whether the text opens with a mark that says it is not done.
pub fn is_marked_undone(text: &str) -> bool {
    text.starts_with(['❌', '⬜', '☐', '✗', '✘', '🔲', '🚧', '⏳', '⛔', '🚫'])
}

/// The line without a bullet that Markdown does not know, such as `•` or an emoji.
fn without_bullet(line: &str) -> &str {
    let is_symbol = |c: char| matches!(c, '•' | '·' | '‣' | '–' | '—' | '・' | '\u{200d}' | '\u{fe0f}' | '\u{2190}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}');
    let unspaced = line
        .strip_prefix('-')
        .filter(|rest| rest.starts_with(char::is_uppercase));
    let unadorned = if is_marked_undone(line) {
        line
    } else {
        line.trim_start_matches(is_symbol)
    };
    let rest = after_marker(line)
        .or(unspaced)
        .unwrap_or(unadorned)
        .trim_start();
    if rest.is_empty() { line } else { rest }
}

fn joined(mut start: String, next: &str) -> String {
    start.truncate(start.trim_end().len());
    let unspaced = |c: char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    let gap = if start.ends_with(unspaced) && next.trim_start().starts_with(unspaced) {
        ""
    } else {
        " "
    };
    start.extend([gap, next.trim_start()]);
    start
}

/// A paragraph's lines, joined where an editor seems to have wrapped them.
fn unwrapped(paragraph: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut was_long = false;
    for line in paragraph
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        let is_bullet =
            without_bullet(line) != line || line.starts_with('[') || is_marked_undone(line);
        match lines.last_mut().filter(|_| was_long && !is_bullet) {
            Some(last) => *last = joined(std::mem::take(last), line),
            None => lines.push(line.to_owned()),
        }
        was_long = line.chars().count() >= WRAPPED_CHARS || line.ends_with(',');
    }
    lines
}

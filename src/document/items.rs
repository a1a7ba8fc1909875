//! Turns a block's text into items: bullets, numbers, paragraphs, table rows and lines of code.

use std::ops::Range;

use pulldown_cmark::Options;

use super::dialect::Dialect;
use super::meanings::says_nothing;
use super::pieces::{Piece, pieces};
use super::placeholders::{NO_HINTS, NONE};
use super::stamp;
use crate::model::handoff::FieldKind;
use crate::text::{escape, is_blank};

/// A line at least this long may have been wrapped by an editor.
const WRAPPED_CHARS: usize = 55;
/// The lines after an item's first lose at least this much of their indent, as under `- `.
const BULLET_MARGIN: usize = 2;

pub const TICKS: [char; 4] = ['✅', '✓', '✔', '☑'];

pub struct ListItem {
    pub text: String,
    /// Whether its check box is ticked, if it has one.
    pub checked: Option<bool>,
    /// False for a paragraph or a block of code.
    pub is_bullet: bool,
    /// The number that it was written with.
    pub number: Option<usize>,
    /// True if it had a tick as its bullet.
    pub is_ticked: bool,
    /// For a row of a table, its cells.
    pub cells: Vec<String>,
}

impl ListItem {
    fn plain(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            checked: None,
            is_bullet: false,
            number: None,
            is_ticked: false,
            cells: Vec::new(),
        }
    }

    /// An item whose text may open with a check box.
    fn checkable(text: &str) -> Self {
        match split_check_box(text) {
            Some((is_ticked, rest)) => Self {
                checked: Some(is_ticked),
                ..Self::plain(rest)
            },
            None => Self::plain(text),
        }
    }

    fn bulleted(self) -> Self {
        Self {
            is_bullet: true,
            ..self
        }
    }
}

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
fn trimmed(text: &str, dialect: Dialect) -> String {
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
fn unindented(line: &str, margin: usize) -> &str {
    &line[indent(line).min(margin)..]
}

/// The items of a list of sentences.
pub fn prose_items(text: &str, dialect: Dialect) -> Vec<ListItem> {
    items(text, FieldKind::Prose, dialect)
}

/// The items of a list of this kind.
pub fn items(text: &str, kind: FieldKind, dialect: Dialect) -> Vec<ListItem> {
    let mut items = all_items(text, kind, dialect);

    // Our own views hold exactly what was recorded. People write "none" for an empty list.
    if dialect != Dialect::Stamped {
        if kind == FieldKind::Code {
            tidy_code(&mut items);
        } else {
            items.retain(|item| !says_nothing(&item.text));
        }
    }
    items
}

/// As [`items`], with those that only say "none".
pub fn all_items(text: &str, kind: FieldKind, dialect: Dialect) -> Vec<ListItem> {
    let text = trimmed(text, dialect);
    // In code, `|` is part of a pattern and makes no table.
    let options = if kind == FieldKind::Code {
        Options::empty()
    } else {
        Options::ENABLE_TABLES
    };

    let mut reader = ListReader {
        text: &text,
        dialect,
        is_one_per_line: matches!(kind, FieldKind::Code | FieldKind::Path),
        column_titles: Vec::new(),
        items: Vec::new(),
    };
    for piece in pieces(&text, options) {
        reader.take_piece(piece);
    }

    let mut items = reader.items;
    items.retain(|item| !is_blank(&item.text));
    items
}

fn tidy_code(items: &mut Vec<ListItem>) {
    // A word such as `null` or `empty` may well be the name of something.
    items.retain(|item| !(says_nothing(&item.text) && item.text.to_lowercase().contains("none")));

    for item in items {
        if let Some(rest) = item.text.strip_prefix('`')
            && let Some(code) = rest.strip_suffix('`')
            && !code.contains('`')
        {
            item.text = code.to_owned();
        }
    }
}

struct ListReader<'a> {
    text: &'a str,
    dialect: Dialect,
    /// True for paths and code, where each line of a paragraph is an item of its own.
    is_one_per_line: bool,
    /// The head of the latest table.
    column_titles: Vec<&'a str>,
    items: Vec<ListItem>,
}

impl ListReader<'_> {
    fn take_piece(&mut self, piece: Piece) {
        let text = self.text;
        match piece {
            Piece::Bullet(span) => self.take_bullet(&text[span]),
            Piece::Titles(cells) => {
                self.column_titles = cells.into_iter().map(|cell| bare(&text[cell])).collect();
            }
            Piece::Row(cells) => self.take_row(cells),
            Piece::Code { content, .. } if self.is_one_per_line => self.take_code_lines(&content),
            Piece::Code { span, .. } => self.take_code_block(text[span].trim_end()),
            Piece::Paragraph(span) => self.take_paragraph(&text[span]),
        }
    }

    fn take_bullet(&mut self, source: &str) {
        let number = leading_number(source);
        let text = bullet_content(source);

        if self.dialect == Dialect::Stamped {
            let mut item = ListItem::checkable(&text).bulleted();
            item.text = escape::unescape(&item.text);
            self.items.push(ListItem { number, ..item });
            return;
        }

        let mut texts = self.split_nested_items(&text);

        // A line above items with boxes of their own is their label, unless it has a box too.
        let mut label = String::new();
        if let [outer, _, ..] = &texts[..]
            && !self.is_one_per_line
            && !self.is_own_item(outer)
            && !outer.contains('\n')
        {
            let words = texts.remove(0).replace("**", "");
            label = format!("{}: ", words.trim_end_matches([':', '：', ' ']));
        }

        for text in texts {
            let mut item = ListItem::checkable(text.trim()).bulleted();
            item.is_ticked = item.text.starts_with(TICKS);
            item.text.insert_str(0, &label);
            self.items.push(ListItem { number, ..item });
        }
    }

    /// A bullet's text with its wrapped lines joined, and then the nested bullets that are items
    /// in their own right.
    fn split_nested_items(&self, text: &str) -> Vec<String> {
        let mut items: Vec<String> = Vec::new();
        let mut item = String::new();
        let mut in_fence = false;
        let mut follows_a_break = false;

        for line in text.split('\n') {
            let is_fence = line.trim_start().starts_with("```");
            let is_break = is_fence || is_blank(line);
            let nested = if in_fence {
                None
            } else {
                after_list_marker(line.trim_start())
            };

            let outer_has_text = !items.is_empty() || item.len() > 1;
            let starts_a_line = nested.is_some()
                || in_fence
                || is_break
                || follows_a_break
                || line.starts_with('|');
            if let Some(nested) = nested
                && outer_has_text
                && self.is_own_item(nested)
            {
                items.push(item);
                item = nested.to_owned();
            } else if item.is_empty() {
                item.push_str(line);
            } else if starts_a_line {
                item.push('\n');
                item.push_str(line);
            } else {
                append_wrapped(&mut item, line);
            }

            if is_fence {
                in_fence = !in_fence;
            }
            follows_a_break = is_break;
        }

        items.push(item);
        items
    }

    /// A nested bullet is an item if it has a check box, or is a path in a list of paths.
    fn is_own_item(&self, nested: &str) -> bool {
        split_check_box(nested).is_some() || (self.is_one_per_line && nested.contains(['/', '.']))
    }

    fn take_row(&mut self, cells: Vec<Range<usize>>) {
        let mut texts = Vec::new();
        let mut plain_cells = Vec::new();
        for (column, cell) in cells.into_iter().enumerate() {
            let cell = self.text[cell].trim().replace("\\|", "|");
            if cell.is_empty() {
                continue;
            }

            plain_cells.push(cell.clone());

            // Without its title, a cell under "Rejected" would read as chosen.
            let title = self.column_titles.get(column).unwrap_or(&"");
            if !self.is_one_per_line && title.contains(char::is_alphabetic) {
                texts.push(format!("{title}: {cell}"));
            } else {
                texts.push(cell);
            }
        }

        self.items.push(ListItem {
            cells: plain_cells,
            ..ListItem::plain(&texts.join(" — ")).bulleted()
        });
    }

    fn take_code_lines(&mut self, code: &str) {
        for line in code.lines().map(str::trim) {
            if self.dialect == Dialect::Stamped {
                self.items.push(ListItem::plain(&escape::unreference(line)));
            } else {
                self.items.push(ListItem::plain(line));
            }
        }
    }

    /// A block of code belongs to an item that introduces it with a colon.
    fn take_code_block(&mut self, block: &str) {
        match self.items.last_mut() {
            Some(item) if item.text.ends_with(':') => {
                item.text.push('\n');
                item.text.push_str(block);
            }
            _ => self.items.push(ListItem::plain(block)),
        }
    }

    fn take_paragraph(&mut self, paragraph: &str) {
        if self.is_one_per_line {
            for line in paragraph.lines() {
                self.items
                    .push(ListItem::plain(without_bullet(line.trim())));
            }
        } else {
            for line in unwrapped(paragraph) {
                let text = without_bullet(&line);
                self.items.push(ListItem {
                    is_ticked: line.starts_with(TICKS),
                    is_bullet: text != line,
                    ..ListItem::checkable(text)
                });
            }
        }
    }
}

/// The number of an item that is written as `3.` or `3)`.
fn leading_number(source: &str) -> Option<usize> {
    let digits = source.trim_start().split(['.', ')']).next()?;
    digits.parse().ok()
}

/// A list item's text without its marker, and without the indent that goes with that.
fn bullet_content(source: &str) -> String {
    let content = after_list_marker(source.trim_start()).unwrap_or(source);
    let margin = (source.len() - content.len()).max(BULLET_MARGIN);

    let mut lines = content.trim_end().split('\n');
    let mut text = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        text.push('\n');
        text.push_str(unindented(line, margin));
    }
    text
}

/// The text after a Markdown bullet or number, if the line opens with one.
pub fn after_list_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_digits.len() < line.len() {
        after_digits.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+'])?
    };

    if !rest.is_empty() && !rest.starts_with(char::is_whitespace) {
        return None;
    }
    Some(rest.trim_start_matches([' ', '\t']))
}

/// Whether the check box that the text opens with is ticked, and the text after it.
fn split_check_box(text: &str) -> Option<(bool, &str)> {
    let (check_box, rest) = text.split_at_checked("[ ]".len())?;
    let rest = rest.strip_prefix([' ', '\t'])?;

    match check_box {
        "[ ]" => Some((false, rest)),
        "[x]" | "[X]" => Some((true, rest)),
        _ => None,
    }
}

/// Whether the text opens with a mark that says it is not done.
fn is_marked_undone(text: &str) -> bool {
    text.starts_with(['❌', '⬜', '☐', '✗', '✘', '🔲', '🚧', '⏳', '⛔', '🚫'])
}

/// The line without its bullet, even one that Markdown does not know, such as `•` or an emoji.
fn without_bullet(line: &str) -> &str {
    let rest = if let Some(rest) = after_list_marker(line) {
        rest
    } else if let Some(rest) = line.strip_prefix('-')
        && rest.starts_with(char::is_uppercase)
    {
        rest
    } else if is_marked_undone(line) {
        // This mark says something, so it stays.
        line
    } else {
        line.trim_start_matches(is_bullet_symbol)
    };

    match rest.trim_start() {
        "" => line,
        rest => rest,
    }
}

fn is_bullet_symbol(c: char) -> bool {
    matches!(
        c,
        '•' | '·' | '‣' | '–' | '—' | '・'
            | '\u{200d}' | '\u{fe0f}' // The invisible parts of an emoji
            | '\u{2190}'..='\u{2bff}' // Arrows, shapes and dingbats
            | '\u{1f300}'..='\u{1faff}' // Emoji
    )
}

/// Appends a line that continues the text. In Chinese and Japanese no space goes between them.
fn append_wrapped(text: &mut String, line: &str) {
    let is_unspaced = |c: char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    let line = line.trim_start();

    text.truncate(text.trim_end().len());
    if !text.ends_with(is_unspaced) || !line.starts_with(is_unspaced) {
        text.push(' ');
    }
    text.push_str(line);
}

/// A paragraph's lines, joined where an editor seems to have wrapped them.
fn unwrapped(paragraph: &str) -> Vec<String> {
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

//! Turns a block's text into items: bullets, numbers, paragraphs, table rows and lines of code.

use std::ops::Range;

use pulldown_cmark::Options;

use super::block_text::{bare, trimmed};
use super::bullets::{
    TICKS, after_list_marker, bullet_content, leading_number, split_check_box, without_bullet,
};
use super::wrapping::{append_wrapped, unwrapped};
use crate::document::dialect::Dialect;
use crate::document::meanings::says_nothing;
use crate::document::pieces::{Piece, pieces};
use crate::model::handoff::FieldKind;
use crate::text::{escape, is_blank};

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

//! Tells what form a handoff is in, and reads one that is in our own.

use std::borrow::Cow;

use indexmap::IndexSet;
use serde::de::IgnoredAny;

use super::brief::as_plain_handoff;
use super::dialect::Dialect;
use super::front_matter::{self, Entry};
use super::items::{self, ListItem, bare};
use super::json::{foreign_object, read_json};
use super::meanings::{self, Meaning, Meanings};
use super::note;
use super::outline::{Block, outline};
use super::parsed::{Document, VALUE_CHARS};
use super::placeholders::recorded_heading;
use super::stamp;
use super::tidy::{check_readable, tidied};
use crate::error::Result;
use crate::model::handoff::{Field, FieldKind};

/// Reads Markdown, plain text, JSON or YAML. `name` is what errors call it.
pub fn read_handoff(name: &str, text: &str, meanings: &Meanings) -> Result<Document> {
    let text = tidied(text);
    check_readable(name, &text, "a handoff")?;

    if is_meant_as_json(name, &text) && foreign_object(&text).is_none() {
        return read_json(&text, meanings).map_err(|error| error.within(name));
    }

    let markdown = as_markdown(name, &text);
    Ok(match dialect_of(&markdown) {
        Dialect::Free => note::read(&markdown, meanings),
        dialect => read_our_form(&markdown, meanings, dialect),
    })
}

/// A [`tidied`] document as Markdown, whatever it was written in.
pub fn as_markdown<'a>(name: &str, text: &'a str) -> Cow<'a, str> {
    let meanings = Meanings::default();
    if let Some(object) = foreign_object(text) {
        return note::of_json(&object, &meanings).into();
    }

    let name = name.to_lowercase();
    if (name.ends_with(".yaml") || name.ends_with(".yml") || looks_like_yaml(text))
        && let Some(markdown) = note::of_yaml(text, &meanings)
    {
        return markdown.into();
    }
    as_plain_handoff(text)
}

/// Whether each line at the margin is a key such as `done_this_session`, or an item of a list. This
/// is how YAML is known where the text comes with no file name.
fn looks_like_yaml(text: &str) -> bool {
    let (_, body) = front_matter::split(text);
    let is_a_key = |line: &str| {
        let key = line.split_once(':').map_or("", |(key, _)| key);
        !key.is_empty() && key.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };

    let outermost: Vec<_> = body
        .lines()
        .filter(|line| line.starts_with(|c: char| !c.is_whitespace()))
        .filter(|line| !line.starts_with("- "))
        .collect();
    outermost.len() > 2 && outermost.into_iter().all(is_a_key)
}

/// Broken JSON counts too, so that it is refused and not taken for prose.
fn is_meant_as_json(name: &str, text: &str) -> bool {
    let opening: String = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(2)
        .collect();

    matches!(opening.as_str(), "{\"" | "{}" | "{'" | "[{" | "[]" | "[\"")
        || name.ends_with(".json")
        || serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn read_our_form(text: &str, meanings: &Meanings, dialect: Dialect) -> Document {
    let (entries, body) = front_matter::split(text);

    let mut document = Document::default();
    if let Some(stamp) = stamp::read(text)
        && stamp.unedited
    {
        document.view_of = Some(stamp.event);
    }

    let unknown_entries = document.take_front_matter(&entries, meanings);
    document.take_body(body, meanings, dialect);
    if !unknown_entries.is_empty() {
        document.add_section("Front matter", unknown_entries.join("\n"));
    }
    document.settle_status();
    document
}

fn dialect_of(text: &str) -> Dialect {
    let (entries, _) = front_matter::split(text);
    let has_key = |key| {
        let is_it = |entry: &Entry| entry.key.eq_ignore_ascii_case(key);
        entries.iter().any(is_it)
    };
    let says_when_or_who = has_key("session_id") || has_key("timestamp");

    // An edited stamp outside the front matter may only be quoted from one of our views.
    if stamp::read(text).is_some_and(|stamp| stamp.unedited || has_key("stamp")) {
        Dialect::Stamped
    } else if has_key("task") && has_key("status") && says_when_or_who && !has_key("phase") {
        Dialect::Formal
    } else {
        Dialect::Free
    }
}

/// The headings that say more than their meaning does, such as "Done (not pushed)".
fn wordy_headings(blocks: &[Block], meanings: &Meanings) -> IndexSet<String> {
    blocks
        .iter()
        .filter(|block| !block.is_group && !matches!(block.meaning, None | Some(Meaning::Title)))
        .filter(|block| meanings.says_more(&block.heading))
        .map(|block| block.heading.clone())
        .collect()
}

/// The list that an item belongs in, and its text there. A check box may move it to another list
/// than the one that it was written in.
fn place_item(item: ListItem, field: Field) -> (Field, String) {
    let is_about_work = matches!(
        field,
        Field::Accomplished | Field::InProgress | Field::NextSteps
    );
    if !is_about_work {
        let check_box = match item.checked {
            Some(true) => "[x] ",
            Some(false) => "[ ] ",
            None => "",
        };
        return (field, format!("{check_box}{}", item.text));
    }

    match item.checked {
        Some(true) => (Field::Accomplished, item.text),
        Some(false) if field == Field::Accomplished => (Field::NextSteps, item.text),
        _ => (field, item.text),
    }
}

impl Document {
    /// Takes everything below the front matter.
    fn take_body(&mut self, body: &str, meanings: &Meanings, dialect: Dialect) {
        let blocks = outline(body, meanings, dialect);
        for block in &blocks {
            self.take_block(block, dialect);
        }

        // Our own views have plain headings.
        if dialect != Dialect::Stamped {
            self.list_lost_headings(wordy_headings(&blocks, meanings));
        }
    }

    fn take_block(&mut self, block: &Block, dialect: Dialect) {
        let text = items::prose(&block.text, dialect);

        // In our own views, any heading but those of the handoff's parts is a recorded section's.
        if let Some(meaning) = block.meaning
            && (meaning.is_part() || dialect != Dialect::Stamped)
            && self.try_take_block(block, meaning, &text, dialect)
        {
            return;
        }
        if block.heading.is_empty() && text.is_empty() {
            return;
        }

        if dialect == Dialect::Stamped {
            self.add_section(&recorded_heading(&block.heading), text);
        } else {
            self.add_section(&block.heading, text);
        }
    }

    /// Takes a block by its meaning. Gives false if that would lose some of its words.
    fn try_take_block(
        &mut self,
        block: &Block,
        meaning: Meaning,
        text: &str,
        dialect: Dialect,
    ) -> bool {
        match meaning {
            Meaning::List(field) => {
                self.take_items(block, field, dialect);
                true
            }
            Meaning::Notes => {
                let says_nothing = dialect != Dialect::Stamped && meanings::says_nothing(text);
                self.add_notes(if says_nothing { "" } else { text });
                true
            }
            // With no text of their own, these only stand above other blocks.
            Meaning::Hints => text.is_empty(),
            Meaning::Title => text.is_empty() && note::is_generic_title(&block.heading),
            _ if meaning.is_one_value() => {
                let is_a_value = !text.contains('\n') && text.chars().count() <= VALUE_CHARS;
                is_a_value && self.try_take_value(meaning, bare(text))
            }
            _ => false,
        }
    }

    fn take_items(&mut self, block: &Block, field: Field, dialect: Dialect) {
        let items = items::items(&block.text, field.kind(), dialect);
        let holds_paths = field.kind() == FieldKind::Path;

        // A subheading above prose or above nothing is itself the item, and its text the detail.
        let has_prose = !holds_paths && items.iter().any(|item| !item.is_bullet);
        if block.is_group && (items.is_empty() || has_prose) {
            let detail = items::prose(&block.text, dialect);
            let item = format!("{}\n{detail}", block.heading);
            self.list(field).push(item.trim_end().to_owned());
            return;
        }

        // A heading with no items still says that its list is empty.
        self.list(field);
        for item in items {
            let (field, text) = place_item(item, field);
            let text = if !block.is_group {
                text
            } else if holds_paths {
                format!("{text} ({})", block.heading)
            } else {
                format!("{}: {text}", block.heading.trim_end_matches(':'))
            };
            self.list(field).push(text);
        }
    }
}

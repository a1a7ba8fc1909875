//! Builds a handoff from a Markdown or plain-text document. What fits no field becomes a section.

use super::dialect::Dialect;
use super::front_matter::{self, Value};
use super::items::{self, bare};
use super::meanings::{self, Meaning, Meanings};
use super::outline::{Block, outline};
use super::parsed::Document;
use super::placeholders::{KEPT, UNTITLED};
use super::sessions::date_in;
use super::stamp;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::handoff::{Field, Section};
use crate::text::escape;
use crate::text::is_blank;

/// A longer text under "Status" or "Goal" is prose, not a value.
const VALUE_CHARS: usize = 200;

/// Any more of them are only in the source.
const WORDY_HEADINGS: usize = 1000;

/// Reads Markdown, plain text or JSON. `name` is what errors call it.
pub fn read_handoff(name: &str, text: &str, meanings: &Meanings) -> Result<Document> {
    let text = &*super::tidy::tidied(text);
    if is_blank(text) {
        return Err(Error::refused(
            format!("{name} is empty"),
            "give a file that holds a handoff",
        ));
    }
    if stamp::has_conflict_markers(text) {
        return Err(Error::refused(
            format!("{name} holds merge conflict markers"),
            "resolve the conflict first",
        ));
    }
    let opening: String = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(2)
        .collect();
    if matches!(&*opening, "{\"" | "{}" | "{'" | "[{" | "[]" | "[\"")
        || name.ends_with(".json")
        || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
    {
        return super::json::read_json(text, meanings).map_err(|error| error.within(name));
    }
    let text = &*super::brief::as_plain_handoff(text);
    let stamp = stamp::read(text);
    let (entries, body) = front_matter::split(text);
    let has = |key| {
        entries
            .iter()
            .any(|entry| entry.key.eq_ignore_ascii_case(key))
    };
    let dialect = match stamp {
        Some(_) if has("stamp") || stamp.is_some_and(|stamp| stamp.unedited) => Dialect::Stamped,
        _ if has("task") && has("status") => Dialect::Formal,
        _ => Dialect::Free,
    };
    let mut document = Document {
        view_of: stamp
            .filter(|stamp| stamp.unedited)
            .map(|stamp| stamp.event),
        ..Document::default()
    };
    let unknown: Vec<_> = entries
        .into_iter()
        .filter(|entry| !document.take_entry(entry, meanings))
        .map(|entry| entry.source)
        .collect();
    let mut blocks = outline(body, meanings, dialect);
    let wordy: indexmap::IndexSet<_> = blocks
        .iter()
        .filter(|block| {
            dialect != Dialect::Stamped
                && !block.is_group
                && block
                    .meaning
                    .is_some_and(|meaning| meaning != Meaning::Title)
        })
        .filter(|block| meanings.says_more(&block.heading))
        .map(|block| block.heading.clone())
        .collect();
    let title = blocks
        .iter()
        .position(|block| block.meaning == Some(Meaning::Title));
    if document.handoff.task.is_none()
        && dialect != Dialect::Stamped
        && !blocks
            .iter_mut()
            .any(|block| document.take_task(block, dialect))
        && let Some(title) = title
    {
        document.take_title(&mut blocks[title]);
    }
    let dated = blocks
        .iter()
        .filter(|block| matches!(block.meaning, Some(Meaning::Title | Meaning::State)))
        .filter_map(|block| date_in(&block.heading))
        .max();
    blocks
        .iter()
        .for_each(|block| document.take_block(block, dialect));
    document.time = document.time.or(dated);
    let is_kept = |heading: &String| {
        document
            .handoff
            .sections
            .iter()
            .flatten()
            .any(|section| section.heading == *heading)
    };
    let unkept: Vec<_> = wordy
        .into_iter()
        .take(WORDY_HEADINGS)
        .filter(|heading| !is_kept(heading))
        .collect();
    if !unkept.is_empty() {
        document.keep(Section::HEADINGS, format!("- {}", unkept.join("\n- ")));
    }
    if !unknown.is_empty() {
        document.keep("Front matter", unknown.join("\n"));
    }
    document.settle_status(dialect);
    Ok(document)
}

impl Document {
    fn take_entry(&mut self, entry: &front_matter::Entry, meanings: &Meanings) -> bool {
        match (
            &entry.value,
            entry.key.to_lowercase().as_str(),
            meanings.of_exact(&entry.key),
        ) {
            (Value::Text(text), "stamp", _) => stamp::read(text).is_some(),
            (Value::Text(text), "feature" | "plan_id", _) => {
                self.handoff.source_feature =
                    Some(text.clone()).filter(|name| limits::check_name("feature", name).is_ok());
                self.handoff.source_feature.is_some()
            }
            // Quoted, even a number is the task.
            (Value::Text(text), "task", _)
                if entry.source.ends_with(['"', '\'']) && !is_blank(text) =>
            {
                self.handoff.task.replace(text.clone()).is_none()
            }
            (Value::List(items), _, Some(Meaning::List(field))) => {
                self.list(field).extend(items.iter().cloned());
                true
            }
            (Value::Text(text), _, Some(meaning)) => self.take_value(meaning, text),
            _ => false,
        }
    }

    /// Takes the first paragraph under "Goal" as the task, and leaves any more to be kept.
    fn take_task(&mut self, block: &mut Block, dialect: Dialect) -> bool {
        if block.meaning != Some(Meaning::Task) {
            return false;
        }
        let items = items::items(&block.text, Field::Blockers, dialect);
        let Some(first) = items.first().map(|item| &item.text) else {
            return false;
        };
        let task = crate::text::excerpt(first, VALUE_CHARS);
        if !self.take_value(Meaning::Task, &task) {
            return false;
        }
        if items.len() == 1 && task == *first {
            *block = Block::default();
        }
        true
    }

    /// Takes the title as the task, without a leading "Handoff:".
    fn take_title(&mut self, title: &mut Block) {
        let parts = [": ", " — ", " – ", " - ", "："]
            .iter()
            .filter_map(|separator| title.heading.split_once(separator));
        let specific = parts
            .into_iter()
            .find(|(kind, _)| meanings::is_generic_title(kind))
            .map_or(&*title.heading, |(_, rest)| rest);
        if !meanings::is_generic_title(specific) && self.take_value(Meaning::Task, specific.trim())
        {
            self.time = self.time.or(date_in(&title.heading));
            title.heading.clear();
        }
    }

    fn take_block(&mut self, block: &Block, dialect: Dialect) {
        let text = items::prose(&block.text, dialect);
        let is_value = !text.contains('\n') && text.chars().count() <= VALUE_CHARS;
        match block
            .meaning
            .filter(|meaning| meaning.is_part() || dialect != Dialect::Stamped)
        {
            Some(Meaning::List(field)) => self.take_items(block, field, dialect),
            Some(Meaning::Notes) => self.add_notes(
                if dialect != Dialect::Stamped && meanings::says_nothing(&text) {
                    ""
                } else {
                    &text
                },
            ),
            Some(Meaning::Checklist) if is_checklist(block, dialect) => {
                self.take_items(block, Field::NextSteps, dialect)
            }
            Some(Meaning::Hints | Meaning::State | Meaning::Checklist)
                if text.is_empty() && date_in(&block.heading).is_none() => {}
            Some(meaning)
                if meaning.is_one_value() && is_value && self.take_value(meaning, bare(&text)) => {}
            Some(Meaning::Title)
                if meanings::is_generic_title(&block.heading) && text.is_empty() => {}
            _ if block.heading.is_empty() && text.is_empty() => {}
            _ if dialect == Dialect::Stamped => {
                let heading = block
                    .heading
                    .strip_suffix(KEPT)
                    .map_or(&*block.heading, str::trim_end);
                self.keep(
                    &escape::unreference(if block.heading == UNTITLED {
                        ""
                    } else {
                        heading
                    }),
                    text,
                );
            }
            _ => self.keep(&block.heading, text),
        }
    }

    fn take_items(&mut self, block: &Block, field: Field, dialect: Dialect) {
        let items = items::items(&block.text, field, dialect);
        let is_path = Field::PATHS.contains(&field);
        if block.is_group
            && (items.is_empty() || (!is_path && items.iter().any(|item| !item.is_bullet)))
        {
            // The subheading is the item, and the text under it the detail.
            let detail = items::prose(&block.text, dialect);
            return self
                .list(field)
                .push(format!("{}\n{detail}", block.heading).trim_end().to_owned());
        }
        self.list(field);
        for item in items {
            let about_work = matches!(
                field,
                Field::Accomplished | Field::InProgress | Field::NextSteps
            );
            let (field, text) = match item.checked {
                Some(true) if about_work => (Field::Accomplished, item.text),
                Some(false) if field == Field::Accomplished => (Field::NextSteps, item.text),
                Some(checked) if !about_work => (
                    field,
                    format!("[{}] {}", if checked { 'x' } else { ' ' }, item.text),
                ),
                None if field == Field::Accomplished
                    && dialect == Dialect::Free
                    && items::is_marked_undone(&item.text) =>
                {
                    (Field::NextSteps, item.text)
                }
                _ => (field, item.text),
            };
            self.list(field).push(match (block.is_group, is_path) {
                (true, true) => format!("{text} ({})", block.heading),
                (true, false) => format!("{}: {text}", block.heading.trim_end_matches(':')),
                (false, _) => text,
            });
        }
    }
}

fn is_checklist(block: &Block, dialect: Dialect) -> bool {
    let items = items::items(&block.text, Field::NextSteps, dialect);
    !items.is_empty() && items.iter().all(|item| item.checked.is_some())
}

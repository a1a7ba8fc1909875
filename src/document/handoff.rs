//! Builds a handoff from a Markdown or plain-text document. What fits no field becomes a section.

use indexmap::IndexSet;
use serde::de::IgnoredAny;

use super::brief::as_plain_handoff;
use super::dialect::Dialect;
use super::front_matter::{self, Entry, Value};
use super::items::{self, ListItem, bare};
use super::json::read_json;
use super::meanings::{self, Meaning, Meanings};
use super::outline::{Block, outline};
use super::parsed::{Document, VALUE_CHARS};
use super::placeholders::recorded_heading;
use super::sessions::date_in;
use super::stamp::{self, Stamp};
use super::tidy::{check_readable, tidied};
use crate::error::Result;
use crate::event::Timestamp;
use crate::limits;
use crate::model::handoff::{Field, FieldKind, Section};
use crate::text::{excerpt, is_blank};

/// How many headings that say more than their meaning are listed. Any more are only in the source.
const WORDY_HEADINGS: usize = 1000;
/// What may stand between "Handoff" and the task in a title.
const TITLE_SEPARATORS: [&str; 5] = [": ", " — ", " – ", " - ", "："];

/// Reads Markdown, plain text or JSON. `name` is what errors call it.
pub fn read_handoff(name: &str, text: &str, meanings: &Meanings) -> Result<Document> {
    let text = tidied(text);
    check_readable(name, &text, "a handoff")?;

    if is_meant_as_json(name, &text) {
        return read_json(&text, meanings).map_err(|error| error.within(name));
    }
    Ok(read_markdown(&as_plain_handoff(&text), meanings))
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

fn read_markdown(text: &str, meanings: &Meanings) -> Document {
    let stamp = stamp::read(text);
    let (entries, body) = front_matter::split(text);
    let dialect = dialect_of(stamp, &entries);

    let mut document = Document::default();
    if let Some(stamp) = stamp
        && stamp.unedited
    {
        document.view_of = Some(stamp.event);
    }

    let mut unknown_entries = Vec::new();
    for entry in entries {
        if !document.try_take_entry(&entry, meanings) {
            unknown_entries.push(entry.source);
        }
    }

    document.take_body(body, meanings, dialect);
    if !unknown_entries.is_empty() {
        document.add_section("Front matter", unknown_entries.join("\n"));
    }
    document.settle_status(dialect);
    document
}

fn dialect_of(stamp: Option<Stamp>, front_matter: &[Entry]) -> Dialect {
    let has_key = |key| {
        front_matter
            .iter()
            .any(|entry| entry.key.eq_ignore_ascii_case(key))
    };

    // An edited stamp outside the front matter may only be quoted from one of our views.
    if stamp.is_some_and(|stamp| stamp.unedited || has_key("stamp")) {
        Dialect::Stamped
    } else if has_key("task") && has_key("status") {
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

/// The latest date in the title and in the headings that say how things stand.
fn date_in_headings(blocks: &[Block]) -> Option<Timestamp> {
    blocks
        .iter()
        .filter(|block| matches!(block.meaning, Some(Meaning::Title | Meaning::State)))
        .filter_map(|block| date_in(&block.heading))
        .max()
}

/// The title without a leading "Handoff:" or the like.
fn specific_part(title: &str) -> &str {
    for separator in TITLE_SEPARATORS {
        if let Some((kind, rest)) = title.split_once(separator)
            && meanings::is_generic_title(kind)
        {
            return rest;
        }
    }
    title
}

fn is_checklist(block: &Block, dialect: Dialect) -> bool {
    let items = items::prose_items(&block.text, dialect);
    !items.is_empty() && items.iter().all(|item| item.checked.is_some())
}

/// The list that an item belongs in, which its marks may make another than the one it stands in,
/// and its text there.
fn place_item(item: ListItem, field: Field, dialect: Dialect) -> (Field, String) {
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

    let is_undone = match item.checked {
        Some(is_ticked) => !is_ticked,
        None => dialect == Dialect::Free && items::is_marked_undone(&item.text),
    };
    if item.checked == Some(true) {
        (Field::Accomplished, item.text)
    } else if is_undone && field == Field::Accomplished {
        (Field::NextSteps, item.text)
    } else {
        (field, item.text)
    }
}

impl Document {
    /// Gives false if the entry fits no field.
    fn try_take_entry(&mut self, entry: &Entry, meanings: &Meanings) -> bool {
        let meaning = meanings.of_exact(&entry.key);
        let text = match (&entry.value, meaning) {
            (Value::Text(text), _) => text,
            (Value::List(items), Some(Meaning::List(field))) => {
                self.list(field).extend_from_slice(items);
                return true;
            }
            _ => return false,
        };

        match entry.key.to_lowercase().as_str() {
            "stamp" => stamp::read(text).is_some(),
            "feature" | "plan_id" => {
                let is_name = limits::check_name("feature", text).is_ok();
                self.handoff.source_feature = is_name.then(|| text.clone());
                is_name
            }
            // In quotes, even a number is the task.
            "task" if entry.source.ends_with(['"', '\'']) && !is_blank(text) => {
                let earlier_task = self.handoff.task.replace(text.clone());
                earlier_task.is_none()
            }
            _ => meaning.is_some_and(|meaning| self.try_take_value(meaning, text)),
        }
    }

    /// Takes everything below the front matter.
    fn take_body(&mut self, body: &str, meanings: &Meanings, dialect: Dialect) {
        let mut blocks = outline(body, meanings, dialect);

        // Our own views have plain headings, and their task in the front matter.
        let mut wordy = IndexSet::new();
        if dialect != Dialect::Stamped {
            wordy = wordy_headings(&blocks, meanings);
            self.find_task(&mut blocks, dialect);
        }

        for block in &blocks {
            self.take_block(block, dialect);
        }
        if self.time.is_none() {
            self.time = date_in_headings(&blocks);
        }
        self.list_lost_headings(wordy);
    }

    /// Unless there is a task already, takes it from a block such as "Goal", or else the title.
    fn find_task(&mut self, blocks: &mut [Block], dialect: Dialect) {
        for block in blocks.iter_mut() {
            if self.handoff.task.is_some() {
                return;
            }
            if block.meaning == Some(Meaning::Task) && self.try_take_goal(block, dialect) {
                return;
            }
        }

        let is_title = |block: &&mut Block| block.meaning == Some(Meaning::Title);
        if let Some(title) = blocks.iter_mut().find(is_title) {
            self.take_title_as_task(title);
        }
    }

    /// Takes the block's first paragraph as the task, and empties the block if that was all of it.
    /// Gives false if it holds no task.
    fn try_take_goal(&mut self, block: &mut Block, dialect: Dialect) -> bool {
        let items = items::prose_items(&block.text, dialect);
        let Some(first) = items.first() else {
            return false;
        };
        let task = excerpt(&first.text, VALUE_CHARS);
        if !self.try_take_value(Meaning::Task, &task) {
            return false;
        }

        if items.len() == 1 && task == first.text {
            *block = Block::default();
        }
        true
    }

    fn take_title_as_task(&mut self, title: &mut Block) {
        let task = specific_part(&title.heading);
        if meanings::is_generic_title(task) || !self.try_take_value(Meaning::Task, task.trim()) {
            return;
        }

        if self.time.is_none() {
            self.time = date_in(&title.heading);
        }
        title.heading.clear();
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
            Meaning::Checklist if is_checklist(block, dialect) => {
                self.take_items(block, Field::NextSteps, dialect);
                true
            }
            Meaning::Notes => {
                let says_nothing = dialect != Dialect::Stamped && meanings::says_nothing(text);
                self.add_notes(if says_nothing { "" } else { text });
                true
            }
            // With no text of their own, these only stand above other blocks.
            Meaning::Hints | Meaning::State | Meaning::Checklist => {
                text.is_empty() && date_in(&block.heading).is_none()
            }
            Meaning::Title => text.is_empty() && meanings::is_generic_title(&block.heading),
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
            let (field, text) = place_item(item, field, dialect);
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

    /// Lists those of the headings that no section has kept, so that their words are not lost.
    fn list_lost_headings(&mut self, headings: IndexSet<String>) {
        let sections = self.handoff.sections.as_deref().unwrap_or_default();
        let lost: Vec<_> = headings
            .into_iter()
            .take(WORDY_HEADINGS)
            .filter(|heading| !sections.iter().any(|section| section.heading == *heading))
            .collect();

        if !lost.is_empty() {
            self.add_section(Section::HEADINGS, format!("- {}", lost.join("\n- ")));
        }
    }
}

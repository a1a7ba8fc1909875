//! Builds a handoff from a Markdown or plain-text document. What fits no field becomes a section.

use super::front_matter::{self, Value};
use super::items::{self, bare};
use super::meanings::{self, Meaning, Meanings};
use super::outline::{Block, Dialect, date_in, outline};
use super::placeholders::{KEPT, UNTITLED};
use super::stamp;
use crate::error::{Error, Result};
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::handoff::{Field, NewHandoff, Section, Status};
use crate::project::git::is_object_id;
use crate::text::escape;
use crate::text::is_blank;

/// A longer text under "Status" or "Goal" is prose, not a value.
const VALUE_CHARS: usize = 200;

/// Any more of them are only in the source.
const WORDY_HEADINGS: usize = 1000;

/// A handoff that was read, and what the document says about itself.
#[derive(Debug, Default)]
pub struct Document {
    pub handoff: NewHandoff,
    pub time: Option<Timestamp>,
    pub session: Option<String>,
    pub actor: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The event of which the document is an unedited view.
    pub view_of: Option<Hash>,
    pub warnings: Vec<String>,
    /// The status as written, until all the next steps are known.
    pub(super) written_status: Option<String>,
}

/// Reads Markdown, plain text or JSON. `name` is what errors call it.
pub fn read_handoff(name: &str, text: &str, meanings: &Meanings) -> Result<Document> {
    let text = &*super::tidied(text);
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
        return super::read_json(text, meanings).map_err(|error| error.within(name));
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
    pub(super) fn keep(&mut self, heading: &str, text: String) {
        self.handoff
            .sections
            .get_or_insert_default()
            .push(Section::new(heading, text));
    }

    pub(super) fn list(&mut self, field: Field) -> &mut Vec<String> {
        self.handoff.lists.entry(field).or_default()
    }

    pub(super) fn add_notes(&mut self, text: &str) {
        let notes = self.handoff.notes.get_or_insert_default();
        notes.extend([
            if notes.is_empty() || text.is_empty() {
                ""
            } else {
                "\n\n"
            },
            text,
        ]);
    }

    /// Takes a single value, unless it is not of its kind or one was given already.
    pub(super) fn take_value(&mut self, meaning: Meaning, value: &str) -> bool {
        let is_name = limits::check_name("", value).is_ok();
        let fill = |slot: &mut Option<String>, fits: bool| {
            (fits && slot.is_none())
                .then(|| *slot = Some(value.to_owned()))
                .is_some()
        };
        match meaning {
            _ if is_blank(value) => true,
            // A task such as "3" or "3/5" is a position in a plan.
            Meaning::Task => fill(
                &mut self.handoff.task,
                !value
                    .chars()
                    .all(|c| c.is_ascii_digit() || "/. ".contains(c)),
            ),
            Meaning::Status => fill(&mut self.written_status, true),
            Meaning::Session => value == "unknown" || fill(&mut self.session, is_name),
            Meaning::Branch => fill(&mut self.branch, is_name && !value.contains([' ', ':'])),
            Meaning::Commit => fill(&mut self.commit, is_object_id(value)),
            Meaning::Date => {
                let whole = Timestamp::from_written(value);
                let time = whole.or_else(|| date_in(value));
                if time.is_none() {
                    self.warnings.push(format!(
                        "`{value}` is not a date, or could be two; write it as 2026-03-14"
                    ));
                }
                // Of "created" and "updated", the later says how fresh the text is.
                self.time = self.time.max(time);
                whole.is_some()
            }
            _ => false,
        }
    }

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

    /// Turns the written status into ours. Words that say more than that are kept.
    pub(super) fn settle_status(&mut self, dialect: Dialect) {
        let Some(written) = self.written_status.take() else {
            return;
        };
        let has_work_left = [Field::NextSteps, Field::InProgress].iter().any(|field| {
            self.handoff
                .lists
                .get(field)
                .is_some_and(|items| !items.is_empty())
        });
        // In the form that defines it, "done" means done. "Complete" is often said of a session only.
        let is_definite =
            dialect != Dialect::Free && bare(&written).eq_ignore_ascii_case(Status::Done.as_str());
        let (status, says_it_all) = match meanings::status_of(&written) {
            Some((Status::Done, _)) if has_work_left && !is_definite => {
                (Status::InProgress.as_str(), false)
            }
            Some((status, says_it_all)) => (status.as_str(), says_it_all),
            None => (&*written, true),
        };
        self.handoff.status = Some(status.to_owned());
        if !says_it_all {
            self.keep("Status as written", written);
        }
    }
}

fn is_checklist(block: &Block, dialect: Dialect) -> bool {
    let items = items::items(&block.text, Field::NextSteps, dialect);
    !items.is_empty() && items.iter().all(|item| item.checked.is_some())
}

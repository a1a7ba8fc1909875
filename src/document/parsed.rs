//! A handoff as it is read from a document, and the steps that Markdown and JSON share.

use indexmap::IndexSet;

use super::dates::date_in;
use super::front_matter::{Entry, Value};
use super::items::bare;
use super::meanings::{self, Meaning, Meanings};
use super::stamp;
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::NoteOrigin;
use crate::model::handoff::{Field, NewHandoff, Section, Status};
use crate::project::git::is_object_id;
use crate::text::is_blank;

/// A longer text under "Status" or "Goal" is prose, not a value.
pub const VALUE_CHARS: usize = 200;
/// How many headings that say more than their meaning are listed. Any more are only in the source.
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
    /// True if it is in anyone's own form, and not in ours.
    pub is_note: bool,
    /// What was seen of a note's file, once that has been looked at.
    pub note_origin: Option<NoteOrigin>,
    /// What identifies it, if its text does not.
    pub key: Option<Hash>,
    /// The status as written, until all the next steps are known.
    pub(super) written_status: Option<String>,
}

impl Document {
    /// Takes the entries that fit a field, and gives the others as they were written.
    pub(super) fn take_front_matter(
        &mut self,
        entries: &[Entry],
        meanings: &Meanings,
    ) -> Vec<String> {
        let mut unknown = Vec::new();
        for entry in entries {
            if !self.try_take_entry(entry, meanings) {
                unknown.push(entry.source.clone());
            }
        }
        unknown
    }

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
            "task" if entry.source.ends_with(['"', '\'']) && !self.is_note && !is_blank(text) => {
                let is_the_first = self.handoff.task.is_none();
                self.handoff.task.get_or_insert_with(|| text.clone());
                is_the_first
            }
            _ => meaning.is_some_and(|meaning| self.try_take_value(meaning, text)),
        }
    }

    /// Lists those of the headings that no section has kept, so that their words are not lost.
    pub(super) fn list_lost_headings(&mut self, headings: IndexSet<String>) {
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

    pub(super) fn add_section(&mut self, heading: &str, text: String) {
        self.handoff
            .sections
            .get_or_insert_default()
            .push(Section::new(heading, text));
    }

    /// One of the handoff's lists. From now on it counts as given, even if it stays empty.
    pub(super) fn list(&mut self, field: Field) -> &mut Vec<String> {
        self.handoff.lists.entry(field).or_default()
    }

    pub(super) fn add_notes(&mut self, text: &str) {
        let notes = self.handoff.notes.get_or_insert_default();
        if !notes.is_empty() && !text.is_empty() {
            notes.push_str("\n\n");
        }
        notes.push_str(text);
    }

    /// Takes a single value. Gives false if it is not of its kind or one was given already, and
    /// then the caller must keep its words some other way.
    pub(super) fn try_take_value(&mut self, meaning: Meaning, value: &str) -> bool {
        if is_blank(value) {
            return true;
        }

        let is_name = || limits::check_name("", value).is_ok();
        let slot = match meaning {
            Meaning::Date => return self.try_take_date(value),
            // This is what our own views say where there was no session.
            Meaning::Session if value == "unknown" => return true,
            Meaning::Session if is_name() => &mut self.session,
            Meaning::Task if !is_position_in_a_plan(value) => &mut self.handoff.task,
            Meaning::Status => &mut self.written_status,
            Meaning::Branch if is_name() && !value.contains([' ', ':']) => &mut self.branch,
            Meaning::Commit if is_object_id(value) => &mut self.commit,
            _ => return false,
        };

        if slot.is_some() {
            return false;
        }
        *slot = Some(value.to_owned());
        true
    }

    /// Takes the date in a value. Gives false unless that is all the value says.
    fn try_take_date(&mut self, value: &str) -> bool {
        let whole = Timestamp::from_written(value);
        let time = whole.or_else(|| date_in(value));
        if time.is_none() && value.contains(char::is_numeric) {
            self.warnings.push(format!(
                "`{value}` is not a date, or could be two; write it as 2026-03-14"
            ));
        }

        // Of "created" and "updated", the later says how fresh the text is.
        self.time = self.time.max(time);
        whole.is_some()
    }

    /// Turns the written status into ours. Words that say more than that are kept.
    pub(super) fn settle_status(&mut self) {
        let Some(written) = self.written_status.take() else {
            return;
        };
        let Some(mut reading) = meanings::read_status(&written) else {
            self.handoff.status = Some(written);
            return;
        };

        // In our form, "done" means done. A word such as "complete" is often said of the session only.
        let is_definite = bare(&written).eq_ignore_ascii_case(Status::Done.as_str());
        if reading.status == Status::Done && !is_definite && self.has_work_left() {
            reading.status = Status::InProgress;
            reading.says_more = true;
        }

        self.handoff.status = Some(reading.status.as_str().to_owned());
        if reading.says_more {
            self.add_section("Status as written", written);
        }
    }

    fn has_work_left(&self) -> bool {
        [Field::NextSteps, Field::InProgress]
            .iter()
            .filter_map(|field| self.handoff.lists.get(field))
            .any(|items| !items.is_empty())
    }
}

/// Whether a task is only something like "3" or "3/5".
pub fn is_position_in_a_plan(task: &str) -> bool {
    task.chars()
        .all(|c| c.is_ascii_digit() || "/. ".contains(c))
}

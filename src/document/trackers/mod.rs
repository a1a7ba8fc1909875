//! Reads other trackers' files into tickets.

pub mod backlog_md;
pub mod beads;
pub mod task_master;

use serde_json::{Map, Value};

use super::backlog::{known_status, read_backlog};
use crate::error::Result;
use crate::event::Timestamp;
use crate::model::ticket::{BacklogStatus, FeatureCreated, IMPORTED_FROM};
use crate::model::workflow::BACKLOG;
use crate::text::is_blank;
use crate::text::names::words_joined;

/// All that one tracker's files hold.
pub struct Tracked {
    /// Stands for the tracker in the keys by which a ticket is known again.
    pub tracker: &'static str,
    pub items: Vec<TrackedItem>,
    /// What could not be read.
    pub problems: Vec<String>,
    /// How many entries are no piece of work, such as templates and messages.
    pub passed_over: usize,
}

pub struct TrackedItem {
    pub id: String,
    pub created: Option<Timestamp>,
    pub ticket: FeatureCreated,
}

impl Tracked {
    fn new(tracker: &'static str) -> Self {
        Self {
            tracker,
            items: Vec::new(),
            problems: Vec::new(),
            passed_over: 0,
        }
    }
}

/// The entries of a `backlog/features.json`.
pub fn read_features(text: &str) -> Result<Tracked> {
    let mut tracked = Tracked::new(BACKLOG);

    for entry in read_backlog(text)?.entries {
        // A feature is only ever started by an event of its own, which notes the working tree.
        let status = match entry.status {
            BacklogStatus::InProgress => BacklogStatus::Pending,
            status => status,
        };
        let ticket = FeatureCreated {
            title: entry.title,
            description: entry.description,
            status,
            gates: entry.gates,
            extra: entry.extra,
            ..FeatureCreated::default()
        };
        tracked.items.push(TrackedItem {
            id: entry.id,
            created: entry.created,
            ticket,
        });
    }
    Ok(tracked)
}

impl TrackedItem {
    fn new(tracker: &str, id: String, title: Option<String>) -> Self {
        let mut ticket = FeatureCreated {
            title: title.unwrap_or_else(|| id.clone()),
            ..FeatureCreated::default()
        };
        ticket.extra.set(IMPORTED_FROM, &tracker);

        Self {
            id,
            created: None,
            ticket,
        }
    }

    /// Only what is plainly still to do is offered. Whatever someone has taken, put off or marked
    /// in a way of their own is on hold, under that word.
    fn set_status(&mut self, tracker: &str, written: &str) {
        let word = words_joined(written);
        match known_status(written) {
            Some(BacklogStatus::Pending) => {}
            Some(BacklogStatus::InProgress) | None => {
                self.ticket.on_hold = Some(format!("{} in {tracker}", word.replace('-', " ")));
            }
            Some(closed) => self.ticket.status = closed,
        }
    }

    /// Adds a text to the description, under its heading unless it comes first and has none.
    fn add_text(&mut self, heading: &str, text: &str) {
        let description = &mut self.ticket.description;
        if is_blank(text) {
            return;
        }

        if !description.is_empty() {
            description.push_str("\n\n");
        }
        if !heading.is_empty() {
            description.push_str(&format!("{heading}:\n"));
        }
        description.push_str(text.trim());
    }

    /// Keeps the members that have no place of their own.
    fn keep(&mut self, members: Map<String, Value>) {
        for (key, value) in members {
            self.ticket.extra.set(&key, &value);
        }
    }
}

/// A string or a number as text, unless it is blank.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !is_blank(text) => Some(text.clone()),
        // A spreadsheet or a script may write 12 as 12.0.
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        _ => None,
    }
}

/// Removes a member, and gives its text. What is no text is given as JSON, so that it is not lost.
fn take_text(members: &mut Map<String, Value>, key: &str) -> Option<String> {
    match members.shift_remove(key)? {
        value @ (Value::Array(_) | Value::Object(_) | Value::Bool(_)) => Some(value.to_string()),
        value => text_of(&value),
    }
}

/// Removes a member, and gives its items. A single value counts as a list of one.
fn take_list(members: &mut Map<String, Value>, key: &str) -> Vec<Value> {
    match members.shift_remove(key) {
        Some(Value::Array(items)) => items,
        None | Some(Value::Null) => Vec::new(),
        Some(single) => vec![single],
    }
}

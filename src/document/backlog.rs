//! Reads a backlog and a runtime status that another tool or a person may have written.

use std::fmt::Display;

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::limits;
use crate::model::index::Metadata;
use crate::model::ticket::BacklogStatus;
use crate::model::workflow::{BACKLOG, RUNTIME};
use crate::text::names::words_joined;
use crate::text::{is_blank, json};

/// One feature of a backlog.
pub struct Entry {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: BacklogStatus,
    pub created: Option<Timestamp>,
    pub gates: Metadata,
    /// The members that have no field here, as they were written.
    pub extra: Metadata,
}

pub struct Backlog {
    pub entries: Vec<Entry>,
    /// Whether it holds anything besides its entries.
    pub has_more: bool,
}

/// Reads a list of features, bare or under `features`.
pub fn read_backlog(text: &str) -> Result<Backlog> {
    limits::check_nesting(BACKLOG, json::depth(text))?;
    // The text is checked as it was written, so that an error names the right line.
    serde_json::from_str::<&RawValue>(text)
        .map_err(|error| refusal(BACKLOG, format_args!("is not valid JSON: {error}")))?;

    let compact: String = json::tokens(text).collect();
    let mut members: IndexMap<String, &RawValue> =
        serde_json::from_str(&compact).unwrap_or_default();
    let list = match members.shift_remove("features") {
        Some(features) => features.get(),
        None => &compact,
    };
    let list: Vec<&RawValue> =
        serde_json::from_str(list).map_err(|_| refusal(BACKLOG, "holds no list of features"))?;

    Ok(Backlog {
        entries: list.into_iter().map(read_entry).collect::<Result<_>>()?,
        has_more: members.keys().any(|key| key != "stamp"),
    })
}

fn read_entry(written: &RawValue) -> Result<Entry> {
    let mut members: Metadata = serde_json::from_str(written.get())
        .map_err(|_| refusal(BACKLOG, "has an entry that is no object"))?;

    let Some(id) = take_text(&mut members, &["id", "feature_id"]) else {
        return Err(refusal(BACKLOG, "has an entry with no `id`"));
    };
    limits::check_name("feature", &id).map_err(|error| error.within(BACKLOG))?;

    let title = take_text(&mut members, &["title", "name"]).unwrap_or_else(|| id.clone());
    let description = take_text(&mut members, &["description"]).unwrap_or_default();
    let gates = take_gates(&mut members).unwrap_or_default();
    let status = take_status(&mut members);
    let created = members
        .get("created_at")
        .and_then(|time| Timestamp::from_written(time.trim_matches('"')));

    Ok(Entry {
        id,
        title,
        description,
        status,
        created,
        gates,
        extra: members,
    })
}

/// Removes the first of these keys that holds a string, a number or null, and gives its text
/// unless that is blank.
fn take_text(members: &mut Metadata, keys: &[&str]) -> Option<String> {
    for key in keys {
        let Some(text) = members.get(key).and_then(scalar_text) else {
            continue;
        };
        members.members_mut().shift_remove(*key);
        return if is_blank(&text) { None } else { Some(text) };
    }
    None
}

fn scalar_text(json: &str) -> Option<String> {
    match serde_json::from_str(json).ok()? {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.to_string()),
        Value::Null => Some(String::new()),
        _ => None,
    }
}

/// Removes the status. One that we do not know stays among the members, under another key.
fn take_status(members: &mut Metadata) -> BacklogStatus {
    let written = take_text(members, &["status"]).unwrap_or_default();
    if let Some(status) = known_status(&written) {
        return status;
    }

    if let Ok(written) = to_raw_value(&written) {
        members
            .members_mut()
            .insert("status_as_written".to_owned(), written);
    }
    BacklogStatus::default()
}

pub(super) fn known_status(written: &str) -> Option<BacklogStatus> {
    match words_joined(written).as_str() {
        "" | "pending" | "todo" | "to-do" | "ready" | "open" | "new" | "backlog" => {
            Some(BacklogStatus::Pending)
        }
        "in-progress" | "inprogress" | "wip" | "doing" | "started" => {
            Some(BacklogStatus::InProgress)
        }
        "done" | "closed" | "complete" | "completed" => Some(BacklogStatus::Done),
        "abandoned" | "cancelled" | "canceled" => Some(BacklogStatus::Abandoned),
        _ => None,
    }
}

/// Removes the gates, if they are an object.
fn take_gates(members: &mut Metadata) -> Option<Metadata> {
    let mut gates: Metadata = serde_json::from_str(members.get("gates")?).ok()?;
    members.members_mut().shift_remove("gates");

    // Some backlogs call the reviewer's gate `review`.
    let by_name = gates.members_mut();
    if let Some((place, _, review)) = by_name.shift_remove_full("review")
        && !by_name.contains_key("reviewer")
    {
        by_name.shift_insert(place, "reviewer".to_owned(), review);
    }
    Some(gates)
}

/// The feature that a runtime status says a stage is running on.
pub fn running_feature(text: &str) -> Result<Option<String>> {
    let status: Value = serde_json::from_str(text)
        .map_err(|error| refusal(RUNTIME, format_args!("is not valid JSON: {error}")))?;

    let says_running = |key: &str| {
        status[key]
            .as_str()
            .is_some_and(|word| word.eq_ignore_ascii_case("running"))
    };
    if !says_running("state") && !says_running("status") {
        return Ok(None);
    }

    let feature = status["feature_id"].as_str().or(status["feature"].as_str());
    Ok(feature.map(str::to_owned))
}

fn refusal(file: &str, fault: impl Display) -> Error {
    Error::refused(
        format!("{file} {fault}"),
        "correct it, or run `handoff render` to replace it",
    )
}

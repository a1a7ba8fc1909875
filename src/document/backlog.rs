//! Reads a backlog and a runtime status that another tool or a person may have written.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::limits;
use crate::model::index::Metadata;
use crate::model::ticket::BacklogStatus;
use crate::model::workflow::{BACKLOG, RUNTIME};
use crate::text::json;
use crate::text::names::words_joined;

pub struct Entry {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: BacklogStatus,
    pub created: Option<Timestamp>,
    pub gates: Metadata,
    pub extra: Metadata,
}

pub struct Backlog {
    pub entries: Vec<Entry>,
    /// Whether it holds anything besides its entries.
    pub has_more: bool,
}

fn refusal(file: &str, fault: impl std::fmt::Display) -> Error {
    Error::refused(
        format!("{file} {fault}"),
        "correct it, or run `handoff render` to replace it",
    )
}

fn entry(written: &RawValue) -> Result<Entry> {
    let mut extra: Metadata = serde_json::from_str(written.get())
        .map_err(|_| refusal(BACKLOG, "has an entry that is no object"))?;
    let mut take = |keys: &[&str]| {
        let text_of = |key: &&str| {
            Some((*key).to_owned()).zip(match serde_json::from_str(extra.get(key)?).ok()? {
                Value::String(text) => Some(text),
                Value::Number(number) => Some(number.to_string()),
                Value::Null => Some(String::new()),
                _ => None,
            })
        };
        let (key, text) = keys.iter().find_map(text_of)?;
        extra.members_mut().shift_remove(&key);
        Some(text).filter(|text| !text.trim().is_empty())
    };
    let id =
        take(&["id", "feature_id"]).ok_or_else(|| refusal(BACKLOG, "has an entry with no `id`"))?;
    limits::check_name("feature", &id).map_err(|error| error.within(BACKLOG))?;
    let (title, description, written_status) = (
        take(&["title", "name"]),
        take(&["description"]),
        take(&["status"]).unwrap_or_default(),
    );
    let status = match &*words_joined(&written_status) {
        "" | "pending" | "todo" | "open" | "new" | "backlog" => Some(BacklogStatus::Pending),
        "in-progress" | "inprogress" | "wip" | "doing" | "started" => {
            Some(BacklogStatus::InProgress)
        }
        "done" | "closed" | "complete" | "completed" => Some(BacklogStatus::Done),
        "abandoned" | "cancelled" | "canceled" => Some(BacklogStatus::Abandoned),
        _ => None,
    };
    let created = extra
        .get("created_at")
        .and_then(|time| Timestamp::from_written(time.trim_matches('"')));
    let mut gates = extra
        .get("gates")
        .and_then(|gates| serde_json::from_str::<Metadata>(gates).ok());
    if let Some(gates) = gates.as_mut().map(Metadata::members_mut) {
        extra.members_mut().shift_remove("gates");
        if let Some((place, _, review)) = gates
            .shift_remove_full("review")
            .filter(|_| !gates.contains_key("reviewer"))
        {
            gates.shift_insert(place, "reviewer".to_owned(), review);
        }
    }
    let unknown_status = serde_json::value::to_raw_value(&written_status)
        .ok()
        .filter(|_| status.is_none());
    extra
        .members_mut()
        .extend(unknown_status.map(|status| ("status_as_written".to_owned(), status)));
    Ok(Entry {
        title: title.unwrap_or_else(|| id.clone()),
        id,
        description: description.unwrap_or_default(),
        status: status.unwrap_or_default(),
        created,
        gates: gates.unwrap_or_default(),
        extra,
    })
}

/// A list of features, bare or under `features`.
pub fn read_backlog(text: &str) -> Result<Backlog> {
    limits::check_nesting(BACKLOG, json::depth(text))?;
    serde_json::from_str::<&RawValue>(text)
        .map_err(|error| refusal(BACKLOG, format_args!("is not valid JSON: {error}")))?;
    let compact: String = json::tokens(text).collect();
    let mut around: IndexMap<String, &RawValue> =
        serde_json::from_str(&compact).unwrap_or_default();
    let list = around
        .shift_remove("features")
        .map_or(&*compact, RawValue::get);
    let list: Vec<&RawValue> =
        serde_json::from_str(list).map_err(|_| refusal(BACKLOG, "holds no list of features"))?;
    Ok(Backlog {
        entries: list.into_iter().map(entry).collect::<Result<_>>()?,
        has_more: around.keys().any(|key| key != "stamp"),
    })
}

/// The feature that a runtime status says a stage is running on.
pub fn running_feature(text: &str) -> Result<Option<String>> {
    let status: Value = serde_json::from_str(text)
        .map_err(|error| refusal(RUNTIME, format_args!("is not valid JSON: {error}")))?;
    let is_running = ["state", "status"].iter().any(|key| {
        status[key]
            .as_str()
            .is_some_and(|word| word.eq_ignore_ascii_case("running"))
    });
    Ok(["feature_id", "feature"]
        .iter()
        .find_map(|key| status[key].as_str())
        .filter(|_| is_running)
        .map(str::to_owned))
}

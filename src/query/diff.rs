//! What changed in the state between two points.
//!
//! The JSON that `replay` gives for each point is flattened into named parts, such as
//! `handoff.next_steps`, and the parts are compared. Whatever `replay` gains shows up here.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Map, Value};

use super::replay::Replayed;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::handoff::HandoffWritten;
use crate::model::{Body, Direction};
use crate::store::{Cut, Selection, Snapshot};
use crate::text::json;

/// Keys that tell when, where and by whom something was recorded. They differ whenever anything
/// does, and would bury the change itself.
const BOOKKEEPING_KEYS: [&str; 10] = [
    "hash",
    "timestamp",
    "time",
    "updated",
    "created",
    "heads",
    "follows",
    "session_id",
    "actor",
    "commit",
];

/// Keys that only repeat what other keys, or the part's own name, say already.
const REDUNDANT_KEYS: [&str; 3] = ["items", "exists", "feature"];

/// The lists whose items are compared key by key, each with the item of the same name.
const LISTS_OF_NAMED_ITEMS: [&str; 4] = ["roles", "journals", "dispatches", "backlog.stages"];

/// The keys that make up such an item's name, as in `roles.reviewer:tests`.
const NAME_KEYS: [&str; 5] = ["role", "scope", "stage", "sessionId", "id"];

/// One thing that differs. With no `before` it was added, and with no `after` it was removed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The feature; none for what belongs to no one feature.
    pub feature: Option<String>,
    /// Which part of the state, such as `handoff.next_steps`.
    pub part: String,
    /// What was there.
    pub before: Option<String>,
    /// What is there.
    pub after: Option<String>,
}

/// The state at one point against the state at another.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The last event at the first point.
    pub from: Option<Hash>,
    /// The last event at the second.
    pub to: Option<Hash>,
    /// What differs.
    pub changes: Vec<Difference>,
}

/// The points just after the last handoff but one, and just after the last.
pub fn last_two_handoffs(snapshot: &Snapshot, feature: Option<&str>) -> Result<(Cut, Cut)> {
    let handoffs = Selection {
        feature,
        kind: Some(HandoffWritten::TYPE),
        ..Selection::default()
    };
    match &snapshot.entries(&handoffs, Direction::Descending, 2)[..] {
        [last, earlier] => Ok((Cut::After(earlier.order), Cut::After(last.order))),
        _ => Err(Error::not_found(
            "there are not two handoffs to compare",
            "give two events or times, as in `handoff diff 2h now`",
        )),
    }
}

/// What differs between two states, by feature.
pub fn diff(before: &Replayed, after: &Replayed) -> Diff {
    let old_parts = flatten(before);
    let new_parts = flatten(after);
    let names: IndexSet<&PartName> = new_parts.keys().chain(old_parts.keys()).collect();

    let absent = Part::default();
    let mut changes = Vec::new();
    for name in names {
        let old = old_parts.get(name).unwrap_or(&absent);
        let new = new_parts.get(name).unwrap_or(&absent);
        changes.extend(compare(name, old, new));
    }
    changes.sort_by(|one, other| one.feature.cmp(&other.feature));

    Diff {
        from: before.last_event,
        to: after.last_event,
        changes,
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct PartName {
    feature: Option<String>,
    /// The keys that lead to the part, with dots between.
    path: String,
}

impl PartName {
    fn top(feature: Option<&str>) -> Self {
        Self {
            feature: feature.map(str::to_owned),
            path: String::new(),
        }
    }

    fn child(&self, key: &str) -> Self {
        let path = if self.path.is_empty() {
            key.to_owned()
        } else {
            format!("{}.{key}", self.path)
        };
        Self {
            feature: self.feature.clone(),
            path,
        }
    }
}

/// A single value, or the items of a list, in words.
#[derive(Default)]
struct Part {
    values: Vec<String>,
    is_list: bool,
}

type Parts = IndexMap<PartName, Part>;

fn compare(name: &PartName, old: &Part, new: &Part) -> Vec<Difference> {
    let difference = |before: Option<&String>, after: Option<&String>| Difference {
        feature: name.feature.clone(),
        part: name.path.clone(),
        before: before.cloned(),
        after: after.cloned(),
    };
    if old.values == new.values {
        return Vec::new();
    }
    if !old.is_list && !new.is_list {
        return vec![difference(old.values.first(), new.values.first())];
    }

    let old_items: HashSet<_> = old.values.iter().collect();
    let new_items: HashSet<_> = new.values.iter().collect();
    let removed = old.values.iter().filter(|item| !new_items.contains(item));
    let added = new.values.iter().filter(|item| !old_items.contains(item));
    removed
        .map(|item| difference(Some(item), None))
        .chain(added.map(|item| difference(None, Some(item))))
        .collect()
}

fn flatten(replayed: &Replayed) -> Parts {
    let state: Value = serde_json::from_str(&json::to_line(replayed)).unwrap_or_default();

    let mut parts = Parts::new();
    for feature in state["features"].as_array().into_iter().flatten() {
        add_parts(
            &mut parts,
            PartName::top(feature["feature"].as_str()),
            feature,
        );
    }
    for key in ["progress", "memories"] {
        add_parts(&mut parts, PartName::top(None).child(key), &state[key]);
    }
    parts
}

fn add_parts(parts: &mut Parts, name: PartName, value: &Value) {
    match value {
        // What is empty counts as absent, so that filling it in shows as an addition.
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        Value::Array(items) if items.is_empty() => {}
        Value::Object(members) => {
            // The keys of metadata are an agent's own, and none of them is ours to leave out.
            let is_metadata = name.path.ends_with("metadata");
            for (key, value) in members {
                if is_metadata || is_compared(key) {
                    add_parts(parts, name.child(key), value);
                }
            }
        }
        Value::Array(items) if LISTS_OF_NAMED_ITEMS.contains(&name.path.as_str()) => {
            for item in items {
                let words: Vec<_> = NAME_KEYS
                    .iter()
                    .filter_map(|key| item[key].as_str())
                    .collect();
                add_parts(parts, name.child(&words.join(":")), item);
            }
        }
        Value::Array(items) => {
            let part = parts.entry(name).or_default();
            part.is_list = true;
            part.values.extend(items.iter().map(in_words));
        }
        single => {
            let part = parts.entry(name).or_default();
            part.is_list = false;
            part.values.push(in_words(single));
        }
    }
}

/// Whether the value under this key becomes a part of its own.
fn is_compared(key: &str) -> bool {
    // Here a `path` is where a role's view lies, which follows from its folder and its name.
    !is_left_out(key) && !NAME_KEYS.contains(&key) && key != "path"
}

fn is_left_out(key: &str) -> bool {
    BOOKKEEPING_KEYS.contains(&key) || REDUNDANT_KEYS.contains(&key)
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(members) => object_in_words(members),
        other => other.to_string(),
    }
}

/// An item of a list, such as an answer or a contract, on one line and without its id.
fn object_in_words(members: &Map<String, Value>) -> String {
    let mut words = Vec::new();
    for (key, value) in members {
        if !value.is_null() && !is_left_out(key) && key != "id" {
            words.push(in_words(value));
        }
    }
    words.join(" — ")
}

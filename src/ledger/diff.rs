//! What changed in the state between two points.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::Ledger;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::handoff::HandoffWritten;
use crate::model::{Body, Direction};
use crate::store::{Cut, Selection};

/// Keys that differ whenever anything does, or that repeat others.
const NOISE: [&str; 14] = [
    "hash",
    "timestamp",
    "time",
    "updated",
    "created",
    "heads",
    "follows",
    "items",
    "session_id",
    "actor",
    "commit",
    "exists",
    "path",
    "feature",
];
/// Keys that name an object among its like.
const NAMES: [&str; 5] = ["role", "scope", "stage", "sessionId", "id"];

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

/// Each part's values, and whether it is a list.
type Facts = IndexMap<(Option<String>, String), (Vec<String>, bool)>;

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(members) => {
            let said = members.iter().filter(|(key, value)| {
                (!NOISE.contains(&key.as_str()) || *key == "path")
                    && *key != "id"
                    && !value.is_null()
            });
            said.map(|(_, value)| in_words(value))
                .collect::<Vec<_>>()
                .join(" — ")
        }
        other => other.to_string(),
    }
}

fn gather(facts: &mut Facts, feature: Option<&str>, part: &str, value: &Value) {
    let inner = |name: &str| {
        if part.is_empty() {
            name.to_owned()
        } else {
            format!("{part}.{name}")
        }
    };
    let mut add = |value: &Value, is_list| {
        let (values, list) = facts
            .entry((feature.map(str::to_owned), part.to_owned()))
            .or_default();
        (*list, _) = (is_list, values.push(in_words(value)));
    };
    match value {
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        Value::Object(members) => {
            let is_said = |key: &str| {
                part.ends_with("metadata") || (!NOISE.contains(&key) && !NAMES.contains(&key))
            };
            members
                .iter()
                .filter(|(key, _)| is_said(key))
                .for_each(|(key, value)| gather(facts, feature, &inner(key), value));
        }
        Value::Array(items)
            if ["roles", "journals", "dispatches", "backlog.stages"].contains(&part) =>
        {
            for item in items {
                let name: Vec<_> = NAMES.iter().filter_map(|key| item[key].as_str()).collect();
                gather(facts, feature, &inner(&name.join(":")), item);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| add(item, true)),
        single => add(single, false),
    }
}

fn facts(replayed: &Value) -> Facts {
    let mut facts = Facts::new();
    for feature in replayed["features"].as_array().into_iter().flatten() {
        gather(&mut facts, feature["feature"].as_str(), "", feature);
    }
    ["progress", "memories"]
        .iter()
        .for_each(|part| gather(&mut facts, None, part, &replayed[part]));
    facts
}

fn differences(before: &Facts, after: &Facts) -> Vec<Difference> {
    let (mut changes, nothing) = (Vec::new(), (Vec::new(), false));
    for key in after
        .keys()
        .chain(before.keys())
        .collect::<indexmap::IndexSet<_>>()
    {
        let [(old, was_list), (new, is_list)] =
            [before, after].map(|facts| facts.get(key).unwrap_or(&nothing));
        let change = |before: Option<&String>, after: Option<&String>| Difference {
            feature: key.0.clone(),
            part: key.1.clone(),
            before: before.cloned(),
            after: after.cloned(),
        };
        if *was_list || *is_list {
            let [had, has] =
                [old, new].map(|values| values.iter().collect::<std::collections::HashSet<_>>());
            changes.extend(
                old.iter()
                    .filter(|value| !has.contains(value))
                    .map(|value| change(Some(value), None)),
            );
            changes.extend(
                new.iter()
                    .filter(|value| !had.contains(value))
                    .map(|value| change(None, Some(value))),
            );
        } else if old != new {
            changes.push(change(old.first(), new.first()));
        }
    }
    changes.sort_by(|one, other| one.feature.cmp(&other.feature));
    changes
}

impl Ledger {
    /// What changed from one event or time to another, in one feature or in all.
    /// Without `to` it is up to now, and without either, between the last two handoffs.
    pub fn diff(
        &self,
        from: Option<&str>,
        to: Option<&str>,
        feature: Option<&str>,
    ) -> Result<Diff> {
        self.refuse_the_past()?;
        let cuts = match from {
            Some(from) => [
                Some(self.cut(from)?),
                to.map(|to| self.cut(to)).transpose()?,
            ],
            None => self.last_two_handoffs(feature)?,
        };
        let [before, after] = cuts.map(|cut| self.replayed_at(cut, feature));
        let (before, after) = (before?, after?);
        let last = |state: &Value| state["last_event"].as_str().and_then(Hash::from_hex);
        Ok(Diff {
            from: last(&before),
            to: last(&after),
            changes: differences(&facts(&before), &facts(&after)),
        })
    }

    fn last_two_handoffs(&self, feature: Option<&str>) -> Result<[Option<Cut>; 2]> {
        let selection = Selection {
            feature,
            kind: Some(HandoffWritten::TYPE),
            ..Selection::default()
        };
        match &self.query(|snapshot| Ok(snapshot.entries(&selection, Direction::Descending, 2)))?[..]
        {
            [last, earlier] => Ok([earlier, last].map(|entry| Some(Cut::After(entry.order)))),
            _ => Err(Error::not_found(
                "there are not two handoffs to compare",
                "give two events or times, as in `handoff diff 2h now`",
            )),
        }
    }
}

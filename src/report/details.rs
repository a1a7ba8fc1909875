//! All that an event recorded, as titled lists. The events that it names by hash are told in words.

use serde_json::{Map, Value};

use crate::event::{Event, Hash};
use crate::model::body_of;
use crate::model::mentions::is_hash;
use crate::model::ticket::{FeatureCompleted, StageFinished, StageRejected};
use crate::query::obstacles::{check_in_words, reasons_of};
use crate::store::Snapshot;
use crate::text::json_in_words::lines_of;

/// What lies under these keys is for the ledger's own use: files as they merely were, and the like.
const BOOKKEEPING: [&str; 7] = [
    "baseline",
    "tree",
    "salt",
    "index_file",
    "kept",
    "carried",
    "imported",
];

pub struct Detail {
    pub title: String,
    pub items: Vec<String>,
}

impl Detail {
    fn new(title: &str, items: impl IntoIterator<Item = String>) -> Self {
        Self {
            title: title.to_owned(),
            items: items.into_iter().collect(),
        }
    }
}

pub fn of(snapshot: &Snapshot, event: &Event) -> Vec<Detail> {
    let body = event.body().and_then(|it| serde_json::from_str(it).ok());
    let mut members: Map<String, Value> = body.unwrap_or_default();
    let mut details = Vec::new();

    if let Some(completed) = body_of::<FeatureCompleted>(event) {
        details = of_approvals(snapshot, &completed);
        members.shift_remove("approvals");
    } else if let Some(finished) = body_of::<StageFinished>(event) {
        let title = match finished.verdict {
            Some(_) => "Changed files that it covers",
            None => "Files changed since the feature started",
        };
        details.push(Detail::new(title, finished.changes.into_keys()));
        details.push(checks(snapshot, &finished.checks));
        members.shift_remove("changes");
    } else if let Some(rejected) = body_of::<StageRejected>(event) {
        details.push(Detail::new("Reasons", reasons_of(snapshot, &rejected)));
        members.shift_remove("reason");
    }

    for (key, value) in &members {
        if !BOOKKEEPING.contains(&key.as_str()) && *value != false {
            details.push(Detail::new(&title_of(key), items_of(value)));
        }
    }
    details.retain(|detail| !detail.items.is_empty());
    details
}

/// Who approved each gate, and the checks that those approvals rest on.
fn of_approvals(snapshot: &Snapshot, completed: &FeatureCompleted) -> Vec<Detail> {
    let mut approvals = Vec::new();
    let mut runs = Vec::new();

    for (gate, hash) in &completed.approvals {
        let event = snapshot.entry(*hash).and_then(|it| snapshot.event(&it));
        let Some(event) = event else {
            approvals.push(format!("{gate}: event {}, which is not here", hash.short()));
            continue;
        };

        let header = event.header();
        let mut actor = header.or_who(&header.actor);
        if let Some(finished) = body_of::<StageFinished>(&event) {
            if finished.role != actor {
                actor += &format!(" as {}", finished.role);
            }
            for outcome in checks(snapshot, &finished.checks).items {
                runs.push(format!("{gate}: {outcome}"));
            }
        }
        approvals.push(format!(
            "{gate}: approved by {actor} (event {})",
            hash.short()
        ));
    }
    vec![
        Detail::new("Approvals", approvals),
        Detail::new("Checks", runs),
    ]
}

fn checks(snapshot: &Snapshot, runs: &[Hash]) -> Detail {
    let outcomes = runs.iter().filter_map(|run| check_in_words(snapshot, *run));
    Detail::new("Checks", outcomes)
}

/// `must_read` becomes `Must read`.
fn title_of(key: &str) -> String {
    let words = key.replace('_', " ");
    let mut letters = words.chars();

    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => words,
    }
}

fn items_of(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => members.iter().flat_map(item_of_member).collect(),
        Value::Array(items) => items.iter().flat_map(items_of_element).collect(),
        _ => lines_of(value, is_hash),
    }
}

/// Where an object gives files' contents by their paths, the path is all that there is to say.
fn item_of_member((key, value): (&String, &Value)) -> Vec<String> {
    match value {
        Value::Null => vec![format!("{key} (none)")],
        Value::String(text) if is_hash(text) => vec![key.clone()],
        _ => {
            let lines = lines_of(value, is_hash).into_iter();
            lines.map(|line| format!("{key}: {line}")).collect()
        }
    }
}

/// A file with its hash and size is known by its path.
fn items_of_element(element: &Value) -> Vec<String> {
    match &element["path"] {
        Value::String(path) if element.get("hash").is_some() => vec![path.clone()],
        _ => lines_of(element, is_hash),
    }
}

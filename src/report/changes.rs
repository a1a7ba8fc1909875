//! What an event changed in a brief.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::briefs::Brief;
use super::texts::{TextId, Texts};
use crate::event::Event;
use crate::model::Body;
use crate::model::handoff::HandoffWritten;
use crate::prompt::brief::without_age;

/// These parts are about other features, and change with any of those.
const OF_OTHER_FEATURES: [&str; 2] = ["other_features", "ready"];

/// Other events fill these parts. They first show with a feature's first handoff, which must not be
/// said to have added them.
const OF_OTHER_EVENTS: [&str; 6] = [
    "checks",
    "rules",
    "role_questions",
    "dispatches",
    "ticket",
    "parked",
];

/// The page knows these three by their titles, since they are no parts of the brief.
const TASK: &str = "Task";
const STATUS: &str = "Status";
const REMARKS: &str = "Remarks";

/// How one part changed.
#[derive(Serialize)]
pub struct Change {
    title: TextId,
    added: Vec<TextId>,
    removed: Vec<TextId>,
}

pub fn made_by(
    event: &Event,
    before: Option<&Brief>,
    after: &Brief,
    texts: &mut Texts,
) -> Vec<Change> {
    let mut ignored = OF_OTHER_FEATURES.to_vec();
    if event.header().kind == HandoffWritten::TYPE {
        ignored.extend(OF_OTHER_EVENTS);
    }

    let old_parts = before.map(|brief| items_by_title(brief, &ignored));
    let mut old_parts = old_parts.unwrap_or_default();
    let mut changes = Vec::new();

    let mut compare = |title: &str, old: &[&str], new: &[&str]| {
        let added = texts.add_all(not_among(new, old));
        let removed = texts.add_all(not_among(old, new));
        if !added.is_empty() || !removed.is_empty() {
            let title = texts.add(title);
            changes.push(Change {
                title,
                added,
                removed,
            });
        }
    };

    for (title, new) in items_by_title(after, &ignored) {
        let old = old_parts.shift_remove(title).unwrap_or_default();
        compare(title, &old, &new);
    }
    for (title, old) in old_parts {
        compare(title, &old, &[]);
    }
    changes
}

/// Without the parts whose keys are `ignored`.
fn items_by_title<'a>(brief: &'a Brief, ignored: &[&str]) -> IndexMap<&'a str, Vec<&'a str>> {
    let outline = &brief.outline;
    let mut items = IndexMap::from([(TASK, vec![outline.task.as_str()])]);
    if !brief.is_of_a_ticket {
        items.insert(STATUS, vec![&brief.handoff.status]);
    }

    for part in &outline.parts {
        if !ignored.contains(&part.key) {
            let of_title = items.entry(&part.title).or_default();
            of_title.extend(part.items.iter().map(String::as_str));
        }
    }
    items.insert(
        REMARKS,
        outline.remarks.iter().map(String::as_str).collect(),
    );
    items
}

/// Those of `items` that `others` lack, whatever their ages.
fn not_among<'a>(items: &[&'a str], others: &[&str]) -> Vec<&'a str> {
    // Long lists mostly grow at their end, so this spares looking at most of their items.
    let shared = items.iter().zip(others).take_while(|(a, b)| a == b).count();
    let known: HashSet<_> = others[shared..].iter().map(|it| without_age(it)).collect();

    let rest = items[shared..].iter().copied();
    rest.filter(|it| !known.contains(&without_age(it)))
        .collect()
}

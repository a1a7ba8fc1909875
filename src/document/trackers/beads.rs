//! Beads' export: an issue on each line.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{Tracked, TrackedItem, take_list, take_text, text_of};
use crate::event::Timestamp;
use crate::model::ticket::priority_named;
use crate::text::is_blank;

const TRACKER: &str = "beads";

/// The types that beads uses for its own ends, and never offers as work.
const INTERNAL_TYPES: [&str; 8] = [
    "gate",
    "molecule",
    "message",
    "merge-request",
    "agent",
    "role",
    "rig",
    "event",
];
/// The members that make up the description, each with its heading there.
const TEXTS: [(&str, &str); 4] = [
    ("description", ""),
    ("design", "Design"),
    ("acceptance_criteria", "Acceptance criteria"),
    ("notes", "Notes"),
];

/// Whether a file that starts so is such an export. An issue may be longer than the start.
pub fn is_export(start: &str) -> bool {
    let first = start.trim_start().lines().next().unwrap_or_default();
    let Ok(Value::Object(members)) = serde_json::from_str(first) else {
        return first.starts_with(r#"{"_type":"issue""#);
    };

    let has = |key| members.contains_key(key);
    let is_an_issue = has("id") && has("title") && (has("priority") || has("issue_type"));
    let kind = members.get("_type").and_then(Value::as_str);
    matches!(kind, Some("issue" | "memory")) || (is_an_issue && !has("task"))
}

pub fn read(text: &str) -> Tracked {
    let mut tracked = Tracked::new(TRACKER);
    let mut not_work = HashSet::new();
    let mut awaited_parents = Vec::new();

    for (index, line) in text.lines().enumerate().filter(|(_, it)| !is_blank(it)) {
        let number = index + 1;
        let mut members: Map<String, Value> = match serde_json::from_str(line) {
            Ok(members) => members,
            Err(error) => {
                let problem = format!("line {number} is no JSON object: {error}");
                tracked.problems.push(problem);
                continue;
            }
        };

        let id = take_text(&mut members, "id");
        if !is_work(&members) {
            tracked.passed_over += 1;
            // A gate that is still open holds up what waits for it, and stays as an unknown id.
            if members.get("issue_type") != Some(&"gate".into()) || is_closed(&members) {
                not_work.extend(id);
            }
        } else if let Some(id) = id {
            let (item, awaited) = read_issue(id, members);
            awaited_parents.push(awaited);
            tracked.items.push(item);
        } else {
            tracked.problems.push(format!("line {number} has no `id`"));
        }
    }

    for (at, parents) in awaited_parents.iter().enumerate() {
        if !parents.is_empty() {
            wait_for_children(&mut tracked.items, at, parents);
        }
    }
    for item in &mut tracked.items {
        item.ticket.after.retain(|id| !not_work.contains(id));
        item.ticket.parent.take_if(|id| not_work.contains(id));
    }
    tracked
}

fn is_closed(members: &Map<String, Value>) -> bool {
    members.get("status").and_then(Value::as_str) == Some("closed")
}

fn is_work(members: &Map<String, Value>) -> bool {
    let word = |key| members.get(key).and_then(Value::as_str).unwrap_or_default();
    let is_set = |key: &&str| members.get(*key) == Some(&Value::Bool(true));

    matches!(word("_type"), "" | "issue")
        && !matches!(word("status"), "pinned" | "tombstone")
        && !INTERNAL_TYPES.contains(&word("issue_type"))
        && !["ephemeral", "is_template", "pinned"].iter().any(is_set)
}

/// The ticket, and the issues whose children it waits for.
fn read_issue(id: String, mut members: Map<String, Value>) -> (TrackedItem, Vec<String>) {
    let mut item = TrackedItem::new(TRACKER, id, take_text(&mut members, "title"));
    let time_of = |key| Timestamp::from_written(members.get(key)?.as_str()?);
    item.created = time_of("created_at");

    let deferred_until = time_of("defer_until").filter(|until| *until > Timestamp::now());
    let status = take_text(&mut members, "status").unwrap_or_default();
    item.set_status(TRACKER, &status);
    if let Some(until) = deferred_until {
        let day = until.to_rfc3339_seconds();
        item.ticket.on_hold = Some(format!("deferred in {TRACKER} until {day:.10}"));
    }
    item.ticket.priority = take_text(&mut members, "priority").and_then(|it| priority_named(&it));

    for (key, heading) in TEXTS {
        item.add_text(heading, &take_text(&mut members, key).unwrap_or_default());
    }
    for comment in take_list(&mut members, "comments") {
        let author = text_of(&comment["author"]).unwrap_or_else(|| "someone".to_owned());
        let text = text_of(&comment["text"]).unwrap_or_default();
        item.add_text(&format!("Comment by {author}"), &text);
    }

    let mut awaited = Vec::new();
    let mut other_links = Vec::new();
    for link in take_list(&mut members, "dependencies") {
        let target = text_of(&link["depends_on_id"]);
        match link["type"].as_str().unwrap_or("blocks") {
            "blocks" | "conditional-blocks" => item.ticket.after.extend(target),
            "parent-child" => item.ticket.parent = target,
            "waits-for" => awaited.extend(target),
            _ => other_links.push(link),
        }
    }
    if !other_links.is_empty() {
        members.insert("dependencies".to_owned(), other_links.into());
    }

    for derived in [
        "_type",
        "dependency_count",
        "dependent_count",
        "comment_count",
    ] {
        members.shift_remove(derived);
    }
    item.keep(members);
    (item, awaited)
}

fn wait_for_children(items: &mut [TrackedItem], at: usize, parents: &[String]) {
    let is_a_child = |other: &&TrackedItem| {
        let parent = other.ticket.parent.as_ref();
        other.id != items[at].id && parent.is_some_and(|parent| parents.contains(parent))
    };

    let children = items.iter().filter(is_a_child);
    let children: Vec<_> = children.map(|child| child.id.clone()).collect();
    items[at].ticket.after.extend(children);
}

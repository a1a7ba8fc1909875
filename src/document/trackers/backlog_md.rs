//! Backlog.md's folder: a Markdown file for each task, with front matter.

use std::collections::HashMap;

use super::{Tracked, TrackedItem};
use crate::document::front_matter::{self, Value};
use crate::event::Timestamp;
use crate::model::ticket::{BacklogStatus, priority_named};

const TRACKER: &str = "Backlog.md";

pub struct TaskFile {
    pub name: String,
    pub text: String,
    /// Whether it lies in `completed/`, where a task is finished whatever its status says.
    pub is_completed: bool,
}

/// Whether the text is a task's file.
pub fn is_task(text: &str) -> bool {
    let (entries, _) = front_matter::split(text);
    let has = |key: &&str| entries.iter().any(|entry| entry.key == *key);
    ["id", "title", "status"].iter().all(has)
}

/// `config` is the text of its `config.yml`, or empty.
pub fn read(files: &[TaskFile], config: &str) -> Tracked {
    let mut tracked = Tracked::new(TRACKER);
    let statuses = configured_statuses(config);

    for file in files {
        match read_task(file, &statuses) {
            Some(item) => tracked.items.push(item),
            // It keeps a readme beside the tasks.
            None if file.name.to_lowercase().ends_with("readme.md") => tracked.passed_over += 1,
            None => tracked.problems.push(format!("{} has no `id`", file.name)),
        }
    }

    // Names sort `task-10` before `task-2`, and tasks of one day would keep that order.
    tracked.items.sort_by_key(|item| number_of(&item.id));
    resolve_links(&mut tracked.items);
    tracked
}

/// The statuses that a task goes through, from the first to the last.
fn configured_statuses(config: &str) -> Vec<String> {
    let as_front_matter = format!("---\n{config}\n---\n");
    let (entries, _) = front_matter::split(&as_front_matter);

    let statuses = entries.into_iter().find(|entry| entry.key == "statuses");
    statuses.map(|it| texts_of(it.value)).unwrap_or_default()
}

fn texts_of(value: Value) -> Vec<String> {
    match value {
        Value::List(items) => items,
        Value::Text(text) if !text.is_empty() => vec![text],
        Value::Text(_) | Value::Nested => Vec::new(),
    }
}

fn read_task(file: &TaskFile, statuses: &[String]) -> Option<TrackedItem> {
    let (entries, body) = front_matter::split(&file.text);
    let mut item = TrackedItem::new(TRACKER, String::new(), None);

    for entry in entries {
        if matches!(entry.value, Value::Nested) {
            item.ticket.extra.set(&entry.key, &entry.source);
            continue;
        }
        let texts = texts_of(entry.value);
        let text = texts.join(", ");

        match entry.key.as_str() {
            "id" => item.id = text,
            "title" => item.ticket.title = text,
            "status" => set_status(&mut item, &text, statuses),
            "priority" => item.ticket.priority = priority_named(&text),
            "dependencies" => item.ticket.after = texts,
            "parent_task_id" | "parent" => item.ticket.parent = texts.into_iter().next(),
            "created_date" => item.created = Timestamp::from_written(&text),
            key if key.is_empty() || text.is_empty() => {}
            key => item.ticket.extra.set(key, &text),
        }
    }
    if item.id.is_empty() {
        return None;
    }

    if item.ticket.title.is_empty() {
        item.ticket.title = item.id.clone();
    }
    if file.is_completed {
        item.ticket.status = BacklogStatus::Done;
    }
    let lines: Vec<_> = body.lines().filter(|line| !is_a_marker(line)).collect();
    item.add_text("", &lines.join("\n"));
    Some(item)
}

fn set_status(item: &mut TrackedItem, written: &str, configured: &[String]) {
    let is_it = |status: Option<&String>| status.is_some_and(|it| it.eq_ignore_ascii_case(written));

    if is_it(configured.last()) {
        item.ticket.status = BacklogStatus::Done;
    } else if !is_it(configured.first()) {
        item.set_status(TRACKER, written);
    }
}

/// Whether the line only marks where a section begins or ends.
fn is_a_marker(line: &str) -> bool {
    let line = line.trim();
    line.starts_with("<!--") && (line.ends_with(":BEGIN -->") || line.ends_with(":END -->"))
}

/// The numbers of an id such as `TASK-12.1`.
fn number_of(id: &str) -> Vec<u64> {
    let digits = id.rsplit('-').next().unwrap_or(id);
    digits.split('.').map_while(|it| it.parse().ok()).collect()
}

/// A link may spell its target with another prefix or in another case, as `task-7` for `BACK-7`. One
/// that names no task, or several, stays as it is written, and blocks.
fn resolve_links(items: &mut [TrackedItem]) {
    let mut by_number: HashMap<Vec<u64>, Vec<String>> = HashMap::new();
    for item in items.iter() {
        let ids = by_number.entry(number_of(&item.id)).or_default();
        ids.push(item.id.clone());
    }

    for item in items {
        let ticket = &mut item.ticket;
        for link in ticket.after.iter_mut().chain(&mut ticket.parent) {
            let number = number_of(link);
            let candidates = by_number.get(&number).map_or(&[][..], Vec::as_slice);

            let same = candidates.iter().find(|id| id.eq_ignore_ascii_case(link));
            match (same, candidates) {
                (Some(id), _) => link.clone_from(id),
                (None, [only]) if !number.is_empty() => link.clone_from(only),
                (None, _) => {}
            }
        }
    }
}

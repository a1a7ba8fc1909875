//! Task Master's `tasks.json`: lists of tasks by tag, each task with its subtasks.

use serde_json::{Map, Value};

use super::{Tracked, TrackedItem, take_list, take_text, text_of};
use crate::document::tidied;
use crate::model::ticket::{BacklogStatus, priority_named};

const TRACKER: &str = "Task Master";
/// The tag whose ids are taken as they are. Any other's name goes before its ids.
const USUAL_TAG: &str = "master";

/// The keys of a file from before there were tags.
const BARE_KEYS: [&str; 3] = ["tasks", "meta", "metadata"];
/// The members that make up the description, each with its heading there.
const TEXTS: [(&str, &str); 3] = [
    ("description", ""),
    ("details", "Details"),
    ("testStrategy", "Test strategy"),
];

/// Whether a file that starts so may be one. Only [`read`] can tell.
pub fn may_be_tasks(start: &str) -> bool {
    start.trim_start().starts_with(['{', '`']) && start.contains(r#""tasks""#)
}

/// `None` if the text is something else, such as a handoff with a list of tasks.
pub fn read(text: &str) -> Option<Tracked> {
    let mut file: Map<String, Value> = serde_json::from_str(&tidied(text)).ok()?;
    if file.get("tasks").is_some_and(Value::is_array) {
        let is_a_task = |task: &Value| !task["id"].is_null() && !task["title"].is_null();
        let has_only_tasks = file["tasks"].as_array()?.iter().all(is_a_task)
            && file
                .keys()
                .all(|key| key.starts_with(['_', '$']) || BARE_KEYS.contains(&key.as_str()));
        if !has_only_tasks {
            return None;
        }
        file = Map::from_iter([(USUAL_TAG.to_owned(), Value::Object(file))]);
    }

    file.retain(|_, tag| tag["tasks"].is_array());
    if file.is_empty() {
        return None;
    }

    let mut tracked = Tracked::new(TRACKER);
    for (tag, mut content) in file {
        let prefix = match tag.as_str() {
            USUAL_TAG => String::new(),
            other => format!("{other}-"),
        };
        for task in take_list(content.as_object_mut()?, "tasks") {
            read_task(task, &prefix, None, &mut tracked);
        }
    }
    Some(tracked)
}

/// What a subtask takes from its task.
struct Parent {
    id: String,
    priority: Option<u8>,
    status: BacklogStatus,
}

fn read_task(task: Value, prefix: &str, parent: Option<&Parent>, tracked: &mut Tracked) {
    // A subtask's own id, and a plain number among its dependencies, count among its siblings.
    let full_id = |written: String| match parent {
        Some(parent) if !written.contains('.') => format!("{}.{written}", parent.id),
        _ => format!("{prefix}{written}"),
    };

    let Value::Object(mut members) = task else {
        return tracked.problems.push("a task is no object".to_owned());
    };
    let Some(id) = take_text(&mut members, "id").map(full_id) else {
        return tracked.problems.push("a task has no `id`".to_owned());
    };

    let mut item = TrackedItem::new(TRACKER, id, take_text(&mut members, "title"));
    let status = take_text(&mut members, "status").unwrap_or_default();
    item.set_status(TRACKER, &status);
    item.ticket.priority = take_text(&mut members, "priority").and_then(|it| priority_named(&it));
    for (key, heading) in TEXTS {
        item.add_text(heading, &take_text(&mut members, key).unwrap_or_default());
    }

    let dependencies = take_list(&mut members, "dependencies");
    item.ticket.after = dependencies
        .iter()
        .filter_map(text_of)
        .map(full_id)
        .collect();

    if let Some(parent) = parent {
        item.ticket.parent = Some(parent.id.clone());
        item.ticket.priority = item.ticket.priority.or(parent.priority);
        // People close a task without ticking off each of its subtasks.
        if item.ticket.status == BacklogStatus::Pending {
            item.ticket.status = parent.status;
        }
    }

    let as_a_parent = Parent {
        id: item.id.clone(),
        priority: item.ticket.priority,
        status: item.ticket.status,
    };
    let subtasks = take_list(&mut members, "subtasks");
    item.keep(members);
    tracked.items.push(item);

    for subtask in subtasks {
        read_task(subtask, prefix, Some(&as_a_parent), tracked);
    }
}

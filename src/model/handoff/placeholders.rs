//! The commands that we print have blanks to fill in. One that is left blank is nobody's words.

use super::NewHandoff;
use crate::error::Result;
use crate::limits;

/// The handoff without its blanks. One that has nothing else is refused.
pub fn without_placeholders(mut new: NewHandoff, warn: impl FnOnce(&str)) -> Result<NewHandoff> {
    // A document is recorded as it is written.
    if new.source.is_some() {
        return Ok(new);
    }
    if let Some(task) = &new.task {
        limits::check_not_blank("task", task)?;
    }

    let mut flags = Vec::new();
    new.lists.retain(|field, items| {
        if !remove_blanks(items) {
            return true;
        }
        flags.push(field.flag());
        // An empty list would empty the earlier one.
        !items.is_empty()
    });
    for (flag, words) in [("done", &mut new.done), ("drop", &mut new.dropped)] {
        if remove_blanks(words) {
            flags.push(flag);
        }
    }
    if new
        .notes
        .take_if(|notes| limits::is_placeholder(notes))
        .is_some()
    {
        flags.push("notes");
    }
    if flags.is_empty() {
        return Ok(new);
    }

    let has_words = new.task.is_some() || new.notes.is_some() || !new.lists.is_empty();
    if !has_words && !new.ends_items() && new.status.is_none() {
        return Err(limits::only_a_placeholder("handoff"));
    }
    warn(&format!(
        "the placeholder after --{} was not filled in, and is left out",
        flags.join(", --")
    ));
    Ok(new)
}

/// Says whether there were any.
fn remove_blanks(items: &mut Vec<String>) -> bool {
    let before = items.len();
    items.retain(|item| !limits::is_placeholder(item));
    items.len() < before
}

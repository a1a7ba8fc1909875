//! The commands that we print hold placeholders such as `…`. One that an agent has not filled in
//! says nothing, and is not recorded.

use super::NewHandoff;
use crate::error::Result;
use crate::limits;

/// The handoff without its placeholders. One that has nothing else is refused.
pub fn without_placeholders(mut new: NewHandoff, warn: impl FnOnce(&str)) -> Result<NewHandoff> {
    // A document is recorded as it is written.
    if new.source.is_some() {
        return Ok(new);
    }
    if let Some(task) = &new.task {
        limits::check_not_blank("task", task)?;
    }

    let flags = take_out_placeholders(&mut new);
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

/// Takes every placeholder out of the handoff, and gives the flags that had one.
fn take_out_placeholders(new: &mut NewHandoff) -> Vec<&'static str> {
    let mut flags = Vec::new();

    new.lists.retain(|field, items| {
        if !remove_placeholders(items) {
            return true;
        }
        flags.push(field.flag());
        // A list that is left empty counts as not given, or it would empty the earlier one.
        !items.is_empty()
    });

    if remove_placeholders(&mut new.done) {
        flags.push("done");
    }
    if remove_placeholders(&mut new.dropped) {
        flags.push("drop");
    }
    if new.notes.as_deref().is_some_and(limits::is_placeholder) {
        new.notes = None;
        flags.push("notes");
    }

    flags
}

/// Removes the items that are placeholders, and says whether there were any.
fn remove_placeholders(items: &mut Vec<String>) -> bool {
    let before = items.len();
    items.retain(|item| !limits::is_placeholder(item));
    items.len() < before
}

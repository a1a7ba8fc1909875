//! From what a writer gives to the handoff that is stored.

use super::ending::{self, Ended};
use super::{Decided, Earlier, Field, HandoffWritten, NewHandoff, Status, left_out, mark_carried};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::limits;
use crate::model::feature::{self, Feature};
use crate::model::{Origin, State};
use crate::text::{is_blank, shell_flag};

/// The handoff to store. `earlier` is what the feature holds, if it has a handoff.
pub fn decide(
    state: &State,
    feature: String,
    new: &NewHandoff,
    earlier: Option<&Earlier>,
) -> Result<Decided> {
    let known = feature::find(state, &feature);
    let given = as_given(new);
    check_flags(&feature, new, earlier)?;
    let task = task_of(&feature, new, earlier)?;

    let mut decided = Decided {
        feature,
        body: given.clone(),
        ended: Ended::default(),
    };
    // An update or an addition builds on the earlier handoff. Any other inherits only the task.
    if let Some(earlier) = earlier
        && new.keeps_earlier()
    {
        build_on(state, earlier, new, &mut decided)?;
        decided.body.status = status_of(new, earlier, &decided.body, known.as_ref());
        mark_carried(&mut decided.body, &earlier.sources(), &given);
    }
    for held in ending::replaced(state, &decided.feature, new)? {
        decided.body.ends.push(held.at);
        decided.ended.replaced.push(held.item.text);
    }

    let heads = known.map(|feature| feature.heads).unwrap_or_default();
    decided.body.follows = heads_to_follow(heads, &decided, new, earlier);
    decided.body.task = task;
    decided.body.progress_row = new.progress_row;
    decided.body.source.clone_from(&new.source);

    limits::check_document_size("the handoff", text_bytes(&decided.body))?;
    Ok(decided)
}

/// What the writer says, and nothing else.
fn as_given(new: &NewHandoff) -> HandoffWritten {
    let status = new.status.as_deref();
    let notes = new.notes.clone().filter(|notes| !is_blank(notes));
    let mut body = HandoffWritten {
        status: status.unwrap_or(Status::InProgress.as_str()).to_owned(),
        notes: notes.unwrap_or_default(),
        sections: new.sections.clone().unwrap_or_default(),
        ..HandoffWritten::default()
    };

    for (&field, given) in &new.lists {
        let items = given.iter().filter(|item| !is_blank(item));
        *body.list_mut(field) = items.cloned().collect();
    }
    body
}

/// Puts what is kept of the earlier handoff together with what `decided` holds as given.
fn build_on(
    state: &State,
    earlier: &Earlier,
    new: &NewHandoff,
    decided: &mut Decided,
) -> Result<()> {
    let given = std::mem::take(&mut decided.body);
    let body = &mut decided.body;

    *body = if new.appends() {
        earlier.joined(state)
    } else {
        earlier.kept(state)
    };
    decided.ended = ending::end_named(state, earlier, new, body)?;
    body.remove_all(&earlier.ended_by_others());

    if new.appends() {
        // A step that is reported as accomplished, word for word, is done.
        body.remove_finished(&given.accomplished);
        body.append_items(Field::Accomplished, &decided.ended.done);
        for &field in Field::ALL {
            body.append_items(field, given.list(field));
        }
        body.append_prose(&given.notes, &given.sections);
        return Ok(());
    }

    for &field in new.lists.keys() {
        body.list_mut(field).clone_from(given.list(field));
    }
    body.append_items(Field::Accomplished, &decided.ended.done);
    if new.notes.is_some() {
        body.notes = given.notes;
    }
    if new.sections.is_some() {
        body.sections = given.sections;
    }
    Ok(())
}

/// Refuses flags that contradict each other, or that need an earlier handoff when there is none.
fn check_flags(feature: &str, new: &NewHandoff, earlier: Option<&Earlier>) -> Result<()> {
    if new.add && new.update {
        return Err(Error::usage(
            "--add appends to the earlier lists, and --update replaces them",
            "give one of the two",
        ));
    }
    if (new.update || new.ends_items()) && earlier.is_none() {
        return Err(Error::not_found(
            format!("feature `{feature}` has no handoff to update"),
            how_to_start(feature),
        ));
    }
    Ok(())
}

fn task_of(feature: &str, new: &NewHandoff, earlier: Option<&Earlier>) -> Result<String> {
    match (&new.task, earlier) {
        (Some(task), _) => Ok(task.clone()),
        (None, Some(earlier)) => Ok(earlier.current.body.task.clone()),
        (None, None) => Err(Error::usage(
            format!("feature `{feature}` has no task yet"),
            how_to_start(feature),
        )),
    }
}

fn how_to_start(feature: &str) -> String {
    let flag = shell_flag("--feature", feature);
    format!("start it with `handoff write {flag} --task …`")
}

/// The status of a handoff that builds on an earlier one. Unless the writer gives one, the earlier
/// status stays. But dropping the last blocker unblocks the work, and done work is in progress
/// again once it gets more steps or its feature is open.
fn status_of(
    new: &NewHandoff,
    earlier: &Earlier,
    body: &HandoffWritten,
    feature: Option<&Feature>,
) -> String {
    if let Some(status) = &new.status {
        return status.clone();
    }

    let kept = &earlier.current.body;
    let is_in_progress_again = match Status::of_stored(&kept.status) {
        Status::InProgress => false,
        Status::Blocked => {
            !new.dropped.is_empty() && !kept.blockers.is_empty() && body.blockers.is_empty()
        }
        Status::Done => {
            let adds_work =
                !new.given(Field::NextSteps).is_empty() || !new.given(Field::InProgress).is_empty();
            adds_work || feature.is_some_and(Feature::is_open)
        }
    };
    if is_in_progress_again {
        return Status::InProgress.as_str().to_owned();
    }
    kept.status.clone()
}

/// The heads that the new handoff supersedes. One that the writer has not seen, and of which
/// something would be lost, is left out, so that the brief shows both.
fn heads_to_follow(
    mut heads: Vec<Hash>,
    decided: &Decided,
    new: &NewHandoff,
    earlier: Option<&Earlier>,
) -> Vec<Hash> {
    let Some(earlier) = earlier else {
        return heads;
    };
    if new.appends() {
        return heads;
    }

    let head_count = heads.len();
    for other in earlier.heads() {
        let hash = other.event.hash();
        let mut lost = left_out(decided, &other.body);
        for seen in &earlier.seen {
            lost.remove_all(&seen.body);
        }
        if earlier.unseen.contains(&hash) && !lost.says_nothing() {
            heads.retain(|head| *head != hash);
        }
    }

    // Whoever joins the two later must know what this writer has left out on purpose.
    if heads.len() < head_count {
        for seen in &earlier.seen {
            if !heads.contains(&seen.event.hash()) {
                heads.push(seen.event.hash());
            }
        }
    }
    heads
}

/// The size of all that the writer said.
fn text_bytes(body: &HandoffWritten) -> usize {
    let lists: usize = body.items().map(String::len).sum();
    let sections: usize = body
        .sections
        .iter()
        .map(|section| section.heading.len() + section.text.len())
        .sum();
    body.task.len() + body.notes.len() + lists + sections
}

/// The handoff to store for a record made elsewhere. It becomes current only if it is newer.
pub fn decide_import(
    state: &State,
    feature: String,
    new: &NewHandoff,
    origin: Origin,
) -> Result<Decided> {
    let current = feature::find(state, &feature).and_then(|feature| feature.handoff);
    let mut decided = decide(state, feature, new, None)?;

    // Such records have whole seconds. Within one second, the record read later counts as later.
    if current.is_some_and(|current| origin.time.is_a_second_before(current.time)) {
        decided.body.historical = true;
        decided.body.follows.clear();
    }
    decided.body.imported = Some(origin);
    Ok(decided)
}

//! From what a writer gives to the handoff that is stored.

use std::collections::HashSet;

use super::{Field, FieldKind, HandoffWritten, NewHandoff, Status};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::feature::{self, Feature};
use crate::model::items::{self, ItemKind};
use crate::model::{Origin, State};
use crate::text::{is_blank, shell_flag};

/// A handoff that is ready to be stored, and its feature.
pub struct Decided {
    pub feature: String,
    pub body: HandoffWritten,
}

/// The handoff to store. `previous` is the feature's current one.
pub fn decide(
    state: &State,
    feature: String,
    new: &NewHandoff,
    previous: Option<&HandoffWritten>,
) -> Result<Decided> {
    let task = task_of(&feature, new, previous)?;
    let known = feature::find(state, &feature);
    // An update keeps what it does not set. Any other handoff inherits only the task.
    let kept = if new.update { previous } else { None };

    let notes = new.notes.as_ref().or(kept.map(|kept| &kept.notes));
    let sections = new.sections.as_ref().or(kept.map(|kept| &kept.sections));
    let mut body = HandoffWritten {
        task,
        status: status_of(new, kept, known.as_ref()).to_owned(),
        notes: notes
            .filter(|notes| !is_blank(notes))
            .cloned()
            .unwrap_or_default(),
        sections: sections.cloned().unwrap_or_default(),
        follows: known.map(|feature| feature.heads).unwrap_or_default(),
        progress_row: new.progress_row,
        source: new.source.clone(),
        ..HandoffWritten::default()
    };

    for &field in Field::ALL {
        if let Some(given) = new.lists.get(&field) {
            let items = given.iter().filter(|item| !is_blank(item));
            *body.list_mut(field) = items.cloned().collect();
        } else if let Some(kept) = kept {
            *body.list_mut(field) = kept_list(state, &feature, kept, field);
        }
    }

    limits::check_document_size("the handoff", text_bytes(&body))?;
    Ok(Decided { feature, body })
}

fn task_of(feature: &str, new: &NewHandoff, previous: Option<&HandoffWritten>) -> Result<String> {
    let how_to_start = || {
        let flag = shell_flag("--feature", feature);
        format!("start it with `handoff write {flag} --task …`")
    };
    if new.update && previous.is_none() {
        return Err(Error::not_found(
            format!("feature `{feature}` has no handoff to update"),
            how_to_start(),
        ));
    }

    match (&new.task, previous) {
        (Some(task), _) => Ok(task.clone()),
        (None, Some(previous)) => Ok(previous.task.clone()),
        (None, None) => Err(Error::usage(
            format!("feature `{feature}` has no task yet"),
            how_to_start(),
        )),
    }
}

fn status_of<'a>(
    new: &'a NewHandoff,
    kept: Option<&'a HandoffWritten>,
    feature: Option<&Feature>,
) -> &'a str {
    if let Some(status) = &new.status {
        return status;
    }
    let Some(kept) = kept else {
        return Status::InProgress.as_str();
    };

    // An update of a done handoff is no longer done if it adds work, or the feature was reopened.
    let is_filled = |field| new.lists.get(&field).is_some_and(|items| !items.is_empty());
    let adds_work = is_filled(Field::NextSteps) || is_filled(Field::InProgress);
    let goes_on = adds_work || feature.is_some_and(Feature::is_open);
    if goes_on && Status::of_stored(&kept.status) == Status::Done {
        return Status::InProgress.as_str();
    }
    &kept.status
}

/// What an update stores for a list that it does not set.
fn kept_list(state: &State, feature: &str, kept: &HandoffWritten, field: Field) -> Vec<String> {
    if field == Field::OpenQuestions {
        return open_questions(state, feature);
    }
    // Standing items need no repeating, and repeating them would revive the forgotten ones.
    if matches!(field.kind(), FieldKind::Standing(_)) {
        return Vec::new();
    }
    kept.list(field).clone()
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

fn open_questions(state: &State, feature: &str) -> Vec<String> {
    let questions = items::all(state, ItemKind::Question, feature, None);
    questions.into_iter().map(|item| item.text).collect()
}

/// The earlier next steps and open questions that the new handoff does not mention anywhere.
pub fn left_out(
    state: &State,
    decided: &Decided,
    previous: &HandoffWritten,
) -> (Vec<String>, Vec<String>) {
    let mentioned: HashSet<_> = decided.body.items().map(|item| item.trim()).collect();

    let mut steps = previous.next_steps.clone();
    steps.retain(|step| !mentioned.contains(step.trim()));
    let mut questions = open_questions(state, &decided.feature);
    questions.retain(|question| !mentioned.contains(question.trim()));
    (steps, questions)
}

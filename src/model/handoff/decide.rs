//! From what a writer gives to the handoff that is stored.

use std::collections::HashSet;

use super::{Field, FieldKind, HandoffWritten, NewHandoff, Status};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::items::{self, ItemKind};
use crate::model::{Origin, State, feature};
use crate::text::{is_blank, shell_flag};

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
    let how_to_start = || {
        format!(
            "start it with `handoff write {} --task …`",
            shell_flag("--feature", &feature)
        )
    };
    if new.update && previous.is_none() {
        return Err(Error::not_found(
            format!("feature `{feature}` has no handoff to update"),
            how_to_start(),
        ));
    }
    let task = new
        .task
        .as_ref()
        .or(previous.map(|previous| &previous.task));
    let task = task.ok_or_else(|| {
        Error::usage(
            format!("feature `{feature}` has no task yet"),
            how_to_start(),
        )
    })?;
    let kept = previous.filter(|_| new.update);
    let adds_work = [Field::NextSteps, Field::InProgress]
        .iter()
        .any(|field| new.lists.get(field).is_some_and(|items| !items.is_empty()));
    let goes_on =
        adds_work || feature::find(state, &feature).is_some_and(|feature| feature.is_open());
    let kept_status = kept
        .map(|kept| &*kept.status)
        .filter(|status| !goes_on || Status::of_stored(status) != Status::Done);
    let mut body = HandoffWritten {
        task: task.clone(),
        status: new
            .status
            .as_deref()
            .or(kept_status)
            .unwrap_or(Status::InProgress.as_str())
            .to_owned(),
        notes: new
            .notes
            .as_ref()
            .or(kept.map(|kept| &kept.notes))
            .filter(|notes| !is_blank(notes))
            .cloned()
            .unwrap_or_default(),
        sections: new
            .sections
            .as_ref()
            .or(kept.map(|kept| &kept.sections))
            .cloned()
            .unwrap_or_default(),
        follows: feature::find(state, &feature)
            .map(|feature| feature.heads)
            .unwrap_or_default(),
        progress_row: new.progress_row,
        source: new.source.clone(),
        ..HandoffWritten::default()
    };
    for &field in Field::ALL {
        *body.list_mut(field) = match (new.lists.get(&field), kept) {
            (Some(given), _) => given
                .iter()
                .filter(|item| !is_blank(item))
                .cloned()
                .collect(),
            (None, Some(_)) if field == Field::OpenQuestions => open_questions(state, &feature),
            // Standing items need no repeating, and repeating would revive the forgotten ones.
            (None, Some(kept)) if !matches!(field.kind(), FieldKind::Standing(_)) => {
                kept.list(field).clone()
            }
            _ => Vec::new(),
        };
    }
    let lists = Field::ALL.iter().flat_map(|&field| body.list(field));
    let sections = body
        .sections
        .iter()
        .flat_map(|section| [&section.heading, &section.text]);
    let bytes = lists
        .chain(sections)
        .chain([&body.task, &body.notes])
        .map(String::len)
        .sum();
    limits::check_document_size("the handoff", bytes)?;
    Ok(Decided { feature, body })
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
    // On a tie between records of whole seconds, the one read later is the later one.
    decided.body.historical =
        current.is_some_and(|current| origin.time.is_a_second_before(current.time));
    if decided.body.historical {
        decided.body.follows.clear();
    }
    decided.body.imported = Some(origin);
    Ok(decided)
}

fn open_questions(state: &State, feature: &str) -> Vec<String> {
    items::newest(state, ItemKind::Question, feature, "", usize::MAX)
        .into_iter()
        .map(|item| item.text)
        .collect()
}

/// The earlier next steps and open questions that the new handoff does not mention anywhere.
pub fn left_out(
    state: &State,
    decided: &Decided,
    previous: &HandoffWritten,
) -> (Vec<String>, Vec<String>) {
    let mentioned: HashSet<_> = Field::ALL
        .iter()
        .flat_map(|&field| decided.body.list(field))
        .map(|item| item.trim())
        .collect();
    let unmentioned = |items: Vec<String>| {
        items
            .into_iter()
            .filter(|item| !mentioned.contains(item.trim()))
            .collect()
    };
    (
        unmentioned(previous.next_steps.clone()),
        unmentioned(open_questions(state, &decided.feature)),
    )
}

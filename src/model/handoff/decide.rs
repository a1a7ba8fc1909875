//! From what a writer gives to the handoff that is stored.

use std::collections::HashSet;

use super::{Field, FieldKind, HandoffMark, HandoffWritten, NewHandoff, Status, session_feature};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::feature::{self, Feature};
use crate::model::items::{self, ItemKind};
use crate::model::{Origin, State};
use crate::text::names::{fingerprint, slug, words_joined};
use crate::text::{excerpt, is_blank, shell_flag};

/// Who is writing, which settles the feature when none is named.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub session: Option<&'a str>,
    pub branch: &'a str,
}

pub struct Decided {
    pub feature: String,
    pub body: HandoffWritten,
}

/// The feature that a new handoff belongs to.
pub fn name_feature(state: &State, new: &NewHandoff, naming: Naming) -> Result<String> {
    if let Some(task) = &new.task {
        limits::check_not_blank("task", task)?;
    }
    if let Some(name) = new
        .feature
        .as_ref()
        .or(new.source_feature.as_ref().filter(|_| !new.new_feature))
    {
        limits::check_name("feature", name)?;
        if new.new_feature
            && feature::find(state, name).is_some_and(|feature| feature.handoff.is_some())
        {
            return Err(Error::refused(
                format!("feature `{name}` exists already"),
                "leave out --new, or give another name",
            ));
        }
        return Ok(name.clone());
    }
    let continued = session_feature(state, naming.session).filter(|feature| {
        // After finishing one task, a session's next task is a feature of its own.
        !new.new_feature
            && (feature.is_open()
                || new
                    .task
                    .as_deref()
                    .is_none_or(|task| has_task(feature, task)))
    });
    match (continued, &new.task) {
        (Some(feature), _) => Ok(feature.name),
        (None, Some(task)) if new.new_feature => Ok(unused_name(state, &slug(task))),
        (None, Some(task)) => Ok(named_after(state, task)),
        (None, None) => match &feature::open(state, Some(naming.branch), 2)[..] {
            [only] if new.update && !new.new_feature => Ok(only.name.clone()),
            _ => Err(Error::usage(
                "the handoff has no task",
                "give --task, or name a known feature with --feature",
            )),
        },
    }
}

/// The feature of a handoff that was found in a file, with nobody there to name it.
pub fn name_imported_feature(state: &State, new: &NewHandoff, naming: Naming) -> String {
    let named = new
        .feature
        .iter()
        .chain(&new.source_feature)
        .find(|name| limits::check_name("feature", name).is_ok());
    let task = new.task.as_deref().unwrap_or_default();
    named.cloned().unwrap_or_else(|| {
        let nearby = session_feature(state, naming.session)
            .into_iter()
            .chain(feature::open(state, Some(naming.branch), 8));
        let same_task = nearby.into_iter().find(|feature| has_task(feature, task));
        same_task.map_or_else(|| named_after(state, task), |feature| feature.name)
    })
}

fn has_task(feature: &Feature, task: &str) -> bool {
    feature
        .handoff
        .as_ref()
        .is_some_and(|mark| mark.task == excerpt(task, HandoffMark::TASK_CHARS))
}

/// The task's slug, unless it has lost what tells the task from another: its end, or the signs of C++ and C#.
fn named_after(state: &State, task: &str) -> String {
    let name = slug(task);
    let signs = |task: &str| task.matches(['+', '#']).collect::<String>();
    let taken = feature::find(state, &name).is_some_and(|feature| {
        let Some(mark) = feature
            .handoff
            .as_ref()
            .filter(|_| !has_task(&feature, task))
        else {
            return false;
        };
        name != words_joined(task)
            || (name == words_joined(&mark.task) && signs(&mark.task) != signs(task))
    });
    if taken {
        format!("{name}-{}", fingerprint(task))
    } else {
        name
    }
}

fn unused_name(state: &State, base: &str) -> String {
    let mut names =
        std::iter::once(base.to_owned()).chain((2..).map(|number| format!("{base}-{number}")));
    names
        .find(|name| feature::find(state, name).is_none())
        .unwrap_or_default()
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

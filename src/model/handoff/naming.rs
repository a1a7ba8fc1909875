//! Which feature a handoff belongs to, when its writer may not have said.

use super::{HandoffMark, NewHandoff, session_feature};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::State;
use crate::model::feature::{self, Feature};
use crate::text::excerpt;
use crate::text::names::{fingerprint, slug, words_joined};

/// Who is writing, which settles the feature when none is named.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub session: Option<&'a str>,
    pub branch: &'a str,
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

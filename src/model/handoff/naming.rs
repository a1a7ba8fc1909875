//! Which feature a handoff belongs to, when its writer may not have said.

use super::mark::branch_name;
use super::{HandoffMark, NewHandoff, session_feature};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::State;
use crate::model::feature::{self, Feature};
use crate::text::names::{fingerprint, slug, words_joined};
use crate::text::shell_flag;

/// How many of the branch's open features are searched for the task of an imported handoff.
const NEARBY_FEATURES: usize = 8;

/// Who is writing, which settles the feature when none is named.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub session: Option<&'a str>,
    pub is_session_inferred: bool,
    pub branch: &'a str,
}

/// The feature that a new handoff belongs to.
pub fn name_feature(state: &State, new: &NewHandoff, naming: Naming) -> Result<String> {
    if let Some(task) = &new.task {
        limits::check_not_blank("task", task)?;
    }
    if new.new_feature {
        return name_new_feature(state, new);
    }

    if let Some(name) = new.feature.as_ref().or(new.source_feature.as_ref()) {
        limits::check_name("feature", name)?;
        return Ok(name.clone());
    }

    // A session goes on with its feature, even under a new task. But a new task is a new feature
    // once the old one is finished. So it is if the session was inferred, since the writer then
    // does not know that its handoffs are tied together.
    if let Some(feature) = session_feature(state, naming.session, naming.branch)
        && !starts_side_work(state, new, naming)
        && !is_another_features_task(state, new, &feature)
    {
        let is_same_task = |task: &str| has_task(&feature, task);
        let takes_any_task = feature.is_open() && !naming.is_session_inferred;
        if takes_any_task || new.task.as_deref().is_none_or(is_same_task) {
            return Ok(feature.name);
        }
    }

    if let Some(task) = &new.task {
        return Ok(named_after(state, task));
    }
    if !new.keeps_earlier() {
        return Err(no_task_error());
    }
    only_open_feature(state, naming.branch).ok_or_else(|| no_feature_error(state, naming.branch))
}

/// The error for an addition that could be meant for several features, or for none.
fn no_feature_error(state: &State, branch: &str) -> Error {
    let mut open = feature::open(state, Some(branch), NEARBY_FEATURES);
    if open.is_empty() {
        open = feature::open(state, None, NEARBY_FEATURES);
    }
    if open.is_empty() {
        return no_task_error();
    }

    let flags: Vec<_> = open
        .iter()
        .map(|feature| shell_flag("--feature", &feature.name))
        .collect();
    Error::usage(
        "the handoff has no task, and it is not clear which open feature it adds to",
        format!("give {}, or --task for new work", flags.join(" or ")),
    )
}

/// The name of the one open feature that an addition on this branch can be meant for.
fn only_open_feature(state: &State, branch: &str) -> Option<String> {
    if let [only] = &feature::open(state, Some(branch), 2)[..] {
        return Some(only.name.clone());
    }

    // An imported note often names no branch, so its feature is on no branch's list.
    if let [only] = &feature::open(state, None, 2)[..]
        && let Some(mark) = &only.handoff
        && mark.branch().is_none()
    {
        return Some(only.name.clone());
    }
    None
}

/// Whether the session writes of another task, on another branch than its feature's.
pub fn starts_side_work(state: &State, new: &NewHandoff, naming: Naming) -> bool {
    let names_a_feature = new.feature.is_some() || new.source_feature.is_some();
    let Some(task) = &new.task else {
        return false;
    };
    let Some(feature) = session_feature(state, naming.session, naming.branch) else {
        return false;
    };

    // A detached HEAD, as in the middle of a rebase, is no other branch.
    let its_branch = feature.handoff.as_ref().and_then(HandoffMark::branch);
    let is_elsewhere = match (its_branch, branch_name(naming.branch)) {
        (Some(there), Some(here)) => there != here,
        _ => false,
    };
    is_elsewhere && !names_a_feature && !has_task(&feature, task)
}

/// Whether the task is word for word that of another open feature than the session's `own`.
fn is_another_features_task(state: &State, new: &NewHandoff, own: &Feature) -> bool {
    let Some(task) = &new.task else {
        return false;
    };
    if has_task(own, task) {
        return false;
    }

    let holder = feature::find(state, &named_after(state, task));
    holder.is_some_and(|holder| holder.is_open() && has_task(&holder, task))
}

/// The name of a feature that must not have a handoff yet.
fn name_new_feature(state: &State, new: &NewHandoff) -> Result<String> {
    let Some(name) = &new.feature else {
        let task = new.task.as_ref().ok_or_else(no_task_error)?;
        return Ok(unused_name(state, &slug(task)));
    };

    limits::check_name("feature", name)?;
    if feature::find(state, name).is_some_and(|feature| feature.handoff.is_some()) {
        return Err(Error::refused(
            format!("feature `{name}` exists already"),
            "leave out --new, or give another name",
        ));
    }
    Ok(name.clone())
}

fn no_task_error() -> Error {
    Error::usage(
        "the handoff has no task",
        "give --task, or name a known feature with --feature",
    )
}

/// The feature of a handoff that was found in a file, with nobody there to name it.
pub fn name_imported_feature(state: &State, new: &NewHandoff, naming: Naming) -> String {
    for name in new.feature.iter().chain(&new.source_feature) {
        if limits::check_name("feature", name).is_ok() {
            return name.clone();
        }
    }

    let task = new.task.as_deref().unwrap_or_default();
    let of_session = session_feature(state, naming.session, naming.branch);
    let on_branch = feature::open(state, Some(naming.branch), NEARBY_FEATURES);
    for feature in of_session.into_iter().chain(on_branch) {
        if has_task(&feature, task) {
            return feature.name;
        }
    }
    named_after(state, task)
}

fn has_task(feature: &Feature, task: &str) -> bool {
    let mark = feature.handoff.as_ref();
    mark.is_some_and(|mark| mark.has_task(task))
}

/// The task's slug, with a suffix if another task has that slug by accident.
fn named_after(state: &State, task: &str) -> String {
    let name = slug(task);
    if let Some(holder) = feature::find(state, &name)
        && is_of_another_task(&holder, task)
    {
        return format!("{name}-{}", fingerprint(task));
    }
    name
}

/// Whether the feature that has the task's slug is about something else. That can be so only where
/// the slug has lost what tells tasks apart: the end of a long one, or the signs of C++ and C#.
fn is_of_another_task(holder: &Feature, task: &str) -> bool {
    let Some(mark) = &holder.handoff else {
        return false;
    };
    if has_task(holder, task) {
        return false;
    }

    let is_cut_short = holder.name != words_joined(task);
    let signs = |task: &str| task.matches(['+', '#']).collect::<String>();
    let differs_in_signs =
        holder.name == words_joined(&mark.task) && signs(&mark.task) != signs(task);
    is_cut_short || differs_in_signs
}

/// The first of `base`, `base-2`, `base-3` and so on that no feature has.
fn unused_name(state: &State, base: &str) -> String {
    let mut name = base.to_owned();
    let mut number: u64 = 1;
    while feature::find(state, &name).is_some() {
        number += 1;
        name = format!("{base}-{number}");
    }
    name
}

//! Which feature and folder a role's context belongs to, and what it holds.

use super::ready::ticket_held_by;
use super::resume;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::role::{self, ContextWritten, NewRoleContext, Role, RoleContext, RoleMark};
use crate::model::{dispatch, feature, handoff, ticket};
use crate::operation::{Context, refuse_secret_name};
use crate::store::Snapshot;
use crate::text::prose;

/// The role's latest context, with all its steps and what has been answered since.
pub fn load_context(snapshot: &Snapshot, mark: &RoleMark) -> Result<RoleContext> {
    let (event, body) = snapshot.load(mark.hash)?;
    Ok(role::as_it_stands(&snapshot.state, mark, &event, body))
}

/// The feature that this session works on, else the one in progress here, else the one that it was
/// briefed on, else the only one that is open on this branch.
pub fn feature_at_hand(cx: &Context) -> Option<String> {
    if let Some(own) = handoff::session_feature(cx.state, cx.session(), &cx.branch) {
        return Some(own.name);
    }

    let started = ticket::in_progress(cx.state, Some(&cx.worktree));
    if let [only] = &started[..] {
        return Some(only.feature.clone());
    }
    if !started.is_empty()
        && let Some(held) = cx.session().and_then(|it| ticket_held_by(cx, it))
    {
        return Some(held);
    }

    if let Some(briefed) = handoff::briefed_feature(cx.state, &cx.briefing(), &cx.branch) {
        return Some(briefed.name);
    }

    match &feature::open(cx.state, Some(&cx.branch), 2)[..] {
        [only] => Some(only.name.clone()),
        _ => None,
    }
}

/// As [`feature_at_hand`], else the one that the branch grew from. That may take git, which a hook
/// cannot afford.
pub fn feature_to_act_on(cx: &Context) -> Option<String> {
    feature_at_hand(cx).or_else(|| feature_that_the_branch_grew_from(cx))
}

/// The one open feature from whose work this branch grew, if the branch has no open feature of its own.
pub fn feature_that_the_branch_grew_from(cx: &Context) -> Option<String> {
    if !feature::open(cx.state, Some(&cx.branch), 1).is_empty() {
        return None;
    }

    let mut ancestors = resume::of_open_features(cx).ok()?;
    ancestors.retain(|handoff| cx.project.descends_from(handoff, &cx.checkout));
    match &ancestors[..] {
        [only] => Some(only.event.feature().to_owned()),
        _ => None,
    }
}

/// A feature, and the task folder that was given for it, from the project's top.
pub struct FeaturePlace {
    pub feature: String,
    pub task_dir: Option<String>,
}

/// The feature that is named, else the one that the task folder is named after, else that at hand.
pub fn place_feature(
    cx: &Context,
    feature: Option<&str>,
    task_dir: Option<&str>,
) -> Result<FeaturePlace> {
    let project = cx.project;
    let task_dir = task_dir.map(|typed| project.locate(typed).unwrap_or_else(|| typed.to_owned()));

    let mut folder_name = None;
    if let Some(dir) = &task_dir {
        refuse_secret_name(cx.secrets, "role", dir)?;
        // This refuses a folder in which no view may be written.
        project.view_path(&role::view_path(dir, "role-context"))?;

        let folder = project.root.join(dir);
        let last = folder.components().next_back();
        folder_name = last.map(|name| name.as_os_str().to_string_lossy().into_owned());
    }

    let named = feature.map(str::to_owned).or(folder_name);
    let Some(feature) = named.or_else(|| feature_to_act_on(cx)) else {
        let hint = "give --feature or --task-dir";
        return Err(Error::usage("no feature is named", hint));
    };
    limits::check_name("feature", &feature)?;
    Ok(FeaturePlace { feature, task_dir })
}

/// A role with nothing left to be inferred.
pub struct Placed {
    pub feature: String,
    pub role: Role,
}

pub fn place_role(cx: &Context, role: &Role) -> Result<Placed> {
    limits::check_name("role", &role.name)?;
    if let Some(scope) = &role.scope {
        limits::check_name("scope", scope)?;
    }
    refuse_secret_name(cx.secrets, "role", &role.asker())?;

    let place = place_feature(cx, role.feature.as_deref(), role.task_dir.as_deref())?;
    let scope = role.scope.clone();
    let role = Role {
        scope: scope.or_else(|| claimed_dispatch(cx, &place.feature, &role.name)),
        task_dir: place.task_dir,
        ..role.clone()
    };

    let feature = place.feature;
    Ok(Placed { feature, role })
}

/// The id of the one dispatch that this session or actor has claimed for the role.
fn claimed_dispatch(cx: &Context, feature: &str, role: &str) -> Option<String> {
    let mut claimed = dispatch::out(cx.state, Some(feature), usize::MAX);
    claimed.retain(|record| record.summary.agent == role && is_claimed_by_caller(cx, record));

    match &claimed[..] {
        [only] => Some(only.summary.id.clone()),
        _ => None,
    }
}

/// At least one of the actor and the session must be known to match, and neither known to differ.
fn is_claimed_by_caller(cx: &Context, record: &dispatch::Record) -> bool {
    let claimer = record.summary.claimed_by.as_ref();
    let same_actor = claimer.map(|claimer| *claimer == cx.caller.actor);
    let sessions = cx.session().zip(record.session.as_deref());
    let same_session = sessions.map(|(ours, theirs)| ours == theirs);

    matches!(
        (same_actor, same_session),
        (Some(true), Some(true) | None) | (None, Some(true))
    )
}

/// The context to store, which builds on the role's previous one.
pub fn decide_context(
    cx: &Context,
    placed: &Placed,
    new: &NewRoleContext,
) -> Result<ContextWritten> {
    let Placed { feature, role } = placed;
    let previous = match role::find(cx.state, feature, &role.asker()) {
        Some(mark) => {
            let (_, previous) = cx.snapshot.load::<ContextWritten>(mark.hash)?;
            Some(previous)
        }
        None => None,
    };
    let body = role::decide(cx.state, feature, role, new, previous.as_ref())?;

    let language = cx.project.config.language.as_deref();
    for warning in prose::warnings(language, prose_of(new).into_iter()) {
        cx.warn(warning);
    }
    Ok(body)
}

fn prose_of(new: &NewRoleContext) -> Vec<&String> {
    let mut texts: Vec<_> = new.completed_steps.iter().collect();
    texts.extend(new.findings.iter().flatten());
    texts.extend(new.assumptions.iter().flatten());
    texts.extend(&new.questions);
    texts.extend(new.sections.iter().flatten().map(|section| &section.text));
    texts
}

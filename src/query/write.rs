//! Deciding on a new handoff.

use std::borrow::Cow;

use super::documents::task_in_place_of_none;
use super::earlier::load_earlier;
use super::roles::feature_that_the_branch_grew_from;
use super::write_notes::tell_the_writer;
use crate::error::{ErrorKind, Result};
use crate::model::handoff::{self, Decided, Earlier, FieldKind, Naming, NewHandoff};
use crate::operation::Context;
use crate::text::prose;

fn naming<'a>(cx: &'a Context, new: &'a NewHandoff) -> Naming<'a> {
    Naming {
        session: cx.session().or(new.source_session.as_deref()),
        ..cx.naming()
    }
}

/// The feature that the handoff is for; `None` if that cannot be told.
pub fn feature_written_to(cx: &Context, new: &NewHandoff) -> Option<String> {
    if let Ok(feature) = name_feature(cx, new) {
        return Some(feature);
    }
    name_feature(cx, &with_task_from_text(new)).ok()
}

/// A document that states no task gets its first words as one.
fn with_task_from_text(new: &NewHandoff) -> Cow<'_, NewHandoff> {
    match &new.source {
        Some(_) => Cow::Owned(new.clone().task(task_in_place_of_none(new))),
        None => Cow::Borrowed(new),
    }
}

/// The handoff to store.
pub fn decide_write(cx: &Context, new: &NewHandoff) -> Result<Decided> {
    let (decided, earlier) = match decide(cx, new) {
        Err(error) if error.kind() == ErrorKind::Usage => decide(cx, &with_task_from_text(new))?,
        outcome => outcome?,
    };

    warn_of_language(cx, new);
    tell_the_writer(cx, new, &decided, earlier.as_ref());
    Ok(decided)
}

/// The handoff to store, and what it builds on.
fn decide(cx: &Context, new: &NewHandoff) -> Result<(Decided, Option<Earlier>)> {
    let feature = name_feature(cx, new)?;
    let earlier = load_earlier(cx, &feature, new)?;

    // A writer may ask for an update out of habit. New side work has nothing to update, so it is
    // written afresh.
    let mut new = Cow::Borrowed(new);
    if earlier.is_none() && handoff::starts_side_work(cx.state, &new, naming(cx, &new)) {
        new.to_mut().update = false;
    }

    let decided = handoff::decide(cx.state, feature, &new, earlier.as_ref())?;
    Ok((decided, earlier))
}

fn name_feature(cx: &Context, new: &NewHandoff) -> Result<String> {
    if let Some(feature) = feature_of_the_brief(cx, new) {
        return Ok(feature);
    }

    let named = handoff::name_feature(cx.state, new, naming(cx, new));
    if named.is_err()
        && goes_on_with_unnamed_work(new)
        && let Some(feature) = feature_that_the_branch_grew_from(cx)
    {
        return Ok(feature);
    }
    named
}

fn goes_on_with_unnamed_work(new: &NewHandoff) -> bool {
    let names_its_work =
        new.task.is_some() || new.feature.is_some() || new.source_feature.is_some();
    new.keeps_earlier() && !names_its_work && !new.new_feature
}

/// The feature that the session was briefed on, if this goes on with it and names no other.
fn feature_of_the_brief(cx: &Context, new: &NewHandoff) -> Option<String> {
    if !goes_on_with_unnamed_work(new) {
        return None;
    }
    if handoff::of_session(cx.state, cx.session()).is_some() {
        return None;
    }

    let briefed = handoff::briefed_feature(cx.state, &cx.briefing(), &cx.branch)?;
    Some(briefed.name)
}

fn warn_of_language(cx: &Context, new: &NewHandoff) {
    let mut texts = Vec::new();
    for (field, items) in &new.lists {
        if matches!(field.kind(), FieldKind::Prose | FieldKind::Standing(_)) {
            texts.extend(items);
        }
    }
    texts.extend(&new.task);
    texts.extend(&new.notes);

    let language = cx.project.config.language.as_deref();
    for warning in prose::warnings(language, texts.into_iter()) {
        cx.warn(warning);
    }
}

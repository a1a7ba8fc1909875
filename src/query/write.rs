//! Deciding on a new handoff, and what its writer should be told.

use std::borrow::Cow;

use super::documents::task_from_text;
use super::handoff::{current_handoff, load_handoff};
use crate::error::{ErrorKind, Result};
use crate::event::Hash;
use crate::model::handoff::{
    self, Decided, FieldKind, HandoffWritten, Naming, NewHandoff, RecordedHandoff,
};
use crate::model::{feature, ticket};
use crate::operation::Context;
use crate::text::{excerpt, prose, shell_flag};

/// How many items a note names before it only counts them.
const NAMED_ITEMS: usize = 10;
const ITEM_CHARS: usize = 220;
/// How many open features are named to someone who starts another.
const NAMED_FEATURES: usize = 5;

fn naming<'a>(cx: &'a Context, new: &'a NewHandoff) -> Naming<'a> {
    Naming {
        session: cx.session().or(new.source_session.as_deref()),
        ..cx.naming()
    }
}

/// The feature that the handoff is for; `None` if that cannot be told.
pub fn feature_written_to(cx: &Context, new: &NewHandoff) -> Option<String> {
    let name = |new: &NewHandoff| handoff::name_feature(cx.state, new, naming(cx, new));
    name(new).or_else(|_| name(&with_task_from_text(new))).ok()
}

/// A document that states no task gets its first words as one.
fn with_task_from_text(new: &NewHandoff) -> Cow<'_, NewHandoff> {
    match &new.source {
        Some(source) => Cow::Owned(new.clone().task(task_from_text(source))),
        None => Cow::Borrowed(new),
    }
}

/// The handoff to store.
pub fn decide_write(cx: &Context, new: &NewHandoff) -> Result<Decided> {
    let (decided, previous) = match decide(cx, new) {
        Err(error) if error.kind() == ErrorKind::Usage => decide(cx, &with_task_from_text(new))?,
        outcome => outcome?,
    };

    warn_of_language(cx, new);
    note_if_gates_keep_it_open(cx, &decided);
    note_left_out_of_other_branches(cx, &decided, previous.as_ref())?;
    match &previous {
        None => note_open_features(cx, &decided),
        Some(previous) if !new.update => note_left_out(cx, &decided, &previous.body),
        Some(_) => {}
    }
    Ok(decided)
}

/// The handoff to store, and the feature's current one that it follows.
fn decide(cx: &Context, new: &NewHandoff) -> Result<(Decided, Option<RecordedHandoff>)> {
    let feature = handoff::name_feature(cx.state, new, naming(cx, new))?;
    let previous = current_handoff(cx.snapshot, &feature)?;

    let previous_body = previous.as_ref().map(|previous| &previous.body);
    let decided = handoff::decide(cx.state, feature, new, previous_body)?;
    Ok((decided, previous))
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

fn note_if_gates_keep_it_open(cx: &Context, decided: &Decided) {
    if decided.body.status == "done"
        && let Some(ticket) = ticket::find(cx.state, &decided.feature)
        && ticket.completed.is_none()
    {
        cx.note(format!(
            "feature `{}` stays open, as it closes only through its gates: `{}`",
            ticket.feature,
            ticket.command("close")
        ));
    }
}

/// Names what this handoff drops from others that the writer may not have seen: this branch's, if
/// the feature went on elsewhere, and any that were written apart.
fn note_left_out_of_other_branches(
    cx: &Context,
    decided: &Decided,
    previous: Option<&RecordedHandoff>,
) -> Result<()> {
    let left_out_of = |hash: Hash| -> Result<_> {
        let other = load_handoff(cx.snapshot, hash)?;
        Ok(handoff::left_out(cx.state, decided, &other.body))
    };

    if let Some(previous) = previous
        && let Some(here) = handoff::on_this_branch(cx.state, &decided.feature, &cx.branch)
        && here.hash != previous.event.hash()
    {
        let (steps, _) = left_out_of(here.hash)?;
        let heading = "the feature went on in another branch, and these next steps from this one \
                       are left out";
        note_list(cx, heading, &steps);
    }

    let feature = feature::find(cx.state, &decided.feature);
    let heads = feature.map(|feature| feature.heads).unwrap_or_default();
    for other in heads.iter().rev().skip(1) {
        let (steps, questions) = left_out_of(*other)?;
        let heading = format!(
            "handoff {} was written apart, and these of its items are left out",
            other.short()
        );
        note_list(cx, &heading, &[steps, questions].concat());
    }
    Ok(())
}

fn note_left_out(cx: &Context, decided: &Decided, previous: &HandoffWritten) {
    let (steps, questions) = handoff::left_out(cx.state, decided, previous);

    let heading = "these earlier next steps are left out (--update keeps what is not given)";
    note_list(cx, heading, &steps);
    note_list(cx, "these earlier open questions are left out", &questions);
}

fn note_open_features(cx: &Context, decided: &Decided) {
    let open = feature::open(cx.state, Some(&cx.branch), NAMED_FEATURES);
    let flags: Vec<_> = open
        .iter()
        .map(|feature| shell_flag("--feature", &feature.name))
        .collect();

    let heading = format!(
        "started feature `{}` beside open ones; to continue one of them, give",
        decided.feature
    );
    note_list(cx, &heading, &flags);
}

/// Says nothing if there are no items.
fn note_list(cx: &Context, heading: &str, items: &[String]) {
    if items.is_empty() {
        return;
    }

    let mut note = format!("{heading}:");
    for item in items.iter().take(NAMED_ITEMS) {
        note += &format!("\n  {}", excerpt(item, ITEM_CHARS));
    }
    if items.len() > NAMED_ITEMS {
        note += &format!("\n  and {} more", items.len() - NAMED_ITEMS);
    }
    cx.note(note);
}

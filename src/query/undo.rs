//! Finding the action to take back, and the event that does so.

use super::handoff::{current_handoff, load_handoff, load_known};
use crate::error::{Error, Result};
use crate::event::{Event, Order};
use crate::model::feature;
use crate::model::handoff::{Earlier, Field, HandoffWritten, RecordedHandoff, paragraphs};
use crate::model::items::{self, ItemForgotten, ItemKind, ItemRef, QuestionAnswered};
use crate::model::lifecycle::{FeatureAbandoned, FeatureClosed};
use crate::model::undo::{self, ActionUndone};
use crate::model::{Author, Body, Direction, Draft, body_of, describe};
use crate::operation::Context;
use crate::store::Selection;
use crate::text::{excerpt, shell_word};

/// Among how many of the ledger's newest events the last action is looked for.
const SEARCHED_EVENTS: usize = 2000;
const ITEM_CHARS: usize = 160;

const UNDOABLE: [&str; 5] = [
    HandoffWritten::TYPE,
    QuestionAnswered::TYPE,
    ItemForgotten::TYPE,
    FeatureClosed::TYPE,
    FeatureAbandoned::TYPE,
];

/// An event that takes another back, and what changes by that, a line each.
pub struct Undoing {
    pub undone: Event,
    pub draft: Draft,
    pub restored: Vec<String>,
    pub removed: Vec<String>,
}

/// Takes back the event whose hash starts with `named`, or else the caller's last action.
pub fn decide_undo(cx: &Context, named: Option<&str>) -> Result<Undoing> {
    let event = match named {
        Some(prefix) => cx.snapshot.find(prefix)?,
        None => last_action(cx)?,
    };
    if let Some(by) = undo::undone_by(cx.state, event.hash()) {
        return Err(refusal(
            &event,
            &format!("was taken back already, by event {}", by.short()),
        ));
    }
    if cx.snapshot.is_redacted(event.hash()) {
        return Err(refusal(&event, "is redacted, which cannot be undone"));
    }

    if let Some(body) = body_of(&event) {
        return undo_handoff(cx, &RecordedHandoff { event, body });
    }
    let body = decide_action_undone(cx, &event)?;
    let mut undoing = Undoing::new(cx, event, &body, &body.ends, &body.revives);
    if body.reopens {
        undoing.restored.push("the feature, as open".to_owned());
    }
    Ok(undoing)
}

fn refusal(event: &Event, why: &str) -> Error {
    Error::refused(
        format!("event {} {why}", event.hash().short()),
        "name another from `handoff log`, or write what holds now",
    )
}

/// The session's last action. A caller with no session gets the last one in this worktree, unless
/// that was a session's, which must be named so that nobody's work is taken back by a slip.
fn last_action(cx: &Context) -> Result<Event> {
    let everything = Selection::default();
    let entries = cx
        .snapshot
        .entries(&everything, Direction::Descending, SEARCHED_EVENTS);
    let is_the_callers = |event: &Event| match cx.session() {
        Some(session) => event.header().session.as_deref() == Some(session),
        None => event.header().worktree.as_deref() == Some(&cx.worktree),
    };

    let last = entries
        .iter()
        .filter(|entry| UNDOABLE.contains(&&*entry.kind))
        .filter(|entry| undo::undone_by(cx.state, entry.order.hash).is_none())
        .filter_map(|entry| cx.snapshot.event(entry))
        .find(|event| is_the_callers(event) && !is_an_undo_or_an_import(event));
    let Some(last) = last else {
        return Err(Error::not_found(
            "this session has no recent handoff, answer, forget or close to take back",
            "name an event from `handoff log`, as in `handoff undo 5f0c2a91`",
        ));
    };

    if cx.session().is_none() && last.header().session.is_some() {
        let what = describe(&cx.snapshot.shown(last.clone()));
        return Err(Error::refused(
            format!("the last action here is another session's, which {what}"),
            format!(
                "to take it back, run `handoff undo {}`",
                last.hash().short()
            ),
        ));
    }
    Ok(last)
}

fn is_an_undo_or_an_import(event: &Event) -> bool {
    body_of::<HandoffWritten>(event)
        .is_some_and(|body| body.undoes.is_some() || body.imported.is_some())
}

/// The body that takes back an action other than a handoff.
fn decide_action_undone(cx: &Context, event: &Event) -> Result<ActionUndone> {
    let mut body = ActionUndone {
        event: event.hash(),
        ..ActionUndone::default()
    };

    let kind = event.header().kind.as_str();
    if let Some(answered) = body_of::<QuestionAnswered>(event) {
        body.ends.push(ItemRef::new(event, ItemKind::Answer, 0));
        body.revives.push(answered.item);
    } else if let Some(forgotten) = body_of::<ItemForgotten>(event) {
        body.revives.push(forgotten.item);
    } else if [FeatureClosed::TYPE, FeatureAbandoned::TYPE].contains(&kind) {
        check_reopening(cx, event)?;
        body.reopens = true;
    } else {
        let why = format!("is a {kind}, and only a handoff, answer, forget or close can be undone");
        return Err(refusal(event, &why));
    }
    Ok(body)
}

fn check_reopening(cx: &Context, event: &Event) -> Result<()> {
    let feature = feature::require(cx.state, event.feature())?;
    if feature.is_open() {
        return Err(refusal(event, "put away a feature that is open again"));
    }
    if feature.ticket.is_some() {
        let name = shell_word(&feature.name);
        return Err(Error::refused(
            format!("feature `{}` is in the backlog", feature.name),
            format!("run `handoff feature reopen -- {name}`"),
        ));
    }
    Ok(())
}

fn undo_handoff(cx: &Context, undone: &RecordedHandoff) -> Result<Undoing> {
    let event = &undone.event;
    let current = match current_handoff(cx.snapshot, event.feature())? {
        Some(current) if !undone.body.historical => current,
        _ => return Err(refusal(event, "is no part of its feature's handoff")),
    };

    let before = handoffs_before(cx, undone)?;
    let is_all_there_is = before.is_none() && current.body.passes_on_the_same(&undone.body);
    if is_all_there_is {
        let body = ActionUndone {
            event: event.hash(),
            withdraws: Some(current.event.hash()),
            ends: undo::made_by(cx.state, undone),
            revives: undone.body.ends.clone(),
            reopens: false,
        };
        let mut undoing = Undoing::new(cx, event.clone(), &body, &body.ends, &body.revives);
        let nothing = HandoffWritten {
            status: undone.body.status.clone(),
            ..HandoffWritten::default()
        };
        undoing.removed.splice(..0, only_in(&undone.body, &nothing));
        return Ok(undoing);
    }

    let body = undo::decide_restoring(cx.state, undone, before.as_ref(), &current);
    let mut undoing = Undoing::new(cx, event.clone(), &body, &body.ends, &body.revives);
    let now = Earlier::only(current).kept(cx.state);
    undoing.restored.splice(..0, only_in(&body, &now));
    undoing.removed.splice(..0, only_in(&now, &body));
    Ok(undoing)
}

/// The handoff that was current when `undone` was written, and the others that it joined.
fn handoffs_before(cx: &Context, undone: &RecordedHandoff) -> Result<Option<Earlier>> {
    if undone.body.follows.is_empty() {
        return Ok(None);
    }
    let Some(previous) = previous_handoff(cx, undone.event.feature(), undone.event.order())? else {
        return Ok(None);
    };

    // If it does not follow the previous one, it was written apart, and joined nothing.
    let mut joined = undone.body.follows.clone();
    if joined.contains(&previous.event.hash()) && undone.body.undoes.is_none() {
        joined.retain(|hash| *hash != previous.event.hash());
    } else {
        joined.clear();
    }

    let mut before = Earlier::only(previous);
    before.apart = load_known(cx.snapshot, &joined)?;
    Ok(Some(before))
}

pub fn previous_handoff(
    cx: &Context,
    feature: &str,
    mut end: Order,
) -> Result<Option<RecordedHandoff>> {
    loop {
        let selection = Selection {
            feature: Some(feature),
            kind: Some(HandoffWritten::TYPE),
            before: Some(end),
            ..Selection::default()
        };
        let mut entries = cx.snapshot.entries(&selection, Direction::Descending, 1);
        let Some(entry) = entries.pop() else {
            return Ok(None);
        };

        let handoff = load_handoff(cx.snapshot, entry.order.hash)?;
        if !handoff.body.historical {
            return Ok(Some(handoff));
        }
        end = entry.order;
    }
}

fn labelled(label: &str, text: &str) -> String {
    format!("{label}: {}", excerpt(text, ITEM_CHARS))
}

/// What `one` says and `other` does not, a line each.
fn only_in(one: &HandoffWritten, other: &HandoffWritten) -> Vec<String> {
    let mut own = one.clone();
    own.remove_all(other);

    let mut lines = Vec::new();
    if one.task != other.task {
        lines.push(labelled("Task", &one.task));
    }
    if one.status != other.status {
        lines.push(labelled("Status", &one.status));
    }
    for field in Field::passed_on() {
        for item in own.list(field) {
            lines.push(labelled(field.title(), item));
        }
    }
    for paragraph in paragraphs(&own.notes) {
        lines.push(labelled("Notes", paragraph));
    }
    for section in &own.sections {
        lines.push(labelled("Section", &section.heading));
    }
    lines
}

impl Undoing {
    fn new(
        cx: &Context,
        undone: Event,
        body: &impl Body,
        ends: &[ItemRef],
        revives: &[ItemRef],
    ) -> Self {
        let line = |held: items::Held| {
            let text = excerpt(&held.item.text, ITEM_CHARS);
            format!("{text} [{}]", held.item.id)
        };
        let restored = revives.iter().filter_map(|at| items::ended(cx.state, *at));
        let removed = ends.iter().filter_map(|at| items::standing(cx.state, *at));

        Self {
            // A restored handoff has an origin, and is still this caller's doing.
            draft: Draft {
                author: Author::Caller { session: None },
                ..Draft::new(undone.header().feature.as_deref(), body)
            },
            restored: restored.map(line).collect(),
            removed: removed.map(line).collect(),
            undone,
        }
    }
}

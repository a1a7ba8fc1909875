//! What the workflow's views have in common.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;

use crate::document::stamp;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::Body;
use crate::model::lifecycle::{FeatureAbandoned, FeatureClosed, FeatureReopened};
use crate::model::ticket::{
    self, BacklogStatus, FeatureCompleted, FeatureCreated, FeatureEdited, FeatureStarted, Flow,
    LeftoversSaved, StageBlocked, StageCancelled, StageFailed, StageFinished, StageRejected,
    StageStarted, StageState, StageSummary, Ticket,
};
use crate::operation::Context;
use crate::projection::view::{Change, FoundFile};
use crate::template::Template;
use crate::text::decode::decode;
use crate::text::json;

/// The key under which a closed ticket's entry in the backlog has its stages' states.
pub const STAGES_KEY: &str = "stages";

const CHANGE_A_TICKET: [&str; 14] = [
    LeftoversSaved::TYPE,
    FeatureCreated::TYPE,
    FeatureEdited::TYPE,
    FeatureStarted::TYPE,
    FeatureCompleted::TYPE,
    FeatureClosed::TYPE,
    FeatureAbandoned::TYPE,
    FeatureReopened::TYPE,
    StageStarted::TYPE,
    StageFinished::TYPE,
    StageRejected::TYPE,
    StageBlocked::TYPE,
    StageFailed::TYPE,
    StageCancelled::TYPE,
];

/// These views, if the project has a workflow.
pub fn if_there_is_a_workflow<V>(cx: &Context, views: Vec<V>) -> Vec<V> {
    if cx.project.has_workflow() {
        views
    } else {
        Vec::new()
    }
}

/// These views, if the change is to a ticket of a project that has a workflow.
pub fn if_a_ticket_changes<V>(cx: &Context, change: &Change, views: Vec<V>) -> Vec<V> {
    if change.is_any_of(&CHANGE_A_TICKET) {
        if_there_is_a_workflow(cx, views)
    } else {
        Vec::new()
    }
}

/// A ticket, and its stages as the events tell them.
pub struct ShownTicket {
    pub ticket: Ticket,
    pub stages: Vec<StageSummary>,
}

/// `None` if the project has no workflow.
pub fn with_stages(cx: &Context, tickets: Vec<Ticket>) -> Result<Option<Vec<ShownTicket>>> {
    let Some(workflow) = cx.project.workflow()? else {
        return Ok(None);
    };

    let mut shown = Vec::new();
    for ticket in tickets {
        let flow = Flow::new(ticket, workflow.clone());
        let mut stages = flow.summaries();
        if flow.ticket.run.is_none() && flow.ticket.status == BacklogStatus::Done {
            show_as_imported(&mut stages, &flow.ticket);
        }
        shown.push(ShownTicket {
            stages,
            ticket: flow.ticket,
        });
    }
    Ok(Some(shown))
}

/// A clone that has not synced knows a closed ticket's stages only from the backlog's view. Without
/// them it would strip the history that it has pulled.
fn show_as_imported(stages: &mut [StageSummary], ticket: &Ticket) {
    let written = ticket.extra.get(STAGES_KEY).unwrap_or_default();
    let states: HashMap<String, StageState> = serde_json::from_str(written).unwrap_or_default();

    for stage in stages {
        if let Some(state) = states.get(&stage.stage) {
            stage.state = *state;
        }
    }
}

pub fn in_progress_here(cx: &Context) -> Vec<Ticket> {
    ticket::in_progress(cx.state, Some(&cx.worktree))
}

/// The latest event of any of the tickets, which a view of them is stamped with.
pub fn last_event(tickets: &[ShownTicket]) -> Hash {
    let orders = tickets.iter().map(|shown| shown.ticket.last);
    orders.max().unwrap_or_default().hash
}

/// Renders a JSON file whose value holds a blank stamp, and completes the stamp.
pub fn sealed_json(
    cx: &Context,
    template: Template,
    value: &impl Serialize,
    event: Hash,
) -> Result<String> {
    let variables = json!({"json": json::to_pretty_json(value)});
    let text = cx.templates.render(template, &variables)?;

    // If a project's template leaves the stamp out, adding one would make the file invalid JSON.
    if !text.contains(&stamp::blank(event)) {
        return Ok(text);
    }
    Ok(stamp::seal(text, event))
}

/// The text of a workflow's view; `None` if it cannot be made sense of, and is to be set aside.
pub fn text_of(cx: &Context, found: &FoundFile) -> Result<Option<String>> {
    match decode(&found.name, &found.bytes) {
        Ok(text) if stamp::has_conflict_markers(&text) => Ok(None),
        Ok(text) => Ok(Some(text)),
        // After a power cut a view may be all zeros.
        Err(_) if ticket::any(cx.state) || found.bytes.iter().all(|byte| *byte == 0) => Ok(None),
        Err(error) => Err(not_ours_to_move(error)),
    }
}

/// Before the first feature, a file in a view's place is the project's own.
pub fn not_ours_to_move(error: Error) -> Error {
    error.with_hint("correct that file, or move it away")
}

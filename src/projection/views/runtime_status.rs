//! `work/runtime-status.json`: which stage is at work in this worktree. Edits are not read back.

use serde_json::json;

use super::tickets::{self, ShownTicket};
use crate::document::stamp;
use crate::error::Result;
use crate::model::ticket::StageState;
use crate::model::workflow;
use crate::operation::Context;
use crate::project::Project;
use crate::projection::view::{Change, Form, FoundFile, Projection, ReadBack, WholeFile};
use crate::template::Template;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuntimeStatus;

impl Projection for RuntimeStatus {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        Ok(tickets::if_there_is_a_workflow(cx, vec![Self]))
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        Ok(tickets::if_a_ticket_changes(cx, change, vec![Self]))
    }

    fn path(&self, _project: &Project) -> String {
        workflow::RUNTIME.to_owned()
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

impl WholeFile for RuntimeStatus {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let Some(current) = tickets::with_stages(cx, tickets::in_progress_here(cx))? else {
            return Ok(None);
        };
        let event = tickets::last_event(&current);
        let shown = current.first();

        let stage = shown.and_then(|shown| shown.stages.iter().find(|it| !it.state.is_passed()));
        let state = match stage.map(|stage| stage.state) {
            None => "idle",
            Some(StageState::Pending) => "waiting",
            Some(state) => state.as_str(),
        };

        let status = json!({
            "state": state,
            "feature_id": shown.map(|shown| &shown.ticket.feature),
            "stage": stage.map(|stage| &stage.stage),
            "agent": stage.map(|stage| &stage.owner),
            "reason": stage.and_then(|stage| stage.reason.as_ref()),
            "updated_at": shown.and_then(last_change),
            "stamp": stamp::blank(event),
        });
        tickets::sealed_json(cx, Template::RUNTIME_STATUS, &status, event).map(Some)
    }

    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        let Some(text) = tickets::text_of(cx, found)? else {
            return Ok(ReadBack::Unrecordable);
        };

        if text.trim().is_empty() || stamp::read(&text).is_some_and(|stamp| stamp.unedited) {
            return Ok(ReadBack::Known);
        }
        Ok(ReadBack::Unrecordable)
    }
}

/// When any of the ticket's stages last changed.
fn last_change(shown: &ShownTicket) -> Option<String> {
    let attempts = shown.ticket.run.as_ref()?.stages.values();
    let latest = attempts.map(|attempt| attempt.time).max()?;
    Some(latest.to_rfc3339_seconds())
}

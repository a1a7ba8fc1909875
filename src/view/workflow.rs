//! The workflow's views, and the prompts of stages and dispatches.

use serde::Serialize;
use serde_json::json;

use crate::document::stamp;
use crate::error::Result;
use crate::event::Hash;
use crate::model::index::Metadata;
use crate::model::ticket::{Page, StageState, StageSummary, Ticket};
use crate::template::{Template, Templates};
use crate::text::json;

/// Parts a page's own text from what is rendered.
const DIVIDER: &str =
    "<!-- handoff-ledger: write above this line; what follows is rendered from the ledger -->\n";

/// A ticket, and its stages as the events tell them.
pub type Staged = (Ticket, Vec<StageSummary>);

fn last_event(tickets: &[Staged]) -> Hash {
    tickets
        .iter()
        .map(|(ticket, _)| ticket.last)
        .max()
        .unwrap_or_default()
        .hash
}

fn sealed_json(
    templates: &Templates,
    template: Template,
    value: &impl Serialize,
    event: Hash,
) -> Result<String> {
    let text = templates.render(template, &json!({"json": json::to_pretty_json(value)}))?;
    Ok(if text.contains(&stamp::blank(event)) {
        stamp::seal(text, event)
    } else {
        text
    })
}

fn backlog_entry((ticket, stages): &Staged) -> Metadata {
    let mut gates = ticket.imported_gates.clone();
    for gate in stages
        .iter()
        .filter(|stage| stage.gate && ticket.imported_gates.is_empty())
    {
        let shares_owner = stages
            .iter()
            .any(|other| other.gate && other.owner == gate.owner && other.stage != gate.stage);
        gates.set(
            if shares_owner {
                &gate.stage
            } else {
                &gate.owner
            },
            &gate.state,
        );
    }
    let mut entry = Metadata::default();
    [
        ("id", &*ticket.feature),
        ("title", &ticket.title),
        ("description", &ticket.description),
        ("status", ticket.status.as_str()),
    ]
    .iter()
    .for_each(|(key, text)| entry.set(key, text));
    entry.set("gates", &gates);
    entry.set("created_at", &ticket.created.to_rfc3339_seconds());
    entry.members_mut().extend(ticket.extra.members().clone());
    ticket
        .completed
        .iter()
        .for_each(|(_, time)| entry.set("completed_at", &time.to_rfc3339_seconds()));
    entry
}

pub fn backlog(templates: &Templates, tickets: &[Staged]) -> Result<String> {
    let (event, mut whole) = (last_event(tickets), Metadata::default());
    whole.set(
        "features",
        &tickets.iter().map(backlog_entry).collect::<Vec<_>>(),
    );
    whole.set("stamp", &stamp::blank(event));
    sealed_json(templates, Template::BACKLOG, &whole, event)
}

pub fn runtime_status(templates: &Templates, current: &[Staged]) -> Result<String> {
    let (event, ticket) = (
        last_event(current),
        current.first().map(|(ticket, _)| ticket),
    );
    let stage = current
        .first()
        .and_then(|(_, stages)| stages.iter().find(|stage| !stage.state.is_passed()));
    let status = json!({
        "state": stage.map_or("idle", |stage| if stage.state == StageState::Pending { "waiting" } else { stage.state.as_str() }),
        "feature_id": ticket.map(|ticket| &ticket.feature),
        "stage": stage.map(|stage| &stage.stage),
        "agent": stage.map(|stage| &stage.owner),
        "reason": stage.and_then(|stage| stage.reason.as_ref()),
        "updated_at": ticket.and_then(|ticket| ticket.run.as_ref()?.stages.values().map(|attempt| attempt.time.to_rfc3339_seconds()).max()),
        "stamp": stamp::blank(event),
    });
    sealed_json(templates, Template::RUNTIME_STATUS, &status, event)
}

/// `own` is the page's own text, and the event that holds it.
pub fn page(
    templates: &Templates,
    page: Page,
    tickets: &[Staged],
    (event, own): (Hash, String),
) -> Result<String> {
    let features = tickets.iter().map(|(ticket, stages)| {
        let completed = ticket.closed_at().map(|time| time.to_rfc3339_seconds());
        json!({"id": ticket.feature, "title": ticket.title, "description": ticket.description, "completed": completed, "stages": stages})
    });
    let template = if page == Page::Current {
        Template::CURRENT
    } else {
        Template::HISTORY
    };
    let rendered =
        templates.render(template, &json!({"features": features.collect::<Vec<_>>()}))?;
    Ok(format!(
        "{own}{}{DIVIDER}{}",
        if own.is_empty() { "" } else { "\n\n" },
        stamp::seal(rendered, event)
    ))
}

/// A page's own text, and the rendered part if it has one.
pub fn split_page(text: &str) -> (&str, Option<&str>) {
    let (own, rendered) = text
        .split_once(DIVIDER)
        .map_or((text, None), |(own, rendered)| (own, Some(rendered)));
    (own.trim_end(), rendered)
}

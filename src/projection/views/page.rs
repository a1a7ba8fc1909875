//! `work/current.md` and `work/history.md`: people's own text, and below a divider, the tickets.

use serde_json::{Value, json};

use super::tickets::{self, ShownTicket};
use crate::document::stamp;
use crate::error::Result;
use crate::event::Hash;
use crate::limits;
use crate::model::ticket::{self, Page, TextAdopted, Ticket};
use crate::model::{Author, Draft};
use crate::operation::Context;
use crate::project::Project;
use crate::projection::view::{Change, Edits, Form, FoundFile, Projection, ReadBack, WholeFile};
use crate::template::Template;

/// Parts a page's own text from what is rendered.
const DIVIDER: &str =
    "<!-- handoff-ledger: write above this line; what follows is rendered from the ledger -->\n";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkPage(pub Page);

fn both() -> Vec<WorkPage> {
    vec![WorkPage(Page::Current), WorkPage(Page::History)]
}

impl Projection for WorkPage {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        Ok(tickets::if_there_is_a_workflow(cx, both()))
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        match change.body::<TextAdopted>() {
            Some(adopted) => Ok(vec![Self(adopted.page)]),
            None => Ok(tickets::if_a_ticket_changes(cx, change, both())),
        }
    }

    fn path(&self, _project: &Project) -> String {
        self.0.path().to_owned()
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

impl WholeFile for WorkPage {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let (template, listed) = match self.0 {
            Page::Current => (Template::CURRENT, tickets::in_progress_here(cx)),
            Page::History => (Template::HISTORY, closed_tickets(cx)),
        };
        let Some(listed) = tickets::with_stages(cx, listed)? else {
            return Ok(None);
        };

        let features: Vec<_> = listed.iter().map(variables_of).collect();
        let rendered = cx
            .templates
            .render(template, &json!({"features": features}))?;

        // The stamp names the event that holds the page's own text.
        let adopted = ticket::adopted(cx.state, self.0);
        let own = own_text(cx, adopted)?;
        let gap = if own.is_empty() { "" } else { "\n\n" };
        let rendered = stamp::seal(rendered, adopted.unwrap_or_default());
        Ok(Some(format!("{own}{gap}{DIVIDER}{rendered}")))
    }

    /// Keeps the text above the divider. An edit below it cannot be recorded.
    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        let Some(text) = tickets::text_of(cx, found)? else {
            return Ok(ReadBack::Unrecordable);
        };
        if text.trim().is_empty() {
            return Ok(ReadBack::Known);
        }

        let (own, below) = match text.split_once(DIVIDER) {
            Some((own, below)) => (own, Some(below)),
            None => (text.as_str(), None),
        };
        let own = cx.masked(&found.name, own.trim_end().to_owned());
        if own.len() > limits::DOCUMENT_BYTES {
            return Ok(ReadBack::Unrecordable);
        }

        let stamp = below.and_then(stamp::read);
        let is_edited_below = below.is_some() && !stamp.is_some_and(|stamp| stamp.unedited);

        if self.is_known_text(cx, &own, stamp.map(|stamp| stamp.event))? {
            if is_edited_below {
                return Ok(ReadBack::Unrecordable);
            }
            return Ok(ReadBack::Known);
        }

        let adopted = TextAdopted {
            page: self.0,
            text: own,
        };
        let draft = Draft {
            author: Author::Editor { session: None },
            ..Draft::new(None, &adopted)
        };
        Ok(ReadBack::Edited(Edits {
            drafts: vec![draft],
            has_more: is_edited_below,
            note: None,
        }))
    }
}

impl WorkPage {
    /// `stamped` is the event that the file says its own text came from.
    fn is_known_text(&self, cx: &Context, text: &str, stamped: Option<Hash>) -> Result<bool> {
        if own_text(cx, ticket::adopted(cx.state, self.0))? == text {
            return Ok(true);
        }
        let Some(stamped) = stamped else {
            return Ok(false);
        };

        // After a branch switch the file may show an earlier text, which is no edit.
        let is_earlier = own_text(cx, Some(stamped)).is_ok_and(|earlier| earlier == text);
        Ok(is_earlier || cx.snapshot.is_redacted(stamped))
    }
}

/// The text that an event adopted, or none if there is no such event here.
fn own_text(cx: &Context, event: Option<Hash>) -> Result<String> {
    let Some(event) = event.filter(|event| cx.snapshot.entry(*event).is_some()) else {
        return Ok(String::new());
    };

    let (_, adopted) = cx.snapshot.load::<TextAdopted>(event)?;
    Ok(adopted.text)
}

fn closed_tickets(cx: &Context) -> Vec<Ticket> {
    let mut closed = ticket::all(cx.state);
    closed.retain(|ticket| ticket.closed_at().is_some());
    closed.sort_by_key(Ticket::closed_at);
    closed
}

fn variables_of(shown: &ShownTicket) -> Value {
    let ticket = &shown.ticket;
    json!({
        "id": ticket.feature,
        "title": ticket.title,
        "description": ticket.description,
        "completed": ticket.closed_at().map(|time| time.to_rfc3339_seconds()),
        "stages": shown.stages,
    })
}

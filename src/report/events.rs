//! An event as the page shows it.

use serde::Serialize;

use super::briefs::Brief;
use super::changes::{self, Change};
use super::details;
use super::texts::{TextId, Texts};
use crate::event::{Event, Timestamp};
use crate::model::{self, UNKNOWN, words_of};
use crate::store::Snapshot;

#[derive(Serialize)]
pub struct ShownEvent {
    hash: String,
    time: Timestamp,
    #[serde(rename = "type")]
    kind: String,
    /// As `log` names who it was.
    actor: String,
    /// The declared actor, else the role whose work the event records.
    worker: Option<String>,
    session: Option<String>,
    host: Option<String>,
    feature: Option<String>,
    branch: Option<String>,
    summary: TextId,
    /// All the texts in which `log --grep` looks.
    words: Vec<TextId>,
    details: Vec<ShownDetail>,
    /// The place of the brief as it stood just after the event.
    pub brief: Option<usize>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct ShownDetail {
    title: TextId,
    items: Vec<TextId>,
}

/// The briefs on either side of an event.
pub struct Around {
    pub before: Option<Brief>,
    pub after: Option<Brief>,
}

impl ShownEvent {
    /// `snapshot` is the ledger just after the event.
    pub fn new(snapshot: &Snapshot, event: &Event, briefs: &Around, texts: &mut Texts) -> Self {
        let header = event.header();
        let actor = header.or_who(&header.actor);

        // The page puts the actor before the summary, and "reviewer approved review_gate as
        // reviewer" would name it twice.
        let mut summary = model::describe(event);
        if header.kind.starts_with("stage.") {
            summary = summary.replacen(&format!(" as {actor}"), "", 1);
        }

        let mut details = Vec::new();
        if !briefs
            .after
            .as_ref()
            .is_some_and(|it| shows_all_of(it, event))
        {
            for detail in details::of(snapshot, event) {
                details.push(ShownDetail {
                    title: texts.add(&detail.title),
                    items: texts.add_all(&detail.items),
                });
            }
        }
        let changes = match &briefs.after {
            Some(after) => changes::made_by(event, briefs.before.as_ref(), after, texts),
            None => Vec::new(),
        };

        let words = event.body().map(words_of).unwrap_or_default();
        Self {
            hash: event.hash().short(),
            time: header.time,
            kind: header.kind.clone(),
            actor,
            worker: worker_of(event),
            session: header.session.clone(),
            host: header.host.clone(),
            feature: header.feature.clone(),
            branch: header.branch.clone(),
            summary: texts.add(&summary),
            words: texts.add_all(words.lines()),
            details,
            brief: None,
            changes,
        }
    }
}

/// These are recorded by a role, or for it. Other events only name one.
const OF_A_ROLES_WORK: [&str; 5] = [
    "stage.",
    "context.written",
    "output.added",
    "dispatch.claimed",
    "dispatch.returned",
];

fn worker_of(event: &Event) -> Option<String> {
    let declared = &event.header().actor;
    if declared != UNKNOWN {
        return Some(declared.clone());
    }

    let kind = &event.header().kind;
    if !OF_A_ROLES_WORK.iter().any(|start| kind.starts_with(start)) {
        return None;
    }

    let mut roles = model::mentions_of(event).roles.into_iter();
    roles.find(|role| role != UNKNOWN)
}

/// Whether the brief holds all that the event recorded. A finished feature's has no next steps.
fn shows_all_of(brief: &Brief, event: &Event) -> bool {
    let handoff = &brief.handoff;
    let hides_steps = handoff.is_done() && !handoff.next_steps.is_empty();
    !brief.is_of_a_ticket && handoff.hash == event.hash() && !hides_steps
}

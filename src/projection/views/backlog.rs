//! `backlog/features.json`: every ticket. Features that someone adds to it are taken in.

use std::collections::HashSet;

use super::tickets::{self, ShownTicket};
use crate::document::backlog::{Entry, read_backlog};
use crate::document::stamp;
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::index::Metadata;
use crate::model::ticket::{
    self, BacklogStatus, ClosedElsewhere, FeatureCreated, FeatureEdited, Folders, StageSummary,
    Ticket,
};
use crate::model::workflow::BACKLOG;
use crate::model::{Draft, Origin};
use crate::operation::{Context, refuse_secret_name};
use crate::project::Project;
use crate::projection::view::{Change, Edits, Form, FoundFile, Projection, ReadBack, WholeFile};
use crate::query::documents::{event_shown_by, modified};
use crate::query::stages::decide_start;
use crate::template::Template;
use crate::text::counted;
use crate::text::decode::decode;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Backlog;

impl Projection for Backlog {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        Ok(tickets::if_there_is_a_workflow(cx, vec![Self]))
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        Ok(tickets::if_a_ticket_changes(cx, change, vec![Self]))
    }

    fn path(&self, _project: &Project) -> String {
        BACKLOG.to_owned()
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

impl WholeFile for Backlog {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let Some(all) = tickets::with_stages(cx, ticket::all(cx.state))? else {
            return Ok(None);
        };
        let event = tickets::last_event(&all);
        let features: Vec<_> = all.iter().map(entry_of).collect();

        let mut backlog = Metadata::default();
        backlog.set("features", &features);
        backlog.set("stamp", &stamp::blank(event));
        tickets::sealed_json(cx, Template::BACKLOG, &backlog, event).map(Some)
    }

    fn is_large(&self) -> bool {
        true
    }

    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        let is_first = !ticket::any(cx.state);
        if is_first {
            require_readable(cx, found).map_err(tickets::not_ours_to_move)?;
        }

        let Some(text) = tickets::text_of(cx, found)? else {
            return Ok(ReadBack::Unrecordable);
        };
        if text.trim().is_empty() || event_shown_by(cx.snapshot, &text).is_some() {
            return Ok(ReadBack::Known);
        }

        let text = cx.masked(&found.name, text);
        let backlog = match read_backlog(&text) {
            Ok(backlog) => backlog,
            Err(error) => {
                cx.warn(format!("{}, so it is not imported", error.cause()));
                return Ok(ReadBack::Unrecordable);
            }
        };

        let stamp = stamp::read(&text);
        let mut import = Import {
            is_unedited_view: stamp.is_some_and(|stamp| stamp.unedited),
            undated: modified(&found.path),
            ..Import::default()
        };
        for entry in backlog.entries {
            import.add(cx, entry);
        }

        // A file with a stamp came from another clone's ledger, and its feature in progress is being
        // worked on there. So only a file without one starts a feature here.
        if is_first && stamp.is_none() {
            import.start_the_feature_in_progress(cx)?;
        }
        import.edits.has_more |= backlog.has_more;
        Ok(ReadBack::Edited(import.into_edits()))
    }
}

fn entry_of(shown: &ShownTicket) -> Metadata {
    let ticket = &shown.ticket;

    let mut entry = Metadata::default();
    entry.set("id", &ticket.feature);
    entry.set("title", &ticket.title);
    entry.set("description", &ticket.description);
    entry.set("status", &ticket.status.as_str());
    entry.set("gates", &gates_of(shown));
    entry.set("created_at", &ticket.created.to_rfc3339_seconds());
    ticket.links.write_to(&mut entry);
    entry.members_mut().extend(ticket.extra.members().clone());
    if let Some((_, time)) = ticket.completed {
        entry.set("completed_at", &time.to_rfc3339_seconds());

        // A run of the first release has no terms, and its entry stays as that release wrote it.
        if ticket.run.as_ref().is_some_and(|run| !run.terms.is_empty()) {
            entry.set(tickets::STAGES_KEY, &states_of(&shown.stages));
        }
    }
    entry
}

fn states_of(stages: &[StageSummary]) -> Metadata {
    let mut states = Metadata::default();
    for stage in stages {
        states.set(&stage.stage, &stage.state);
    }
    states
}

/// Each gate's state, under its owner's name unless that role owns several.
fn gates_of(shown: &ShownTicket) -> Metadata {
    if !shown.ticket.imported_gates.is_empty() {
        return shown.ticket.imported_gates.clone();
    }

    let gates: Vec<_> = shown.stages.iter().filter(|stage| stage.gate).collect();
    let mut states = Metadata::default();
    for gate in &gates {
        let owned = gates.iter().filter(|other| other.owner == gate.owner);
        let key = if owned.count() > 1 {
            &gate.stage
        } else {
            &gate.owner
        };
        states.set(key, &gate.state);
    }
    states
}

/// Refuses a backlog that could not be taken in whole.
fn require_readable(cx: &Context, found: &FoundFile) -> Result<()> {
    // After a power cut a view may be all zeros.
    if found.bytes.iter().all(|byte| *byte == 0) {
        return Ok(());
    }
    let text = decode(&found.name, &found.bytes)?;
    if text.trim().is_empty() {
        return Ok(());
    }

    for entry in read_backlog(&cx.secrets.mask(&text))?.entries {
        refuse_secret_name(cx.secrets, "feature", &entry.id)?;
    }
    Ok(())
}

/// Whether another clone's view shows as closed what only waits here. An earlier view of a feature
/// that has been reopened since does not count.
fn was_closed_elsewhere(cx: &Context, entry: &Entry, known: &Ticket) -> bool {
    if entry.status != BacklogStatus::Done || known.status != BacklogStatus::Pending {
        return false;
    }

    let closed = entry.extra.get("completed_at").unwrap_or_default();
    let closed = Timestamp::from_written(closed.trim_matches('"'));
    let last_changed = cx.snapshot.entry(known.last.hash).map(|it| it.time);
    !known.was_tried || closed > last_changed
}

/// Takes in the features of a backlog file that the ledger lacks.
#[derive(Default)]
struct Import {
    is_unedited_view: bool,
    /// Stands in for a time that an entry does not give.
    undated: Timestamp,
    edits: Edits,
    added: HashSet<String>,
    folders: Folders,
    in_progress: Option<String>,
}

impl Import {
    fn add(&mut self, cx: &Context, entry: Entry) {
        if let Some(known) = ticket::find(cx.state, &entry.id) {
            return self.add_known(cx, &entry, &known);
        }
        if !self.added.insert(entry.id.clone()) {
            self.edits.has_more = true;
            return;
        }

        // A feature is only ever started by an event of its own, which notes the working tree.
        let mut status = entry.status;
        if status == BacklogStatus::InProgress {
            status = BacklogStatus::Pending;
            self.in_progress.get_or_insert_with(|| entry.id.clone());
        }

        let body = FeatureCreated {
            imported: Some(Origin {
                key: Hash::of(format!("{BACKLOG} {}", entry.id)),
                time: entry.created.unwrap_or(self.undated),
                ..Origin::default()
            }),
            folder: self.folders.next_for(cx.state, &entry.id),
            status,
            title: entry.title,
            description: entry.description,
            gates: entry.gates,
            extra: entry.extra,
            ..FeatureCreated::default()
        };
        self.edits.drafts.push(Draft::new(Some(&entry.id), &body));
    }

    /// Deals with the entry of a feature that we have. Only its closing in another clone is taken
    /// in. Any other edit is not, and then the file holds more than the ledger.
    fn add_known(&mut self, cx: &Context, entry: &Entry, known: &Ticket) {
        if self.is_unedited_view && was_closed_elsewhere(cx, entry, known) {
            let closed = ClosedElsewhere {
                status: entry.status,
                gates: entry.gates.clone(),
                extra: entry.extra.clone(),
            };
            let body = FeatureEdited {
                closed_elsewhere: Some(closed),
                ..FeatureEdited::default()
            };
            self.added.insert(entry.id.clone());
            self.edits.drafts.push(Draft::new(Some(&entry.id), &body));
            return;
        }

        let is_ahead = entry.status == BacklogStatus::Done && known.status != BacklogStatus::Done;
        if is_ahead && self.is_unedited_view {
            cx.warn(format!(
                "{BACKLOG} says that `{}` was closed elsewhere; `handoff sync` brings in its events",
                entry.id
            ));
        }

        self.edits.has_more |= is_ahead || !self.is_unedited_view;
    }

    fn start_the_feature_in_progress(&mut self, cx: &Context) -> Result<()> {
        let Some(feature) = self.in_progress.take() else {
            return Ok(());
        };
        let ticket = Ticket {
            feature,
            status: BacklogStatus::Pending,
            ..Ticket::default()
        };

        let draft = cx.with_messages(|messages| decide_start(cx, &ticket, messages))?;
        self.edits.drafts.push(draft);
        Ok(())
    }

    fn into_edits(mut self) -> Edits {
        let features = counted(self.added.len(), "feature");
        self.edits.note = Some(Box::new(move |_| {
            format!("imported {features} from {BACKLOG}")
        }));
        self.edits
    }
}

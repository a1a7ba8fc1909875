//! What `why` and the report both need to know of a step, beyond what its event says.

use super::dispatch::load_terms;
use crate::error::{Error, Result};
use crate::event::{Event, Hash};
use crate::model::dispatch::{self, DispatchSummary, Terms};
use crate::model::index::routing::{self, RoutedFile};
use crate::model::{self, State, Step, correction, index};
use crate::project::{Project, changes};
use crate::store::Snapshot;

/// An event that produced a file, with its step. A redacted event keeps its step.
pub fn load_step(snapshot: &Snapshot, hash: Hash) -> Result<(Event, Step)> {
    let unreadable = || Error::damaged(format!("event {} cannot be read", hash.short()));

    let entry = snapshot.entry(hash).ok_or_else(unreadable)?;
    let event = snapshot.event(&entry).ok_or_else(unreadable)?;
    let kept = correction::kept_body(&snapshot.state, &event);
    let body = kept.as_deref().or(event.body()).ok_or_else(unreadable)?;

    let action = model::action_of(&event, body).ok_or_else(unreadable)?;
    let step = action.step(&event).ok_or_else(unreadable)?;
    Ok((event, step))
}

/// The dispatch that the event `created` made, with its latest terms, if it is known here.
pub fn terms_of_dispatch(
    snapshot: &Snapshot,
    created: Hash,
) -> Result<Option<(DispatchSummary, Terms)>> {
    let Ok(record) = dispatch::require(&snapshot.state, &dispatch::id_of(created)) else {
        return Ok(None);
    };
    let terms = load_terms(snapshot, &record)?;
    Ok(Some((record.summary, terms)))
}

/// The files that the feature's index gives the agent now.
pub fn routed_files(
    state: &State,
    project: &Project,
    feature: &str,
    agent: &str,
) -> Result<Vec<RoutedFile>> {
    let Some(head) = index::find(state, feature) else {
        return Ok(Vec::new());
    };
    let (route, _) = routing::route_for(&project.config.roles, agent);
    let (_, files) = routing::route(state, &head, agent, &route, false)?;
    Ok(files)
}

/// Whether the file holds what a step recorded. A declared output and a changed file are hashed in
/// different ways, as only the second includes the executable bit, so either may match.
pub fn has_content(project: &Project, path: &str, recorded: Hash) -> bool {
    project
        .hash_evidence(path)
        .is_some_and(|file| file.hash == recorded)
        || changes::content(&project.root.join(path)) == Some(recorded)
}

//! Finding dispatches in the state, and changing one while keeping its lists in step.

use super::guard::DispatchGuard;
use super::record::{DispatchState, Record};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Timestamp};
use crate::model::duties::Identity;
use crate::model::{Direction, Key, State, clash};

/// How many digits of its first event's hash make a dispatch's id.
const ID_DIGITS: usize = 8;
/// How few of them a command accepts.
const FEWEST_ID_DIGITS: usize = 4;

fn records() -> Key<Record> {
    Key::table("dispatch")
}

pub(super) fn guard_key(id: &str) -> Key<DispatchGuard> {
    Key::table("dispatch-guard").and(id)
}

/// The ids of all, by feature.
fn of_feature_key() -> Key<String> {
    Key::table("dispatch-of")
}

/// The ids of those that are out, by feature.
fn out_key() -> Key<String> {
    Key::table("dispatch-out")
}

/// The ids of those that came back with a violation, by feature.
fn violated_key() -> Key<String> {
    Key::table("dispatch-violated")
}

/// The ids of those that a verification rejected, by feature.
fn rejected_key() -> Key<String> {
    Key::table("dispatch-rejected")
}

/// The ids of those that ended in a worktree, by when.
fn ended_key(worktree: &str) -> Key<String> {
    Key::table("dispatch-ended").and(worktree)
}

/// The ids of those that are out, by the agent that claimed them.
fn bound_key(session: &str, agent_id: Option<&str>) -> Key<String> {
    Key::table("dispatch-bound")
        .and(session)
        .and(agent_id.unwrap_or_default())
}

/// Present for a session that has made a dispatch.
pub(super) fn dispatcher_key(session: &str) -> Key<bool> {
    Key::table("dispatcher").and(session)
}

pub fn has_dispatched(state: &State, session: &str) -> bool {
    state.last(&dispatcher_key(session)).is_some()
}

pub fn id_of(hash: Hash) -> String {
    format!("{hash:.ID_DIGITS$}")
}

/// The dispatch whose id starts with `id`, or whose first event's hash does.
pub fn require(state: &State, id: &str) -> Result<Record> {
    let start: String = id.trim().to_lowercase().chars().take(ID_DIGITS).collect();

    // A second match is looked for only to tell that the id is ambiguous.
    let mut found = state.scan(&records().starting(&start), Direction::Ascending, 2);
    match found.pop() {
        Some(record) if found.is_empty() && start.len() >= FEWEST_ID_DIGITS => Ok(record),
        _ => Err(Error::not_found(
            format!("`{id}` names no one dispatch"),
            "copy an id from `handoff dispatch list`",
        )),
    }
}

pub fn guard(state: &State, id: &str) -> Option<DispatchGuard> {
    state.last(&guard_key(id))
}

/// The guard of the dispatch that this agent of this session has claimed last.
pub fn guard_of_agent(
    state: &State,
    session: &str,
    agent_id: Option<&str>,
) -> Option<DispatchGuard> {
    let id = state.last(&bound_key(session, agent_id))?;
    guard(state, &id)
}

/// Every dispatch, the oldest first.
pub fn all(state: &State) -> Vec<Record> {
    let mut all = state.all(&records());
    all.sort_by_key(|record| record.first);
    all
}

/// The feature's dispatches, the oldest first.
pub fn of_feature(state: &State, feature: &str) -> Vec<Record> {
    listed_in(state, of_feature_key(), Some(feature), usize::MAX)
}

/// Who changed files under the feature's dispatches.
pub fn workers_of(state: &State, feature: &str) -> Vec<Identity> {
    let mut records = of_feature(state, feature);
    records.retain(|record| record.has_changed_files);
    records.iter().map(Record::worker).collect()
}

/// The first `limit` dispatches that are out, of one feature or of all.
pub fn out(state: &State, feature: Option<&str>, limit: usize) -> Vec<Record> {
    listed_in(state, out_key(), feature, limit)
}

/// The dispatches that came back with a violation, of one feature or of all.
pub fn violated(state: &State, feature: Option<&str>) -> Vec<Record> {
    listed_in(state, violated_key(), feature, usize::MAX)
}

/// The dispatches whose work a verification has rejected, of one feature or of all.
pub fn rejected(state: &State, feature: Option<&str>) -> Vec<Record> {
    listed_in(state, rejected_key(), feature, usize::MAX)
}

fn listed_in(state: &State, list: Key<String>, feature: Option<&str>, limit: usize) -> Vec<Record> {
    let ids = state.scan(&list.and_if_some(feature), Direction::Ascending, limit);
    with_ids(state, &ids)
}

fn with_ids(state: &State, ids: &[String]) -> Vec<Record> {
    ids.iter()
        .filter_map(|id| require(state, id).ok())
        .collect()
}

/// The others that were out in its worktree at some time since it was made.
pub fn overlapping(state: &State, record: &Record) -> Vec<Record> {
    let made = ended_key(&record.worktree).order(record.first);
    let ended_since = state.after(&ended_key(&record.worktree), &made, usize::MAX);

    let mut others = with_ids(state, &ended_since);
    others.extend(out(state, None, usize::MAX));
    others.retain(|other| other.worktree == record.worktree && other.first != record.first);
    others
}

/// Its key among the dispatches of the agent that claimed it, if that agent's session is known.
pub(super) fn binding_key(record: &Record) -> Option<Key<String>> {
    let session = record.session.as_deref()?;
    Some(bound_key(session, record.agent_id.as_deref()).order(record.first))
}

/// Tells the guard from when a new file may be the agent's own.
pub(super) fn set_since(state: &mut State, event: &Event, id: &str, since: Timestamp) {
    state.update(guard_key(id).and(event.feature()), |guard| {
        guard.since = since;
    });
}

/// Stores the record, and keeps the lists that point to it in step.
pub(super) fn save(state: &mut State, event: &Event, record: Record) {
    let id = record.summary.id.clone();
    let feature = event.feature();

    let listing = of_feature_key().and(feature).order(record.first);
    state.put(listing, id.clone());

    let out = out_key().and(feature).order(record.first);
    if record.summary.state.is_out() {
        state.put(out, id.clone());
        if let Some(binding) = binding_key(&record) {
            state.put(binding, id.clone());
        }
    } else {
        state.remove(out);
        state.remove(guard_key(&id).and(feature));
        if let Some(binding) = binding_key(&record) {
            state.remove(binding);
        }
    }

    // Only a dispatch that has come back can be on the next two lists.
    let violated = violated_key().and(feature).order(record.first);
    if record.summary.state == DispatchState::Violated {
        state.put(violated, id.clone());
    } else if record.returned.is_some() {
        state.remove(violated);
    }

    let rejected = rejected_key().and(feature).order(record.first);
    if record.summary.state == DispatchState::Rejected {
        state.put(rejected, id.clone());
    } else if record.returned.is_some() {
        state.remove(rejected);
    }

    state.put(records().and(&id).and(feature), record);
}

/// Changes a dispatch of the event's feature, if it is in a state that `fits`. Otherwise the event
/// has crossed with another machine's, and is noted as a clash.
pub(super) fn change(
    state: &mut State,
    event: &Event,
    dispatch: Hash,
    fits: impl Fn(DispatchState) -> bool,
    change: impl FnOnce(&mut State, &mut Record),
) {
    let id = id_of(dispatch);
    let Some(mut record) = state.get(&records().and(&id).and(event.feature())) else {
        return;
    };

    let before = record.summary.state;
    if !fits(before) {
        let kind = &event.header().kind;
        let message = format!("dispatch {id} was {} when {kind} arrived", before.as_str());
        clash::note(state, event, &id, message);
        return;
    }

    clash::settle(state, event, &id);
    change(state, &mut record);

    if before.is_out() && !record.summary.state.is_out() {
        state.put(ended_key(&record.worktree).order(event.order()), id);
    }
    save(state, event, record);
}

//! Which views the events have called for, so that `render` can bring them back, and who has which
//! file name.

use serde::{Deserialize, Serialize};

use super::{Key, State};
use crate::event::{Event, Order};
use crate::text::names::{case_folded, fingerprint};

/// A view of handoffs that an event can call for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Wanted {
    Markdown,
    Jsonl,
}

/// A feature's latest event that asked for a view.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// `None` is the configured path.
    pub path: Option<String>,
    pub rank: Order,
}

fn requests(wanted: Wanted) -> Key<Request> {
    match wanted {
        Wanted::Markdown => Key::table("markdown-view"),
        Wanted::Jsonl => Key::table("jsonl-view"),
    }
}

/// Each feature's request for the view at `path`. Those for the configured path sort first.
fn requests_at(wanted: Wanted, path: Option<&str>) -> Key<Request> {
    requests(wanted).and(path.unwrap_or_default())
}

/// Notes that the handoff of this rank calls for a view at `path`, or else at the configured path.
pub(super) fn request(
    state: &mut State,
    event: &Event,
    wanted: Wanted,
    path: Option<&str>,
    rank: Order,
) {
    let key = requests_at(wanted, path).and(event.feature());
    let path = path.map(str::to_owned);
    state.put(key, Request { path, rank });
}

/// Whether any event asked for the view at its configured path.
pub fn is_requested(state: &State, wanted: Wanted) -> bool {
    state.last(&requests_at(wanted, None)).is_some()
}

/// The latest event that named `path`.
pub fn latest_at(state: &State, wanted: Wanted, path: &str) -> Option<Order> {
    let requests = state.all(&requests_at(wanted, Some(path)));
    requests.iter().map(|request| request.rank).max()
}

/// Every path that an event named.
pub fn named_paths(state: &State, wanted: Wanted) -> Vec<String> {
    let named = state.after(&requests(wanted), &requests_at(wanted, None), usize::MAX);
    let mut paths: Vec<_> = named
        .into_iter()
        .filter_map(|request| request.path)
        .collect();
    paths.dedup();
    paths
}

/// The owners of a name in a folder. Case is ignored, as some file systems ignore it.
///
/// A `folder` is a real one, or a label that starts with a colon, for a protocol whose views all
/// lie in one place.
fn claims(folder: &str, name: &str) -> Key<String> {
    Key::table("file-name")
        .and(&case_folded(folder))
        .and(&case_folded(name))
}

pub(super) fn claim_name(state: &mut State, event: &Event, folder: &str, name: &str, owner: &str) {
    state.put(claims(folder, name).and(event.feature()), owner.to_owned());
}

pub fn is_claimed(state: &State, folder: &str, name: &str) -> bool {
    state.last(&claims(folder, name)).is_some()
}

/// `name`, with a suffix if another owner has one that some file system would take for it.
pub fn free_name(state: &State, folder: &str, name: String, owner: &str) -> String {
    let holders = state.all(&claims(folder, &name));
    if holders.iter().all(|holder| holder == owner) {
        return name;
    }
    format!("{name}-{}", fingerprint(owner))
}

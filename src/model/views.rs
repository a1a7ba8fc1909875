//! Which views the events have called for, so that `render` can bring them back, and who has which file name.

use serde::{Deserialize, Serialize};

use super::{Key, State};
use crate::event::{Event, Order};
use crate::text::names::{case_folded, fingerprint};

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
    Key::table(match wanted {
        Wanted::Markdown => "markdown-view",
        Wanted::Jsonl => "jsonl-view",
    })
}

pub(super) fn request(
    state: &mut State,
    event: &Event,
    wanted: Wanted,
    path: Option<&str>,
    rank: Order,
) {
    let key = requests(wanted)
        .and(path.unwrap_or_default())
        .and(event.feature());
    state.put(
        key,
        Request {
            path: path.map(str::to_owned),
            rank,
        },
    );
}

/// Whether any event asked for the view at its configured path.
pub fn is_requested(state: &State, wanted: Wanted) -> bool {
    state.last(&requests(wanted).and("")).is_some()
}

/// The latest event that named `path`.
pub fn latest_at(state: &State, wanted: Wanted, path: &str) -> Option<Order> {
    state
        .all(&requests(wanted).and(path))
        .into_iter()
        .map(|request| request.rank)
        .max()
}

/// Every path that an event named.
pub fn named_paths(state: &State, wanted: Wanted) -> Vec<String> {
    let named = state.after(&requests(wanted), &requests(wanted).and(""), usize::MAX);
    let mut paths: Vec<_> = named
        .into_iter()
        .filter_map(|request| request.path)
        .collect();
    paths.dedup();
    paths
}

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
    let is_free = state
        .all(&claims(folder, &name))
        .iter()
        .all(|holder| holder == owner);
    if is_free {
        name
    } else {
        format!("{name}-{}", fingerprint(owner))
    }
}

//! Which optional views the ledger's events have called for, so that `render` can bring them back.

use serde::{Deserialize, Serialize};

use super::{Key, State};
use crate::event::{Event, Order};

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

pub(super) fn request(state: &mut State, event: &Event, wanted: Wanted, path: Option<&str>, rank: Order) {
    let key = requests(wanted).and(path.unwrap_or_default()).and(event.feature());
    state.put(key, Request { path: path.map(str::to_owned), rank });
}

/// Whether any event asked for the view at its configured path.
pub fn is_requested(state: &State, wanted: Wanted) -> bool {
    state.last(&requests(wanted).and("")).is_some()
}

/// The latest event that named `path`.
pub fn latest_at(state: &State, wanted: Wanted, path: &str) -> Option<Order> {
    state.all(&requests(wanted).and(path)).into_iter().map(|request| request.rank).max()
}

/// Every path that an event named.
pub fn named_paths(state: &State, wanted: Wanted) -> Vec<String> {
    let named = state.after(&requests(wanted), &requests(wanted).and(""), usize::MAX);
    let mut paths: Vec<_> = named.into_iter().filter_map(|request| request.path).collect();
    paths.dedup();
    paths
}

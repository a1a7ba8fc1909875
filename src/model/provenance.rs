//! Which events produced each file, and which approvals covered it.

use super::mentions::plain_path;
use super::{Key, State};
use crate::event::{Event, Hash, Order};

fn producers_key(path: &str) -> Key<Order> {
    Key::table("made").and(&plain_path(path))
}

fn approvals_key(path: &str) -> Key<Order> {
    Key::table("covered").and(&plain_path(path))
}

pub(super) fn produced<'a>(
    state: &mut State,
    event: &Event,
    paths: impl IntoIterator<Item = &'a String>,
) {
    paths
        .into_iter()
        .for_each(|path| state.put(producers_key(path).order(event.order()), event.order()));
}

pub(super) fn covered<'a>(
    state: &mut State,
    event: &Event,
    gate: &str,
    paths: impl IntoIterator<Item = &'a String>,
) {
    paths.into_iter().for_each(|path| {
        state.put(
            approvals_key(path).and(event.feature()).and(gate),
            event.order(),
        )
    });
}

/// The last few events that produced the file before `end`, the latest first.
pub fn producers(state: &State, path: &str, end: Option<Order>) -> Vec<Order> {
    let end = end.unwrap_or(Order {
        clock: u64::MAX,
        hash: Hash::default(),
    });
    state.before(&producers_key(path), &producers_key(path).order(end), 8)
}

/// Each gate's latest approval that covered the file, the oldest first.
pub fn approvals(state: &State, path: &str) -> Vec<Order> {
    let mut approvals = state.all(&approvals_key(path));
    approvals.sort();
    approvals
}

//! Which events produced each file, and which approvals covered it.

use super::mentions::plain_path;
use super::{Direction, Key, State};
use crate::event::{Event, Order};

/// How far back the producers of a file are looked for.
const MOST_PRODUCERS: usize = 8;

fn producers_key(path: &str) -> Key<Order> {
    Key::table("made").and(&plain_path(path))
}

fn approvals_key(path: &str) -> Key<Order> {
    Key::table("covered").and(&plain_path(path))
}

/// Notes that the event produced these files. Its `Action` must then give a step.
pub(super) fn produced<'a>(
    state: &mut State,
    event: &Event,
    paths: impl IntoIterator<Item = &'a String>,
) {
    let order = event.order();
    for path in paths {
        state.put(producers_key(path).order(order), order);
    }
}

/// Notes that the event is the gate's latest approval of these files.
pub(super) fn covered<'a>(
    state: &mut State,
    event: &Event,
    gate: &str,
    paths: impl IntoIterator<Item = &'a String>,
) {
    for path in paths {
        let key = approvals_key(path).and(event.feature()).and(gate);
        state.put(key, event.order());
    }
}

/// The last few events that produced the file before `end`, the latest first.
pub fn producers(state: &State, path: &str, end: Option<Order>) -> Vec<Order> {
    let all = producers_key(path);
    match end {
        Some(end) => state.before(&all, &producers_key(path).order(end), MOST_PRODUCERS),
        None => state.scan(&all, Direction::Descending, MOST_PRODUCERS),
    }
}

/// Each gate's latest approval that covered the file, the oldest first.
pub fn approvals(state: &State, path: &str) -> Vec<Order> {
    let mut approvals = state.all(&approvals_key(path));
    approvals.sort();
    approvals
}

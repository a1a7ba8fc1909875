//! Which events a report covers: the latest of its scope, as many as a page can hold.

use std::collections::HashMap;

use serde::Serialize;

use crate::event::{Event, Timestamp};
use crate::model::handoff::Field;
use crate::model::{Direction, State, items};
use crate::query::period::Period;
use crate::store::{Entry, Snapshot};
use crate::text::shell_flag;

const MOST_EVENTS: usize = 2000;
/// How many bytes of the log a page may be made from.
const MOST_BYTES: usize = 64 << 20;
/// Each event's brief has all of its feature's standing items. This bounds their sum.
const MOST_ITEMS: usize = 1_000_000;

/// What a report is about.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// One feature, or all.
    pub feature: Option<&'a str>,
    /// From this time on, or from the start.
    pub since: Option<Timestamp>,
    /// The earlier point at which the ledger is read.
    pub at: Option<&'a str>,
}

pub struct Window {
    /// Oldest first.
    pub events: Vec<Event>,
    pub(super) earlier: Option<LeftOut>,
}

/// What the page does not hold.
#[derive(Serialize)]
pub(super) struct LeftOut {
    pub count: usize,
    /// The command that shows it.
    pub command: String,
}

impl Window {
    pub fn of(snapshot: &Snapshot, scope: Scope) -> Self {
        let period = Period::new(snapshot, scope.since, None);
        let selection = period.selection(scope.feature);
        let entries = snapshot.entries(&selection, Direction::Descending, usize::MAX);
        let (latest, earlier) = entries.split_at(count_that_fits(&snapshot.state, &entries));

        let events = latest.iter().rev().filter_map(|it| snapshot.event(it));
        let events = events.filter(|event| period.holds(event));
        Self {
            events: events.map(|event| snapshot.shown(event)).collect(),
            earlier: earlier.first().map(|last| LeftOut {
                count: earlier.len(),
                command: command_for_a_report_up_to(last, scope),
            }),
        }
    }
}

/// How many of these, which come newest first, a page can hold. That is at least one.
fn count_that_fits(state: &State, entries: &[Entry]) -> usize {
    let mut items_by_feature = HashMap::new();
    let mut items = 0;
    let mut bytes = 0;

    for (count, entry) in entries.iter().enumerate() {
        bytes += entry.bytes();
        items += *items_by_feature
            .entry(&entry.feature)
            .or_insert_with(|| count_standing_items(state, &entry.feature));

        if count == MOST_EVENTS || bytes > MOST_BYTES || items > MOST_ITEMS {
            return count.max(1);
        }
    }
    entries.len()
}

fn count_standing_items(state: &State, feature: &str) -> usize {
    Field::standing()
        .map(|(_, kind)| items::all(state, kind, feature, None).len())
        .sum()
}

fn command_for_a_report_up_to(last: &Entry, scope: Scope) -> String {
    let mut command = format!("handoff report --open --at {}", last.order.hash.short());
    if let Some(feature) = scope.feature {
        command += &format!(" {}", shell_flag("--feature", feature));
    }
    if let Some(since) = scope.since {
        command += &format!(" --since {}", since.to_rfc3339_seconds());
    }
    command
}

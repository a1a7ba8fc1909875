//! Following the log as it grows.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::time::Duration;

use crate::error::Result;
use crate::event::{Event, Hash, Order};
use crate::ledger::Ledger;
use crate::query::filter::LogFilter;
use crate::store::{LogPosition, Scanned, Snapshot};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Ledger {
    /// Passes the `last` matching events to `visit`, oldest first, and then each one that is
    /// recorded or received, until it breaks.
    pub fn follow_log(
        &self,
        filter: &LogFilter,
        last: usize,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        self.refuse_the_past()?;

        // The position is taken before the last events are read, so that an event which lands in
        // between is found twice rather than missed. One that moves from an annex into the log is
        // found twice too, and `given` keeps either from being passed on again.
        let mut position = self.reader()?.query(|snapshot| Ok(snapshot.end()))?;
        let mut newest_first = self.last_events(filter, last)?;
        let mut given: HashSet<Hash> = HashSet::new();

        loop {
            for event in newest_first.into_iter().rev() {
                if given.insert(event.hash()) && visit(event).is_break() {
                    return Ok(());
                }
            }
            std::thread::sleep(POLL_INTERVAL);

            let mut reader = self.store.read()?;
            let (arrived, reached) = reader.query(|snapshot| arrivals(snapshot, &position))?;
            drop(reader);

            position = reached;
            newest_first = self.events_among(filter, &arrived)?;
        }
    }

    /// The last `count` matching events, newest first.
    fn last_events(&self, filter: &LogFilter, count: usize) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.log(filter, |event| {
            if events.len() == count {
                return ControlFlow::Break(());
            }
            events.push(event);
            ControlFlow::Continue(())
        })?;
        Ok(events)
    }

    /// Those of the events at these places that match, newest first.
    fn events_among(&self, filter: &LogFilter, places: &BTreeSet<Order>) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let Some(oldest) = places.first() else {
            return Ok(events);
        };

        self.log(filter, |event| {
            if event.order() < *oldest {
                return ControlFlow::Break(());
            }
            if places.contains(&event.order()) {
                events.push(event);
            }
            ControlFlow::Continue(())
        })?;
        Ok(events)
    }
}

/// The events after `position`, and the position after them. If a rewrite gets in the way, there
/// are none yet and the position stays, so that the next poll finds them.
fn arrivals(snapshot: &Snapshot, position: &LogPosition) -> Result<(BTreeSet<Order>, LogPosition)> {
    let none_yet = || Ok((BTreeSet::new(), position.clone()));

    let mut start = position.clone();
    if !snapshot.continues(position) {
        match snapshot.relocate(position)? {
            Scanned::Reached(relocated) => start = relocated,
            Scanned::Rewritten => return none_yet(),
        }
    }

    let mut arrived = BTreeSet::new();
    let scanned = snapshot.read_after(&start, |event| {
        arrived.insert(event.order());
        ControlFlow::Continue(())
    })?;
    match scanned {
        Scanned::Reached(end) => Ok((arrived, end)),
        Scanned::Rewritten => none_yet(),
    }
}

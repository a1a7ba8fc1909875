//! The events of a stretch of time, in a ledger where a wrong clock may have dated some of them.

use std::time::Duration;

use crate::event::{Event, Timestamp};
use crate::store::{Deadline, Selection, Snapshot};

/// From one time to another, both included. Either end may be open.
pub struct Period {
    since: Option<Timestamp>,
    /// The end of what was written before the period.
    earlier: Option<Deadline>,
    end: Option<Deadline>,
    /// No event of the period is dated later than this.
    latest_date: Option<Timestamp>,
}

impl Period {
    pub fn new(snapshot: &Snapshot, since: Option<Timestamp>, until: Option<Timestamp>) -> Self {
        let now = Timestamp::now();
        let mut period = Self {
            since,
            earlier: None,
            end: until.map(|until| snapshot.deadline(until)),
            latest_date: until,
        };

        if snapshot.may_be_misdated(now) {
            period.latest_date = None;
            // Whoever asks for a time still to come is looking for the events that state one.
            if let Some(since) = since.filter(|since| *since <= now) {
                let just_before = since.before(Duration::from_micros(1));
                period.earlier = Some(snapshot.deadline(just_before));
            }
        }
        period
    }

    /// A selection that has all of the period's events, and may have others.
    pub fn selection<'a>(&self, feature: Option<&'a str>) -> Selection<'a> {
        Selection {
            feature,
            since: self.since,
            until: self.latest_date,
            ..Selection::default()
        }
    }

    pub fn holds(&self, event: &Event) -> bool {
        self.since.is_none_or(|since| event.header().time >= since)
            && !self.earlier.is_some_and(|earlier| earlier.is_met_by(event))
            && self.end.is_none_or(|end| end.is_met_by(event))
    }
}

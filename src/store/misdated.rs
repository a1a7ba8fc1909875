//! Events that are dated in the future, by a clock that was wrong.
//!
//! Such an event was written no later than the events that follow it in the ledger. So it counts as
//! written with the next event whose time can be believed, or just now if there is none.

use std::time::Duration;

use super::cache::Selection;
use super::snapshot::{Deadline, Snapshot};
use crate::event::{MAX_CLOCK, Timestamp};
use crate::model::Direction;
use crate::model::feature::{self, Feature};

/// A time that was read as `now` is a little behind when it is used.
const JUST_NOW: Duration = Duration::from_secs(5);

impl Snapshot {
    /// Whether any event may be dated after `now`. No event's clock is behind its time.
    pub fn may_be_misdated(&self, now: Timestamp) -> bool {
        self.highest_clock as i64 >= now.micros().min(MAX_CLOCK as i64 / 2)
    }

    /// The end of all that was written up to and at `time`.
    pub fn deadline(&self, time: Timestamp) -> Deadline {
        let now = Timestamp::now();

        let last_in_time = if !self.may_be_misdated(now) {
            None
        } else if time >= now.before(JUST_NOW) {
            self.newest()
        } else {
            let in_time = Selection {
                until: Some(time),
                ..Selection::default()
            };
            self.entries(&in_time, Direction::Descending, 1).pop()
        };
        Deadline {
            time,
            now,
            misdated_up_to: last_in_time.map(|entry| entry.order),
        }
    }

    /// Every feature, with the time at which it was really last active.
    pub fn dated_features(&self) -> Vec<Feature> {
        let mut features = feature::all(&self.state);
        for feature in &mut features {
            feature.active = self.last_active(&feature.name, feature.active);
        }
        features
    }

    /// When something was last recorded for a feature, given the latest time that its events state.
    fn last_active(&self, feature: &str, latest_stated: Timestamp) -> Timestamp {
        let now = Timestamp::now();
        if latest_stated <= now {
            return latest_stated;
        }

        let of_feature = Selection {
            feature: Some(feature),
            ..Selection::default()
        };
        let Some(last) = self.entries(&of_feature, Direction::Descending, 1).pop() else {
            return now;
        };
        if last.time <= now {
            return last.time;
        }

        let believable = Selection {
            after: Some(last.order),
            until: Some(now),
            ..Selection::default()
        };
        // The misdated event counts as a microsecond before the next believable one, which keeps
        // features in the ledger's order.
        let next = self.entries(&believable, Direction::Ascending, 1).pop();
        next.map_or(now, |entry| entry.time.before(Duration::from_micros(1)))
    }
}

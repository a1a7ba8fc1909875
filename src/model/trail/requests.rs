//! What the user asked of a session.

use serde::{Deserialize, Serialize};

use super::wording::only_goes_on;
use crate::event::Timestamp;

/// The first request is kept, and the latest up to this number in all.
const MOST_REQUESTS: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub text: String,
    /// When it was first made, and when last. The same words are kept once.
    pub first: Timestamp,
    pub last: Timestamp,
    anchor: Option<String>,
}

impl Request {
    pub fn only_goes_on(&self) -> bool {
        only_goes_on(&self.text)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    /// The first, and then the others by when they were last made.
    pub kept: Vec<Request>,
    /// When the latest of those that are no longer kept was made.
    pub last_dropped: Option<Timestamp>,
}

impl Requests {
    pub fn add(&mut self, text: String, anchor: Option<String>, time: Timestamp) {
        match self.kept.iter_mut().find(|known| known.text == text) {
            Some(known) => {
                known.first = known.first.min(time);
                known.last = known.last.max(time);
                known.anchor = known.anchor.take().or(anchor);
            }
            None => self.kept.push(Request {
                text,
                first: time,
                last: time,
                anchor,
            }),
        }

        // The very first request stays in front, and the others sort by when they were last made.
        self.kept.sort_by_key(|request| request.first);
        self.kept[1..].sort_by_key(|request| request.last);

        if self.kept.len() > MOST_REQUESTS {
            // After a first `continue` or `hi`, it is the second that says what the work is.
            let oldest = if self.kept[0].only_goes_on() { 2 } else { 1 };
            let dropped = self.kept.remove(oldest);
            self.last_dropped = self.last_dropped.max(Some(dropped.last));
        }
    }

    /// Withdraws the request with this anchor, and those made between it and `time`. Gives the time
    /// of that request.
    pub fn rewind(&mut self, anchor: &str, time: Timestamp) -> Option<Timestamp> {
        let is_anchored = |request: &&Request| request.anchor.as_deref() == Some(anchor);
        let start = self.kept.iter().find(is_anchored)?.first;

        self.kept
            .retain(|request| request.first < start || request.last >= time);
        Some(start)
    }

    pub fn latest_that_names_work(&self) -> Option<&Request> {
        let naming = self.kept.iter().filter(|request| !request.only_goes_on());
        naming.max_by_key(|request| request.last)
    }

    /// When the last request was made.
    pub fn last_time(&self) -> Option<Timestamp> {
        self.kept.iter().map(|request| request.last).max()
    }
}

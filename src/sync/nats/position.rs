//! How far a NATS stream has been read, and what it held then, by which a loss is noticed.

use async_nats::jetstream::stream::Info;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StreamPosition {
    /// The place in the stream of the last message that was taken in.
    pub seen: u64,
    pub held: Held,
}

/// What a stream holds at some moment.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Held {
    /// When the stream was made, which tells it from another of its name.
    pub made: String,
    /// The place of its last message.
    pub last: u64,
    /// When that was stored. A stream that was restored gives the same place to another message.
    pub last_stored: String,
    /// How many of its messages have been purged, deleted or have expired.
    pub removed: u64,
}

impl Held {
    pub fn of(info: &Info) -> Self {
        let state = &info.state;
        Self {
            made: info.created.to_string(),
            last: state.last_sequence,
            last_stored: state.last_timestamp.to_string(),
            removed: state.last_sequence.saturating_sub(state.messages),
        }
    }

    /// Whether its figures allow that it still has all that it had `earlier`.
    pub fn may_include(&self, earlier: &Self) -> bool {
        self.made == earlier.made && self.removed == earlier.removed && self.last >= earlier.last
    }
}

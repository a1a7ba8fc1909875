//! From a request to the journal that is stored.

use super::{JournalCreated, JournalUpdate, find, folder_for};
use crate::error::Result;
use crate::event::Timestamp;
use crate::limits;
use crate::model::State;

pub fn decide_create(
    state: &State,
    feature: &str,
    request: &str,
    changes: &JournalUpdate,
    now: Timestamp,
) -> Result<JournalCreated> {
    limits::check_name("feature", feature)?;
    limits::check_not_blank("request", request)?;

    let id = unused_id(state, feature, now);
    Ok(JournalCreated {
        folder: folder_for(state, &id),
        id,
        request: request.to_owned(),
        changes: changes.clone(),
        ..JournalCreated::default()
    })
}

/// An id is the feature and the time. Where that is taken, the time moves on by a millisecond.
fn unused_id(state: &State, feature: &str, mut time: Timestamp) -> String {
    const MICROS_PER_MILLI: i64 = 1000;

    loop {
        let id = format!("{feature}-{}", time.to_millis().replace([':', '.'], "-"));
        if find(state, &id).is_none() {
            return id;
        }
        time = Timestamp::from_micros(time.micros() + MICROS_PER_MILLI);
    }
}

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
    let times = (0..).map(|millis| Timestamp::from_micros(now.micros() + millis * 1000));
    let mut ids =
        times.map(|time| format!("{feature}-{}", time.to_millis().replace([':', '.'], "-")));
    let id = ids.find(|id| find(state, id).is_none()).unwrap_or_default();
    Ok(JournalCreated {
        folder: folder_for(state, &id),
        id,
        request: request.to_owned(),
        changes: changes.clone(),
        ..JournalCreated::default()
    })
}

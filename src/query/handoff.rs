//! Reads handoffs from the log.

use crate::error::Result;
use crate::event::Hash;
use crate::model::handoff::{HandoffWritten, RecordedHandoff};
use crate::model::{Body, feature};
use crate::store::Snapshot;

/// The handoff that this event holds.
pub fn load_handoff(snapshot: &Snapshot, hash: Hash) -> Result<RecordedHandoff> {
    let (event, body) = snapshot.load(hash)?;
    Ok(RecordedHandoff { event, body })
}

/// The feature's current handoff.
pub fn current_handoff(snapshot: &Snapshot, feature: &str) -> Result<Option<RecordedHandoff>> {
    let feature = feature::find(&snapshot.state, feature);
    let Some(mark) = feature.and_then(|feature| feature.handoff) else {
        return Ok(None);
    };
    load_handoff(snapshot, mark.rank.hash).map(Some)
}

/// Those of the handoffs that this ledger has.
pub fn load_known(snapshot: &Snapshot, hashes: &[Hash]) -> Result<Vec<RecordedHandoff>> {
    let mut known = Vec::new();
    for &hash in hashes {
        let entry = snapshot.entry(hash);
        if entry.is_some_and(|entry| &*entry.kind == HandoffWritten::TYPE) {
            known.push(load_handoff(snapshot, hash)?);
        }
    }
    Ok(known)
}

//! Reads handoffs from the log.

use std::collections::{BTreeMap, HashSet};

use crate::error::Result;
use crate::event::Hash;
use crate::model::handoff::{HandoffWritten, RecordedHandoff};
use crate::model::{Body, feature};
use crate::store::Snapshot;

/// Among how many handoffs the one is looked for at which two others parted.
const MOST_ANCESTORS: usize = 400;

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

/// The last handoff that both descend from. `None` if there is none, or only a long way back.
pub fn common_base(
    snapshot: &Snapshot,
    one: &RecordedHandoff,
    other: &RecordedHandoff,
) -> Result<Option<RecordedHandoff>> {
    // A handoff comes after all that it follows. So when the latest is taken first, every way to it
    // has been seen by then.
    let mut waiting = BTreeMap::new();
    let mut lineages = [one, other].map(|tip| HashSet::from([tip.event.hash()]));
    for tip in [one, other] {
        waiting.insert(tip.event.order(), tip.clone());
    }

    for _ in 0..MOST_ANCESTORS {
        let Some((order, latest)) = waiting.pop_last() else {
            break;
        };
        if lineages.iter().all(|lineage| lineage.contains(&order.hash)) {
            return Ok(Some(latest));
        }

        for lineage in &mut lineages {
            if lineage.contains(&order.hash) {
                lineage.extend(&latest.body.follows);
            }
        }
        for followed in load_known(snapshot, &latest.body.follows)? {
            waiting.insert(followed.event.order(), followed);
        }
    }
    Ok(None)
}

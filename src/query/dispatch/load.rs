//! Loads what the events of a dispatch hold.

use crate::error::Result;
use crate::model::changes::Baseline;
use crate::model::dispatch::{
    DispatchAmended, DispatchClaimed, DispatchCreated, DispatchReturned, Record, Terms,
};
use crate::store::Snapshot;

/// The dispatch's terms as they stand, after any amendments.
pub fn load_terms(snapshot: &Snapshot, record: &Record) -> Result<Terms> {
    if record.terms == record.first.hash {
        let (_, created) = snapshot.load::<DispatchCreated>(record.terms)?;
        return Ok(created.terms);
    }

    let (_, amended) = snapshot.load::<DispatchAmended>(record.terms)?;
    Ok(amended.terms)
}

/// How the worktree that holds the dispatch stood when the dispatch came to it.
pub(super) fn load_baseline(snapshot: &Snapshot, record: &Record) -> Result<Baseline> {
    if record.baseline == record.first.hash {
        let (_, created) = snapshot.load::<DispatchCreated>(record.baseline)?;
        return Ok(created.baseline);
    }

    let (_, claimed) = snapshot.load::<DispatchClaimed>(record.baseline)?;
    Ok(claimed.baseline.unwrap_or_default())
}

/// The dispatch's latest return, if its work has come back.
pub(super) fn load_returned(
    snapshot: &Snapshot,
    record: &Record,
) -> Result<Option<DispatchReturned>> {
    let Some(hash) = record.returned else {
        return Ok(None);
    };

    let (_, returned) = snapshot.load(hash)?;
    Ok(Some(returned))
}

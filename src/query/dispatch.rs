//! Loads what the events of a dispatch hold.

use crate::error::Result;
use crate::model::dispatch::{DispatchAmended, DispatchCreated, Record, Terms};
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

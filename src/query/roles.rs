//! Reads role contexts from the log.

use crate::error::Result;
use crate::model::role::{self, RoleContext, RoleMark};
use crate::store::Snapshot;

/// The role's latest context, with all its steps and what has been answered since.
pub fn load_context(snapshot: &Snapshot, mark: &RoleMark) -> Result<RoleContext> {
    let (event, body) = snapshot.load(mark.hash)?;
    Ok(role::as_it_stands(&snapshot.state, mark, &event, body))
}

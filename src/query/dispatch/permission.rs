//! Asks a dispatch's guard about a path.

use crate::error::Result;
use crate::model::dispatch::{self, DispatchGuard, DispatchSummary};
use crate::model::guard::{Access, Permission, Target};
use crate::project::Project;
use crate::store::Snapshot;

pub enum FoundGuard {
    Out(DispatchGuard),
    /// The dispatch is no longer out, and so allows nothing.
    Ended(DispatchSummary),
}

pub fn find_guard(snapshot: &Snapshot, id: &str) -> Result<FoundGuard> {
    // A whole id leads straight to the guard, which saves loading the dispatch.
    if let Some(guard) = dispatch::guard(&snapshot.state, id) {
        return Ok(FoundGuard::Out(guard));
    }

    let summary = dispatch::require(&snapshot.state, id)?.summary;
    match dispatch::guard(&snapshot.state, &summary.id) {
        Some(guard) if summary.state.is_out() => Ok(FoundGuard::Out(guard)),
        _ => Ok(FoundGuard::Ended(summary)),
    }
}

/// `session_flag` is added to the commands that a refusal suggests.
pub fn dispatch_permission(
    project: &Project,
    guard: &DispatchGuard,
    access: Access,
    target: Target,
    session_flag: &str,
) -> Permission {
    let created = || project.creation_time(&target.real);
    let refusal = guard.refusal(access, &target, session_flag, created);
    target.permission(refusal)
}

//! Asks the guard whether a dispatch or a stage may read or write a path.

use crate::error::Result;
use crate::ledger::Ledger;
use crate::model::guard::{Access, Permission, Target};
use crate::query::dispatch::{FoundGuard, dispatch_permission, find_guard};
use crate::query::stages::running_guard;

impl Ledger {
    /// Whether a dispatch's agent may read or write a path, which is taken from the current folder.
    pub fn dispatch_allows(&self, id: &str, access: Access, path: &str) -> Result<Permission> {
        let found = self.query(|snapshot| find_guard(snapshot, id))?;
        let target = self.typed_target(path);

        Ok(match found {
            FoundGuard::Out(guard) => {
                dispatch_permission(&self.project, &guard, access, target, &self.session_flag())
            }
            FoundGuard::Ended(summary) => summary.allows_nothing(target),
        })
    }

    /// Whether the feature's running stage may read or write a path. Its reads are limited only
    /// with `strict_reads`.
    pub fn stage_allows(
        &self,
        feature: Option<&str>,
        access: Access,
        path: &str,
    ) -> Result<Permission> {
        let guard = self.query(|snapshot| running_guard(snapshot, &self.project, feature))?;
        Ok(guard.permission(access, self.typed_target(path), &self.session_flag()))
    }

    fn typed_target(&self, path: &str) -> Target {
        let project = &self.project;
        project.target(&project.cwd, path, self.store.home())
    }
}

//! Asks the guard whether a dispatch or a stage may read or write a path.

use super::Ledger;
use crate::error::{Error, Result};
use crate::model::dispatch::{self, DispatchGuard};
use crate::model::guard::{Access, Permission, Target};
use crate::model::ticket::{self, StageGuard};
use crate::text::{shell_flag, shell_word};

pub(super) fn stage_permission(
    guard: &StageGuard,
    access: Access,
    target: Target,
    session_flag: &str,
) -> Permission {
    let refusal = guard.writes.refusal(&target).filter(|_| access == Access::Write).map(|why| {
        let stage = format!("{} {}", shell_word(&guard.stage), shell_flag("--feature", &guard.feature));
        format!("stage {} may not write {}: it {why}. Leave that to the stage that owns it; `handoff stage cancel {stage}{session_flag}` ends this one", guard.stage, target.real)
    });
    target.permission(refusal)
}

impl Ledger {
    pub(super) fn dispatch_permission(
        &self,
        guard: &DispatchGuard,
        access: Access,
        target: Target,
    ) -> Permission {
        let refusal = guard.refusal(access, &target, &self.session_flag(), || {
            self.project.birth(&target.real)
        });
        target.permission(refusal)
    }

    /// Whether a dispatch's agent may read or write a path, which is taken from the current folder.
    pub fn dispatch_allows(&self, id: &str, access: Access, path: &str) -> Result<Permission> {
        let guard = self.query(|snapshot| match dispatch::guard(&snapshot.state, id) {
            Some(guard) => Ok(Ok(guard)),
            None => {
                let summary = dispatch::require(&snapshot.state, id)?.summary;
                Ok(dispatch::guard(&snapshot.state, &summary.id)
                    .filter(|_| summary.state.is_out())
                    .ok_or(summary))
            }
        })?;
        let target = self
            .project
            .target(&self.project.cwd, path, self.store.home());
        Ok(match guard {
            Ok(guard) => self.dispatch_permission(&guard, access, target),
            Err(ended) => target.permission(Some(format!(
                "dispatch {} is {}, and allows nothing more",
                ended.id,
                ended.state.as_str()
            ))),
        })
    }

    /// Whether the feature's running stage may read or write a path. Only its writes are limited.
    pub fn stage_allows(
        &self,
        feature: Option<&str>,
        access: Access,
        path: &str,
    ) -> Result<Permission> {
        let guard = self.look(|work| {
            let feature = work.ticket(feature)?.feature;
            work.ask(|snapshot| {
                ticket::guard(&snapshot.state, &feature).ok_or_else(|| {
                    Error::not_found(
                        format!("no stage of `{feature}` is running"),
                        "see `handoff stage list`",
                    )
                })
            })
        })?;
        Ok(stage_permission(
            &guard,
            access,
            self.project
                .target(&self.project.cwd, path, self.store.home()),
            &self.session_flag(),
        ))
    }
}

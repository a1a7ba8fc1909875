//! Claiming and amending a dispatch.

use std::path::Path;

use super::load::load_terms;
use super::scope::project_paths;
use super::terms::observe_terms;
use crate::error::Result;
use crate::event::Timestamp;
use crate::model::Draft;
use crate::model::dispatch::amend::{self, Amendment};
use crate::model::dispatch::decide::{self, Claimant};
use crate::model::dispatch::require;
use crate::model::messages::Messages;
use crate::project::Project;
use crate::store::Snapshot;

/// `commit` is the one that is checked out, and `since` a time before the worktree is looked at.
pub fn decide_claim(
    snapshot: &Snapshot,
    project: &Project,
    commit: Option<&str>,
    id: &str,
    claimant: Claimant,
    since: Timestamp,
) -> Result<Draft> {
    let record = require(&snapshot.state, id)?;
    // Checked first, so that a refusal costs no run of git.
    decide::require_claimable(&record, claimant)?;

    let mut baseline = None;
    if decide::needs_baseline(&record, claimant) {
        let denied = load_terms(snapshot, &record)?.allowance.writes.denied;
        let here = project.baseline_watching(commit.map(str::to_owned), &denied)?;
        baseline = Some(project.with_list_stored(here).for_an_event());
    }

    decide::decide_claim(&record, claimant, baseline, since)
}

pub fn decide_amend(
    snapshot: &Snapshot,
    project: &Project,
    store_dir: &Path,
    id: &str,
    amendment: &Amendment,
    messages: &mut Messages,
) -> Result<Draft> {
    let record = require(&snapshot.state, id)?;
    decide::require_unsettled(&record)?;
    let before = load_terms(snapshot, &record)?.manifest;

    let amendment = Amendment {
        allow_write: project_paths(project, &amendment.allow_write)?,
        must_read: project_paths(project, &amendment.must_read)?,
        reference_only: project_paths(project, &amendment.reference_only)?,
        skills: amendment.skills.clone(),
        token_budget: amendment.token_budget,
    };
    let manifest = amend::amended(&before, &amendment)?;

    let feature = &record.summary.feature;
    let terms = observe_terms(snapshot, project, store_dir, feature, manifest, messages)?;
    decide::decide_amend(&record, terms)
}

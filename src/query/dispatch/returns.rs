//! Observes what really changed while a dispatch was out.

use std::path::Path;

use super::load::{load_baseline, load_returned, load_terms};
use crate::error::{Error, Result};
use crate::model::changes::Baseline;
use crate::model::dispatch::decide::require_returnable;
use crate::model::dispatch::returns::{self, AgentReport, Overlapping, ReturnEvidence};
use crate::model::dispatch::{self, Record};
use crate::model::patterns::Patterns;
use crate::model::{Draft, ticket};
use crate::operation::Context;
use crate::project::Project;
use crate::query::checks::demands;
use crate::query::stages::changes_since;
use crate::store::Snapshot;

/// `files` are as the agent typed them, in the caller's own worktree.
pub fn decide_return(
    cx: &Context,
    id: &str,
    files: &[String],
    verification: &str,
) -> Result<Draft> {
    let snapshot = cx.snapshot;
    let here = cx.project;
    let record = dispatch::require(&snapshot.state, id)?;
    // Checked first, so that a refusal costs no run of git.
    require_returnable(&record)?;

    let worktree = worktree_of(here, &record)?;
    let report = AgentReport {
        files: files
            .iter()
            .map(|typed| declared_path(here, &worktree, typed))
            .collect(),
        verification: verification.to_owned(),
    };

    let terms = load_terms(snapshot, &record)?;
    let baseline = worktree.with_list_loaded(load_baseline(snapshot, &record)?)?;
    let by_products = by_products_of(cx, &record);
    let by_products = Patterns::new(&by_products);
    let changed = changed_since(cx, &worktree, &record, &baseline, &by_products)?;
    let outputs = report
        .declared(&changed)
        .into_iter()
        .filter_map(|path| worktree.hash_path(path))
        .collect();

    let overlapping = load_overlapping(snapshot, &record)?;
    let earlier_violations = match load_returned(snapshot, &record)? {
        Some(earlier) => earlier.violations,
        None => Vec::new(),
    };

    let mut checks = demands(cx, &worktree, &terms.manifest.check_commands()?)?;
    for check in &mut checks {
        check.overlook(|path| by_products.cover(path));
    }

    let evidence = ReturnEvidence {
        checks,
        terms,
        changed,
        outputs,
        overlapping,
        earlier_violations,
    };
    returns::decide_return(&snapshot.state, &record, report, evidence)
}

fn by_products_of(cx: &Context, record: &Record) -> Vec<String> {
    match ticket::find(cx.state, &record.summary.feature) {
        Some(ticket) => ticket.by_products().to_vec(),
        None => Vec::new(),
    }
}

/// What has changed in the dispatch's worktree, apart from by-products and others' commits.
fn changed_since(
    cx: &Context,
    worktree: &Project,
    record: &Record,
    baseline: &Baseline,
    by_products: &Patterns,
) -> Result<Vec<String>> {
    let changes = changes_since(cx.snapshot, worktree, baseline)?;
    let mut changed: Vec<_> = changes.into_keys().collect();
    changed.retain(|path| !by_products.cover(path));
    let Some(commit) = &baseline.commit else {
        return Ok(changed);
    };

    // Git knows nothing of the ignored files that a manifest has watched.
    let tracked = worktree.tracked()?.unwrap_or_default();
    let (mut own, untracked): (Vec<_>, Vec<_>) =
        changed.into_iter().partition(|path| tracked.contains(path));
    worktree.leave_out_others_commits(&mut own, commit, record.summary.created);
    own.extend(untracked);
    own.sort();
    Ok(own)
}

/// The worktree where the dispatch's agent worked: this one, or another of the same repository.
fn worktree_of(here: &Project, record: &Record) -> Result<Project> {
    if let Some(worktree) = here.worktree_with_id(&record.worktree) {
        return Ok(worktree);
    }

    let id = &record.summary.id;
    Err(Error::refused(
        format!("the worktree of dispatch {id} is gone, or on another machine"),
        format!("return it there, or run `handoff dispatch cancel {id}`"),
    ))
}

/// A path that the agent names, from the project's top. An absolute one may lead into the agent's
/// own worktree. One that leads nowhere is kept as typed, and will match no change.
fn declared_path(here: &Project, worktree: &Project, typed: &str) -> String {
    if Path::new(typed).is_absolute()
        && let Some(path) = worktree.relative(&worktree.root, typed)
    {
        return path;
    }

    here.locate(typed).unwrap_or_else(|| typed.to_owned())
}

fn load_overlapping(snapshot: &Snapshot, record: &Record) -> Result<Vec<Overlapping>> {
    let mut overlapping = Vec::new();
    for other in dispatch::overlapping(&snapshot.state, record) {
        overlapping.push(match load_returned(snapshot, &other)? {
            Some(returned) => Overlapping::Returned(Box::new(returned)),
            None => Overlapping::Unreturned {
                terms: Box::new(load_terms(snapshot, &other)?),
                was_claimed: other.was_claimed,
            },
        });
    }
    Ok(overlapping)
}

//! Observes what really changed while a dispatch was out.

use std::path::Path;

use super::load::{load_baseline, load_returned, load_terms};
use crate::error::{Error, Result};
use crate::model::Draft;
use crate::model::dispatch::decide::require_returnable;
use crate::model::dispatch::returns::{self, AgentReport, Overlapping, ReturnEvidence};
use crate::model::dispatch::{self, Record};
use crate::project::Project;
use crate::query::stages::changes_since;
use crate::store::Snapshot;

/// `files` are as the agent typed them, in the project `here`.
pub fn decide_return(
    snapshot: &Snapshot,
    here: &Project,
    id: &str,
    files: &[String],
    verification: &str,
) -> Result<Draft> {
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
    let baseline = load_baseline(snapshot, &record)?;
    let changed: Vec<_> = changes_since(snapshot, &worktree, &baseline)?
        .into_keys()
        .collect();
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

    let evidence = ReturnEvidence {
        terms,
        changed,
        outputs,
        overlapping,
        earlier_violations,
    };
    returns::decide_return(&snapshot.state, &record, report, evidence)
}

/// The worktree where the dispatch's agent worked: this one, or another of the same repository.
fn worktree_of(here: &Project, record: &Record) -> Result<Project> {
    if here.worktree_id() == record.worktree {
        return Ok(here.clone());
    }

    for root in here.sibling_roots() {
        if let Ok(sibling) = Project::discover(&root)
            && sibling.worktree_id() == record.worktree
        {
            return Ok(sibling);
        }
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
            Some(returned) => Overlapping::Returned(returned.files),
            None => Overlapping::Unreturned(Box::new(load_terms(snapshot, &other)?)),
        });
    }
    Ok(overlapping)
}

//! Checks what a subagent says it did against what really changed, and records the verifier's word.

use serde::Serialize;

use super::refuse_in_state;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::work::Work;
use crate::ledger::{Ledger, Receipt};
use crate::limits;
use crate::model::changes::Baseline;
use crate::model::dispatch::{
    self, DispatchClaimed, DispatchCreated, DispatchReturned, DispatchState, DispatchVerified,
    Manifest, ManifestFiles, Record,
};
use crate::model::guard::{Target, covers};
use crate::model::workflow::is_approval;
use crate::model::{Draft, index};
use crate::project::Project;
use crate::query::dispatch::load_terms;
use crate::store::Snapshot;

/// A subagent's claim, beside what really changed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Returned {
    /// The event that records it.
    pub hash: Hash,
    /// The dispatch.
    pub id: String,
    /// True if nothing was changed that must not be.
    pub ok: bool,
    /// The files that the agent says it changed.
    pub files: Vec<String>,
    /// What it says of its checks.
    pub verification: String,
    /// The files that did change, apart from those that belong to other dispatches.
    pub changed: Vec<String>,
    /// Those that changed and that it did not name.
    pub undeclared: Vec<String>,
    /// Those that it named and that did not change.
    pub unchanged: Vec<String>,
    /// Those that changed and must not have.
    pub violations: Vec<String>,
    /// A manifest for the verification agent, which reads no source.
    pub verification_manifest: Manifest,
}

impl Returned {
    pub(super) fn new(hash: Hash, body: DispatchReturned, manifest: &Manifest) -> Self {
        let DispatchReturned {
            dispatch,
            files,
            verification,
            changed,
            violations,
            ..
        } = body;
        let id = dispatch::id_of(dispatch);
        let verification_manifest = Manifest {
            agent: manifest
                .verification_agent
                .clone()
                .unwrap_or_else(|| "verification".to_owned()),
            task: format!(
                "Verify dispatch {id}: {}\nChanged files: {}\nIts own account of its checks: {verification}",
                manifest.task,
                changed.join(", ")
            ),
            files: ManifestFiles {
                must_read: Some(Vec::new()),
                must_not_touch: [&changed[..], &manifest.files.must_not_touch].concat(),
                ..Default::default()
            },
            constraints: vec![
                "Run the checks and judge by their output. Read no source files.".to_owned(),
            ],
            success_criteria: manifest.success_criteria.clone(),
            output_format: Some(format!(
                "Record your word with `handoff dispatch verify {id} --verdict approved` or `--verdict rejected`."
            )),
            ..Manifest::default()
        };
        Self {
            undeclared: changed
                .iter()
                .filter(|path| !is_among(&files, path))
                .cloned()
                .collect(),
            unchanged: files
                .iter()
                .filter(|file| !changed.iter().any(|path| covers(file, path)))
                .cloned()
                .collect(),
            ok: violations.is_empty(),
            hash,
            id,
            files,
            verification,
            changed,
            violations,
            verification_manifest,
        }
    }
}

fn is_among(patterns: &[String], path: &str) -> bool {
    Target::inside(path).is_covered_by(patterns)
}

fn baseline(snapshot: &Snapshot, record: &Record) -> Result<Baseline> {
    match record.baseline == record.first.hash {
        true => snapshot
            .load::<DispatchCreated>(record.baseline)
            .map(|(_, body)| body.baseline),
        false => snapshot
            .load::<DispatchClaimed>(record.baseline)
            .map(|(_, body)| body.baseline.unwrap_or_default()),
    }
}

/// Those of the paths that another dispatch answers for: it was given them to change, or said that it changed them.
fn belonging_to(snapshot: &Snapshot, other: &Record, paths: &[String]) -> Result<Vec<String>> {
    let terms = load_terms(snapshot, other)?;
    let returned = other
        .returned
        .map(|hash| snapshot.load::<DispatchReturned>(hash))
        .transpose()?
        .map(|(_, body)| body.files);
    let is_its_own = |path: &&String| match &returned {
        Some(files) => is_among(files, path),
        None => {
            is_among(terms.manifest.must_read(), path)
                && terms
                    .allowance
                    .writes
                    .refusal(&Target::inside(path))
                    .is_none()
        }
    };
    Ok(paths.iter().filter(is_its_own).cloned().collect())
}

impl Ledger {
    /// Takes a subagent's work back. A change to what it must not touch is recorded, and is part of the result.
    pub fn return_dispatch(
        &self,
        id: &str,
        files: &[String],
        verification: &str,
    ) -> Result<Returned> {
        limits::check_document_size(
            "the return",
            files.iter().map(String::len).sum::<usize>() + verification.len(),
        )?;
        self.change(|work| {
            let record = work.dispatch_record(id)?;
            if matches!(
                record.summary.state,
                DispatchState::Verified | DispatchState::Cancelled
            ) {
                return Err(refuse_in_state(
                    &record,
                    "it has ended; make another with `handoff dispatch new`",
                ));
            }
            let (project, feature) = (work.worktree_of(&record)?, &record.summary.feature);
            let place = |path: &String| {
                project
                    .relative(&project.root, path)
                    .filter(|_| std::path::Path::new(path).is_absolute())
                    .or_else(|| self.project.locate(path))
            };
            let files: Vec<_> = files
                .iter()
                .map(|path| place(path).unwrap_or_else(|| path.clone()))
                .collect();
            let (terms, baseline) = work.ask(|snapshot| {
                Ok((load_terms(snapshot, &record)?, baseline(snapshot, &record)?))
            })?;
            let mut changed: Vec<_> = work
                .changes_since(&project, &baseline)?
                .into_keys()
                .collect();
            let others = work.ask(|snapshot| {
                dispatch::overlapping(&snapshot.state, &record)
                    .iter()
                    .map(|other| belonging_to(snapshot, other, &changed))
                    .collect::<Result<Vec<_>>>()
            })?;
            // What it was found to have changed stays its own, whoever is given that file afterwards.
            let earlier = record
                .returned
                .map(|hash| work.ask(|snapshot| snapshot.load::<DispatchReturned>(hash)))
                .transpose()?;
            let earlier = earlier.map(|(_, body)| body.violations).unwrap_or_default();
            changed.retain(|path| {
                earlier.contains(path)
                    || is_among(&files, path)
                    || !others.iter().flatten().any(|theirs| theirs == path)
            });
            let body = DispatchReturned {
                dispatch: record.first.hash,
                role: terms.manifest.agent.clone(),
                violations: changed
                    .iter()
                    .filter(|path| {
                        terms
                            .allowance
                            .writes
                            .refusal(&Target::inside(path))
                            .is_some()
                    })
                    .cloned()
                    .collect(),
                outputs: changed
                    .iter()
                    .filter(|path| is_among(&files, path))
                    .filter_map(|path| project.hash_path(path))
                    .collect(),
                index_file: work.ask(|snapshot| Ok(index::file_for(&snapshot.state, feature)))?,
                verification: verification.to_owned(),
                files,
                changed,
            };
            work.index_will_change(feature)?;
            let hash = work.conclude(Draft::new(Some(feature), &body))?.hash;
            Ok(Returned::new(
                hash,
                work.ask(|snapshot| snapshot.load(hash))?.1,
                &terms.manifest,
            ))
        })
    }

    /// Records the verification agent's word on returned work. Only `approved`, `pass` or `passed` approves.
    pub fn verify_dispatch(&self, id: &str, verdict: &str, notes: Option<&str>) -> Result<Receipt> {
        limits::check_not_blank("verdict", verdict)?;
        limits::check_document_size("the verdict", verdict.len() + notes.map_or(0, str::len))?;
        self.change(|work| {
            let record = work.dispatch_record(id)?;
            let again = format!("`handoff dispatch return {} --files …`", record.summary.id);
            match record.summary.state {
                DispatchState::Cancelled => {
                    Err(refuse_in_state(&record, "there is nothing to verify"))
                }
                state if state.is_out() => Err(refuse_in_state(
                    &record,
                    &format!("its work must come back first, with {again}"),
                )),
                DispatchState::Violated if is_approval(verdict) => Err(refuse_in_state(
                    &record,
                    &format!("undo what it must not have changed, or amend it, then run {again}"),
                )),
                _ => {
                    let body = DispatchVerified {
                        dispatch: record.first.hash,
                        verdict: verdict.to_owned(),
                        notes: notes.map(str::to_owned),
                    };
                    work.conclude(Draft::new(Some(&record.summary.feature), &body))
                }
            }
        })
    }
}

impl Work<'_> {
    fn worktree_of(&self, record: &Record) -> Result<Project> {
        let here = &self.ledger.project;
        if here.worktree_id() == record.worktree {
            return Ok(here.clone());
        }
        let mut siblings = here
            .sibling_roots()
            .into_iter()
            .filter_map(|root| Project::discover(&root).ok());
        siblings
            .find(|project| project.worktree_id() == record.worktree)
            .ok_or_else(|| {
                let id = &record.summary.id;
                Error::refused(
                    format!("the worktree of dispatch {id} is gone, or on another machine"),
                    format!("return it there, or run `handoff dispatch cancel {id}`"),
                )
            })
    }
}

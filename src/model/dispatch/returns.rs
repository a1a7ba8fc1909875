//! Which changes belong to a returning dispatch, and how they compare with what its agent says.

use std::collections::HashSet;

use serde::Serialize;

use super::decide::require_returnable;
use super::{DispatchReturned, Manifest, ManifestFiles, Record, Terms, id_of};
use crate::error::Result;
use crate::event::Hash;
use crate::model::handoff::FileHash;
use crate::model::patterns::{Pattern, Patterns};
use crate::model::{Draft, State, index};

/// What an agent says of its work.
pub struct AgentReport {
    /// The files, folders or globs that it changed, from the project's top.
    pub files: Vec<String>,
    /// What it says of its checks.
    pub verification: String,
}

impl AgentReport {
    /// Those of the changed paths that the agent names as its own.
    pub fn declared<'a>(&self, changed: &'a [String]) -> Vec<&'a String> {
        let files = Patterns::new(&self.files);
        changed.iter().filter(|path| files.cover(path)).collect()
    }
}

/// Another dispatch that was out in the same worktree at the same time.
pub enum Overlapping {
    /// It has not returned, so it answers for what it was given to change.
    Unreturned(Box<Terms>),
    /// It answers for the files that it said it changed.
    Returned(Vec<String>),
}

impl Overlapping {
    /// Those of the changed paths that it answers for.
    fn share_of<'a>(&self, changed: &'a [String]) -> Vec<&'a String> {
        match self {
            Self::Unreturned(terms) => {
                let given = Patterns::new(terms.manifest.must_read());
                let writes = terms.allowance.writes.checker();
                let is_its_own = |path: &&String| given.cover(path) && writes.allows(path);
                changed.iter().filter(is_its_own).collect()
            }
            Self::Returned(files) => {
                let named = Patterns::new(files);
                changed.iter().filter(|path| named.cover(path)).collect()
            }
        }
    }
}

/// What was observed for a dispatch whose work comes back.
pub struct ReturnEvidence {
    pub terms: Terms,
    /// Every path that has changed in its worktree since its baseline, whoever changed it.
    pub changed: Vec<String>,
    /// What the [`AgentReport::declared`] files hold now.
    pub outputs: Vec<FileHash>,
    pub overlapping: Vec<Overlapping>,
    /// The violations of its last return, if it has come back before.
    pub earlier_violations: Vec<String>,
}

/// Takes the work back. A change that the terms forbid is recorded as a violation, not refused.
pub fn decide_return(
    state: &State,
    record: &Record,
    report: AgentReport,
    evidence: ReturnEvidence,
) -> Result<Draft> {
    require_returnable(record)?;

    let changed = own_changes(&report, &evidence);
    let writes = evidence.terms.allowance.writes.checker();
    let violations = changed
        .iter()
        .filter(|path| !writes.allows(path))
        .cloned()
        .collect();

    let feature = &record.summary.feature;
    let body = DispatchReturned {
        dispatch: record.first.hash,
        role: evidence.terms.manifest.agent,
        files: report.files,
        verification: report.verification,
        changed,
        violations,
        outputs: evidence.outputs,
        index_file: index::file_for(state, feature),
    };
    Ok(Draft::new(Some(feature), &body))
}

/// A change is the dispatch's own unless another answers for it, and this one does not.
fn own_changes(report: &AgentReport, evidence: &ReturnEvidence) -> Vec<String> {
    let mut others_share = HashSet::new();
    for other in &evidence.overlapping {
        others_share.extend(other.share_of(&evidence.changed));
    }

    let named = Patterns::new(&report.files);
    let mut own = Vec::new();
    for path in &evidence.changed {
        // What it was found to have changed stays its own, whoever is given that file afterwards.
        if !others_share.contains(path)
            || named.cover(path)
            || evidence.earlier_violations.contains(path)
        {
            own.push(path.clone());
        }
    }
    own
}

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
    /// Presents the event `hash`, which returned a dispatch with this manifest.
    pub(crate) fn new(hash: Hash, body: DispatchReturned, manifest: &Manifest) -> Self {
        let named = Patterns::new(&body.files);
        let undeclared = body
            .changed
            .iter()
            .filter(|path| !named.cover(path))
            .cloned()
            .collect();

        let has_changed = |file: &str| {
            let pattern = Pattern::new(file);
            body.changed.iter().any(|path| pattern.covers(path))
        };
        let unchanged = body
            .files
            .iter()
            .filter(|file| !has_changed(file))
            .cloned()
            .collect();

        Self {
            hash,
            id: id_of(body.dispatch),
            ok: body.violations.is_empty(),
            verification_manifest: verification_manifest(&body, manifest),
            files: body.files,
            verification: body.verification,
            changed: body.changed,
            undeclared,
            unchanged,
            violations: body.violations,
        }
    }
}

fn verification_manifest(returned: &DispatchReturned, manifest: &Manifest) -> Manifest {
    let id = id_of(returned.dispatch);
    let agent = manifest.verification_agent.as_deref();

    let task = format!(
        "Verify dispatch {id}: {}\nChanged files: {}\nIts own account of its checks: {}",
        manifest.task,
        returned.changed.join(", "),
        returned.verification
    );
    let files = ManifestFiles {
        must_read: Some(Vec::new()),
        must_not_touch: [&returned.changed[..], &manifest.files.must_not_touch].concat(),
        ..ManifestFiles::default()
    };
    let constraint = "Run the checks and judge by their output. Read no source files.";
    let output_format = format!(
        "Record your word with `handoff dispatch verify {id} --verdict approved` or \
         `--verdict rejected`."
    );

    Manifest {
        agent: agent.unwrap_or("verification").to_owned(),
        task,
        files,
        constraints: vec![constraint.to_owned()],
        success_criteria: manifest.success_criteria.clone(),
        output_format: Some(output_format),
        ..Manifest::default()
    }
}

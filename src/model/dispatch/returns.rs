//! Which changes belong to a returning dispatch, and how they compare with what its agent says.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::decide::require_returnable;
use super::{DispatchReturned, Manifest, ManifestFiles, Record, Terms, id_of};
use crate::error::Result;
use crate::event::Hash;
use crate::model::changes::package_of;
use crate::model::demand::{Demand, require_met};
use crate::model::handoff::FileHash;
use crate::model::patterns::{Pattern, Patterns};
use crate::model::{Draft, State, index};
use crate::text::{listed, shell_flag};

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
    Unreturned {
        terms: Box<Terms>,
        was_claimed: bool,
    },
    /// It answers for the files that it said it changed.
    Returned(Box<DispatchReturned>),
}

impl Overlapping {
    /// Those of the changed paths that it answers for.
    fn share_of<'a>(&self, changed: &'a [String]) -> Vec<&'a String> {
        match self {
            Self::Unreturned { terms, .. } => {
                let given = Patterns::new(terms.manifest.must_read());
                let writes = terms.allowance.writes.checker();
                let is_its_own = |path: &&String| given.cover(path) && writes.allows(path);
                changed.iter().filter(is_its_own).collect()
            }
            Self::Returned(returned) => {
                let named = Patterns::new(&returned.files);
                changed.iter().filter(|path| named.cover(path)).collect()
            }
        }
    }

    /// Whether its agent may have made a change that nobody has owned up to.
    fn may_have_changed(&self, path: &String) -> bool {
        match self {
            Self::Unreturned { was_claimed, .. } => *was_claimed,
            Self::Returned(it) => it.unattributed.contains(path) || it.changed.contains(path),
        }
    }

    /// Whether a change to this path would have been within its rights.
    fn may_write(&self, path: &String) -> bool {
        match self {
            Self::Unreturned { terms, .. } => terms.allowance.writes.checker().allows(path),
            Self::Returned(returned) => !returned.violations.contains(path),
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
    /// The checks that its manifest demands, and their last runs in its worktree.
    pub checks: Vec<Demand>,
}

/// Takes the work back. A change that the terms forbid is recorded as a violation, not refused.
pub fn decide_return(
    state: &State,
    record: &Record,
    report: AgentReport,
    mut evidence: ReturnEvidence,
) -> Result<Draft> {
    require_returnable(record)?;

    let Attribution {
        changed,
        violations,
        unattributed,
        of_others,
    } = attribute(&report, &evidence);

    // A violation is recorded whatever the checks say, and must be undone before they matter.
    let mut checks = Vec::new();
    if violations.is_empty() {
        for check in &mut evidence.checks {
            // With agents at work side by side, no check would ever be fresh otherwise.
            check.overlook(|path| of_others.contains(path));
        }
        let flags = shell_flag("--feature", &record.summary.feature);
        checks = require_met(&evidence.checks, &flags, "return again")?;
    }

    let feature = &record.summary.feature;
    let body = DispatchReturned {
        dispatch: record.first.hash,
        role: evidence.terms.manifest.agent,
        files: report.files,
        verification: report.verification,
        changed,
        violations,
        unattributed,
        checks,
        outputs: evidence.outputs,
        index_file: index::file_for(state, feature),
    };
    Ok(Draft::new(Some(feature), &body))
}

/// Whose the changes in a worktree are, for the dispatch that returns.
#[derive(Default)]
struct Attribution {
    /// Those that it answers for.
    changed: Vec<String>,
    violations: Vec<String>,
    /// Those that may as well be another's. One that nobody was allowed to make is a violation too.
    unattributed: Vec<String>,
    /// Those that another dispatch answers for.
    of_others: HashSet<String>,
}

fn attribute(report: &AgentReport, evidence: &ReturnEvidence) -> Attribution {
    let mut others_share = HashSet::new();
    for other in &evidence.overlapping {
        others_share.extend(other.share_of(&evidence.changed));
    }
    let named = Patterns::new(&report.files);
    let given = Patterns::new(evidence.terms.manifest.must_read());
    let writes = evidence.terms.allowance.writes.checker();

    let mut found = Attribution::default();
    for path in &evidence.changed {
        // A file that it was found to have changed stays its own, whoever is given it afterwards.
        let is_its_own = named.cover(path) || evidence.earlier_violations.contains(path);
        if !is_its_own && others_share.contains(path) {
            found.of_others.insert(path.clone());
            continue;
        }

        let is_allowed = writes.allows(path);
        let suspects: Vec<_> = evidence
            .overlapping
            .iter()
            .filter(|other| other.may_have_changed(path))
            .collect();
        let was_given_to_it = is_allowed && given.cover(path);

        let may_be_anothers = !is_its_own && !was_given_to_it && !suspects.is_empty();
        if may_be_anothers {
            found.unattributed.push(path.clone());

            // If nobody was allowed to make the change, it counts against this dispatch after all.
            if is_allowed || suspects.iter().any(|other| other.may_write(path)) {
                continue;
            }
        }

        found.changed.push(path.clone());
        if !is_allowed {
            found.violations.push(path.clone());
        }
    }
    found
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
    /// Those that changed while another dispatch was out too, and that neither answers for.
    pub unattributed: Vec<String>,
    /// The runs of the checks that its manifest demands.
    pub checks: Vec<Hash>,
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
            unattributed: body.unattributed,
            checks: body.checks,
        }
    }
}

fn verification_manifest(returned: &DispatchReturned, manifest: &Manifest) -> Manifest {
    let id = id_of(returned.dispatch);
    let agent = manifest.verification_agent.as_deref();

    let (work, packages) = work_and_packages(returned);
    let changed = work.join(", ");
    let mut task = format!(
        "Verify dispatch {id}: {}\nChanged files: {changed}",
        manifest.task
    );
    if !packages.is_empty() {
        task += &format!("\nChanged packages: {}", listed(&packages));
    }
    if !returned.verification.is_empty() {
        task += &format!("\nIts own account of its checks: {}", returned.verification);
    }
    let files = ManifestFiles {
        must_read: Some(Vec::new()),
        must_not_touch: [&work[..], &packages[..], &manifest.files.must_not_touch].concat(),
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

/// The changed files, with whole packages standing for the installed files that the agent has not
/// named. Those would drown the work that is to be verified.
fn work_and_packages(returned: &DispatchReturned) -> (Vec<String>, Vec<String>) {
    let mut work = Vec::new();
    let mut packages = BTreeSet::new();

    for path in &returned.changed {
        match package_of(path) {
            Some(package) if !returned.files.contains(path) => {
                packages.insert(package.to_owned());
            }
            _ => work.push(path.clone()),
        }
    }
    (work, packages.into_iter().collect())
}

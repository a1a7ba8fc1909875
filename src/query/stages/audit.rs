//! Reads the files that `workflow check` judges.

use std::collections::HashMap;
use std::path::Path;

use crate::disk::read_regular;
use crate::document::backlog::{read_backlog, running_feature};
use crate::error::{Error, IoContext, Result};
use crate::model::ticket::audit::{Audit, AuditEvidence, ListedFeature};
use crate::model::workflow::{BACKLOG, RUNTIME, Verdict, Workflow};
use crate::project::Project;
use crate::project::special_files::refuse_special_file;
use crate::store::Snapshot;
use crate::text::decode::decode;

pub struct Findings {
    /// How many features the ledger and the backlog file hold between them.
    pub features: usize,
    pub problems: Vec<Error>,
}

pub fn audit_workflow(snapshot: &Snapshot, project: &Project, workflow: &Workflow) -> Findings {
    let audit = Audit::new(&snapshot.state, workflow, listed_features(project));

    let mut missing_files = Vec::new();
    let mut unreadable_files = Vec::new();
    for path in workflow.required_files() {
        if let Err(error) = refuse_special_file(&project.root, "file", path) {
            unreadable_files.push(error);
        } else if project.hash_evidence(path).is_none() {
            missing_files.push(path.clone());
        }
    }

    // A verdict that cannot be read is left out, and so does not approve.
    let mut verdicts = HashMap::new();
    for path in audit.verdict_files() {
        if let Ok(Some(text)) = read_text(project, path)
            && let Ok(verdict) = Verdict::read(&text)
        {
            verdicts.insert(path.clone(), verdict);
        }
    }

    let evidence = AuditEvidence {
        missing_files,
        unreadable_files,
        verdicts,
        running_feature: feature_shown_as_running(project),
    };
    Findings {
        features: audit.feature_count(),
        problems: audit.problems(evidence),
    }
}

/// `None` if the project has no such file.
fn read_text(project: &Project, path: &str) -> Result<Option<String>> {
    let Some(real) = project.readable(path) else {
        return Ok(None);
    };

    // These are views, and a long backlog's is over the limit for a document.
    let bytes = read_regular(&real).doing("read", Path::new(path))?;
    decode(path, &bytes).map(Some)
}

fn listed_features(project: &Project) -> Result<Vec<ListedFeature>> {
    let Some(text) = read_text(project, BACKLOG)? else {
        return Ok(Vec::new());
    };

    let entries = read_backlog(&text)?.entries.into_iter();
    let listed = entries.map(|entry| ListedFeature {
        id: entry.id,
        status: entry.status,
        extra: entry.extra,
    });
    Ok(listed.collect())
}

fn feature_shown_as_running(project: &Project) -> Result<Option<String>> {
    match read_text(project, RUNTIME)? {
        Some(text) => running_feature(&text),
        None => Ok(None),
    }
}

//! Reads the files that `workflow check` judges.

use std::collections::HashMap;
use std::fs::File;

use crate::document::backlog::{read_backlog, running_feature};
use crate::error::{Error, Result};
use crate::model::ticket::audit::{Audit, AuditEvidence, ListedFeature};
use crate::model::workflow::{BACKLOG, RUNTIME, Verdict, Workflow};
use crate::project::Project;
use crate::store::Snapshot;
use crate::text::decode::read_document;

pub struct Findings {
    /// How many features the ledger and the backlog file hold between them.
    pub features: usize,
    pub problems: Vec<Error>,
}

pub fn audit_workflow(snapshot: &Snapshot, project: &Project, workflow: &Workflow) -> Findings {
    let audit = Audit::new(&snapshot.state, workflow, listed_features(project));

    let missing_files = workflow
        .required_files()
        .into_iter()
        .filter(|path| project.hash_evidence(path).is_none())
        .cloned()
        .collect();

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
    let Ok(file) = File::open(real) else {
        return Ok(None);
    };

    read_document(path, file).map(Some)
}

fn listed_features(project: &Project) -> Result<Vec<ListedFeature>> {
    let Some(text) = read_text(project, BACKLOG)? else {
        return Ok(Vec::new());
    };

    let entries = read_backlog(&text)?.entries.into_iter();
    let listed = entries.map(|entry| ListedFeature {
        id: entry.id,
        status: entry.status,
    });
    Ok(listed.collect())
}

fn feature_shown_as_running(project: &Project) -> Result<Option<String>> {
    match read_text(project, RUNTIME)? {
        Some(text) => running_feature(&text),
        None => Ok(None),
    }
}

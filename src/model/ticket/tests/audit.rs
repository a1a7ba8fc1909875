use std::collections::HashMap;

use super::scene::{APPROVED, Scene, WORKFLOW};
use crate::error::{Error, Result};
use crate::model::ticket::BacklogStatus;
use crate::model::ticket::audit::{Audit, AuditEvidence, ListedFeature};
use crate::model::workflow::Verdict;

fn audit_of(scene: &Scene, id: &str, status: BacklogStatus) -> Audit {
    let listed = ListedFeature {
        id: id.to_owned(),
        status,
        extra: Default::default(),
    };
    Audit::new(&scene.given.state, &scene.workflow, Ok(vec![listed]))
}

fn evidence(running_feature: Result<Option<String>>) -> AuditEvidence {
    AuditEvidence {
        missing_files: Vec::new(),
        unreadable_files: Vec::new(),
        verdicts: HashMap::new(),
        running_feature,
    }
}

fn causes(audit: &Audit, evidence: AuditEvidence) -> Vec<String> {
    let problems = audit.problems(evidence);
    problems
        .iter()
        .map(|problem| problem.cause().to_owned())
        .collect()
}

#[test]
fn the_backlog_file_cannot_close_a_ticket() {
    let audit = audit_of(&Scene::after(&[]), "F", BacklogStatus::Done);

    assert_eq!(
        causes(&audit, evidence(Ok(None))),
        ["backlog/features.json says that `F` is done, but it has not passed its gates"]
    );
}

#[test]
fn a_ticket_that_was_closed_elsewhere_needs_every_verdict() {
    let audit = audit_of(&Scene::after(&[]), "G", BacklogStatus::Done);
    assert_eq!(audit.feature_count(), 2);

    let with_verdicts = |texts: &[&str]| {
        let mut found = evidence(Ok(None));
        for (path, text) in audit.verdict_files().zip(texts) {
            found
                .verdicts
                .insert(path.clone(), Verdict::read(text).unwrap());
        }
        causes(&audit, found)
    };

    let problem = "feature `G` is done, but its gate `qa_gate` is not approved in work/G/qa.json";
    assert_eq!(with_verdicts(&[APPROVED]), [problem]);
    assert_eq!(
        with_verdicts(&[APPROVED, r#"{"verdict": "no"}"#]),
        [problem]
    );
    assert!(with_verdicts(&[APPROVED, APPROVED]).is_empty());
}

#[test]
fn only_a_ticket_in_progress_may_be_shown_as_running() {
    let problems = |scene: &Scene| {
        let audit = audit_of(scene, "F", BacklogStatus::InProgress);
        causes(&audit, evidence(Ok(Some("F".to_owned())))).len()
    };

    assert_eq!(problems(&Scene::after(&[])), 0);
    assert_eq!(problems(&Scene::pending(WORKFLOW)), 1);
}

#[test]
fn missing_and_unreadable_files_are_problems() {
    let scene = Scene::pending(WORKFLOW);
    let unreadable = |name| Error::refused(name, "");
    let audit = Audit::new(
        &scene.given.state,
        &scene.workflow,
        Err(unreadable("backlog")),
    );

    let mut found = evidence(Err(unreadable("status")));
    found.missing_files = scene
        .workflow
        .required_files()
        .into_iter()
        .cloned()
        .collect();
    assert_eq!(
        causes(&audit, found),
        [
            "the workflow names spec.md, which the project lacks",
            "backlog",
            "status"
        ]
    );
}

//! Checks the workflow, and that the backlog claims nothing without evidence.

use std::fs::File;

use serde::Serialize;

use super::{Flow, no_workflow};
use crate::document::backlog::{read_backlog, running_feature};
use crate::error::{Error, Result};
use crate::ledger::work::Work;
use crate::ledger::{Finding, Ledger};
use crate::model::ticket::{self, BacklogStatus, Ticket};
use crate::model::workflow::{self, Verdict, Workflow, is_approval};
use crate::text::decode::read_document;
use crate::text::names::file_stem;

/// The result of checking the workflow.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WorkflowCheck {
    /// True if there are no problems.
    pub ok: bool,
    /// How many stages there are.
    pub stages: usize,
    /// How many features there are in the backlog.
    pub features: usize,
    /// What is wrong.
    pub problems: Vec<Finding>,
}

impl Ledger {
    /// Validates the workflow, and rejects a done feature without approved gates or a running stage on a pending one.
    /// It looks at the files as well as the ledger, so that it works in a clone that has no log. It records nothing.
    pub fn check_workflow(&self) -> Result<WorkflowCheck> {
        let workflow = self.project.workflow()?.ok_or_else(no_workflow)?;
        let work = self.reading()?;
        let checked = work.check_workflow(&workflow);
        let (features, problems) = work.finish(checked)?;
        let problems: Vec<_> = problems.into_iter().map(Finding::from).collect();
        Ok(WorkflowCheck {
            ok: problems.is_empty(),
            stages: workflow.stages.len(),
            features,
            problems,
        })
    }
}

impl Work<'_> {
    fn text_at(&self, path: &str) -> Option<Result<String>> {
        Some(read_document(
            path,
            File::open(self.ledger.project.readable(path)?).ok()?,
        ))
    }

    fn check_workflow(&self, workflow: &Workflow) -> Result<(usize, Vec<Error>)> {
        let mut problems = self.missing_files(workflow);
        let mut tickets = self.ask(|snapshot| Ok(ticket::all(&snapshot.state)))?;
        let on_disk = self
            .text_at(workflow::BACKLOG)
            .map(|text| read_backlog(&text?));
        let on_disk =
            on_disk.and_then(|backlog| backlog.map_err(|error| problems.push(error)).ok());
        for entry in on_disk.into_iter().flat_map(|backlog| backlog.entries) {
            match tickets.iter().find(|ticket| ticket.feature == entry.id) {
                Some(known)
                    if entry.status == BacklogStatus::Done
                        && known.status != BacklogStatus::Done =>
                {
                    problems.push(Error::refused(
                        format!(
                            "{} says that `{}` is done, but it has not passed its gates",
                            workflow::BACKLOG,
                            entry.id
                        ),
                        format!(
                            "run `handoff render` to undo that, or `{}`",
                            known.command("close")
                        ),
                    ))
                }
                Some(_) => {}
                None => tickets.push(Ticket {
                    folder: file_stem(&entry.id),
                    feature: entry.id,
                    status: entry.status,
                    ..Ticket::default()
                }),
            }
        }
        let unproven = tickets
            .iter()
            .filter(|ticket| ticket.status == BacklogStatus::Done && ticket.completed.is_none());
        problems
            .extend(unproven.filter_map(|ticket| {
                self.unapproved(&Flow::new(ticket.clone(), workflow.clone()))
            }));
        match self.text_at(workflow::RUNTIME).map(|text| running_feature(&text?)).transpose().map(Option::flatten) {
            Ok(Some(running))
                if !tickets
                    .iter()
                    .any(|ticket| ticket.feature == running && ticket.status == BacklogStatus::InProgress) =>
            {
                problems.push(Error::refused(
                    format!(
                        "{} has a running stage, but `{running}` is pending or closed, not in progress",
                        workflow::RUNTIME
                    ),
                    format!("run `handoff feature start {}`, or `handoff render`", crate::text::shell_word(&running)),
                ))
            }
            read => problems.extend(read.err()),
        }
        Ok((tickets.len(), problems))
    }

    fn missing_files(&self, workflow: &Workflow) -> Vec<Error> {
        let is_made = |path: &&String| {
            path.contains("<feature_id>")
                || workflow::VIEWS.contains(&path.as_str())
                || workflow.outputs_from(0).any(|output| output == *path)
        };
        let inputs = workflow
            .stages
            .iter()
            .flat_map(|stage| &stage.inputs)
            .chain(workflow.rules.iter().filter(|_| workflow.names_rules));
        let needed: indexmap::IndexSet<_> = inputs.filter(|path| !is_made(path)).collect();
        let missing = needed
            .into_iter()
            .filter(|path| self.ledger.project.hash_evidence(path).is_none());
        missing
            .map(|path| {
                Error::refused(
                    format!("the workflow names {path}, which the project lacks"),
                    "create it, or run `handoff workflow init`",
                )
            })
            .collect()
    }

    /// For a feature that was closed elsewhere, the only evidence is its artifacts.
    fn unapproved(&self, flow: &Flow) -> Option<Error> {
        let approves = |artifact: &String| {
            self.text_at(artifact)
                .and_then(Result::ok)
                .is_some_and(|text| {
                    Verdict::read(&text).is_ok_and(|verdict| is_approval(&verdict.word))
                })
        };
        let (gate, artifact) = flow
            .workflow
            .gates()
            .filter_map(|gate| Some((gate, gate.artifact()?)))
            .find(|(_, artifact)| !approves(artifact))?;
        Some(Error::refused(
            format!(
                "feature `{}` is done, but its gate `{}` is not approved in {artifact}",
                flow.ticket.feature, gate.name
            ),
            format!(
                "restore that file, or run `{}` and take it through its gates",
                flow.ticket.command("reopen")
            ),
        ))
    }
}

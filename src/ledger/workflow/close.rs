//! Closing a feature through its gates, then committing and pushing what they approved.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Flow;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::ledger::work::Work;
use crate::model::Draft;
use crate::model::ticket::{BacklogStatus, FeatureCompleted, Ticket};
use crate::model::workflow::{self, CLOSE_STAGE};
use crate::project::changes::content;
use crate::text::{excerpt, listed};

/// What closing does besides recording. The workflow can turn either off as well.
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct Closing {
    no_commit: bool,
    no_push: bool,
}

impl Closing {
    /// Commits, and pushes if there is a remote.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether to commit. Without a commit nothing is pushed.
    pub fn commit(self, commit: bool) -> Self {
        Self {
            no_commit: !commit,
            ..self
        }
    }

    /// Says whether to push.
    pub fn push(self, push: bool) -> Self {
        Self {
            no_push: !push,
            ..self
        }
    }
}

/// What closing did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Closed {
    /// The event that closed the feature.
    pub hash: Hash,
    /// The feature.
    pub feature: String,
    /// The commit that holds the approved files.
    pub commit: Option<String>,
    /// The remote that it was pushed to.
    pub pushed_to: Option<String>,
}

impl Ledger {
    /// Closes a feature whose gates all approve what is there now, then commits and pushes.
    /// For one that is closed already, it makes up for a commit or a push that failed.
    pub fn close_feature(&self, id: &str, closing: Closing) -> Result<Closed> {
        let (ticket, hash, completed) = self.change_tickets(|work| {
            let ticket = work.ticket(Some(id))?;
            if let Some((hash, _)) = ticket.completed {
                work.render_changed();
                return Ok((ticket, hash, work.ask(|snapshot| snapshot.load(hash))?.1));
            }
            let completed = work.decide_close(&ticket)?;
            Ok((
                ticket,
                work.conclude(Draft::new(Some(id), &completed))?.hash,
                completed,
            ))
        })?;
        let mut closed = Closed {
            hash,
            feature: id.to_owned(),
            commit: None,
            pushed_to: None,
        };
        let is_here = ticket
            .passage
            .as_ref()
            .is_some_and(|passage| passage.worktree == self.project.worktree_id());
        let workflow = self.project.workflow()?.filter(|workflow| {
            workflow.commits && !closing.no_commit && is_here && self.project.repository.is_some()
        });
        let Some(workflow) = workflow else {
            return Ok(closed);
        };
        let retry = |undone: &str, error: Error| {
            let cause = format!(
                "feature `{id}` is closed, but not {undone}: {}",
                error.cause()
            );
            Error::new(
                error.kind(),
                cause,
                format!(
                    "nothing is lost; {} with `{}`",
                    error.hint(),
                    ticket.command("close")
                ),
            )
        };
        closed.commit = self
            .commit_closed(&ticket, hash, completed)
            .map_err(|error| retry("committed as approved", error))?;
        if workflow.pushes && !closing.no_push {
            closed.pushed_to = self
                .project
                .push()
                .map_err(|error| retry("pushed", error))?;
        }
        Ok(closed)
    }

    fn commit_closed(
        &self,
        ticket: &Ticket,
        hash: Hash,
        completed: FeatureCompleted,
    ) -> Result<Option<String>> {
        let trailer = format!("Handoff-Event: {hash}");
        if let Some(commit) = self.project.commit_saying(&trailer) {
            return Ok(Some(commit));
        }
        let changed = || -> Vec<_> {
            completed
                .files
                .iter()
                .filter(|(path, hash)| content(&self.project.root.join(path)) != **hash)
                .map(|(path, _)| path.clone())
                .collect()
        };
        if !changed().is_empty() {
            return Err(Error::refused(
                format!("{} changed since the gates approved", listed(changed())),
                "commit by hand, or undo that and try again",
            ));
        }
        let paths: BTreeSet<_> = completed
            .files
            .keys()
            .cloned()
            .chain(workflow::VIEWS.map(str::to_owned))
            .collect();
        let commit = self.project.commit_only(
            &paths,
            &format!(
                "{}: {}\n\n{trailer}",
                ticket.feature,
                excerpt(&ticket.title, 100)
            ),
        )?;
        let mut unapproved = changed();
        unapproved.extend(
            commit
                .iter()
                .flat_map(|commit| self.project.files_of_commit(commit))
                .filter(|path| !paths.contains(path)),
        );
        if !unapproved.is_empty() {
            return Err(Error::refused(
                format!(
                    "a git hook changed {} in the commit, which no gate has seen",
                    listed(unapproved)
                ),
                "look at the commit, and if it is right, push it",
            ));
        }
        let left_out = self.project.uncommitted(&paths)?;
        if !left_out.is_empty() {
            self.observer().warning(&format!(
                "{} could not be committed, being ignored by git or in a submodule",
                listed(left_out)
            ));
        }
        Ok(commit)
    }
}

impl Work<'_> {
    pub(in crate::ledger) fn decide_close(&self, ticket: &Ticket) -> Result<FeatureCompleted> {
        if ticket.status == BacklogStatus::Pending {
            let hint = format!(
                "run `{}` and its stages, or give it up with `{}`",
                ticket.command("start"),
                ticket.command("abandon")
            );
            return Err(Error::refused(
                format!(
                    "feature `{}` closes only through its gates, and has not been started",
                    ticket.feature
                ),
                hint,
            ));
        }
        self.require_here(ticket)?;
        self.require_legible(ticket)?;
        let flow = self
            .ledger
            .project
            .workflow()?
            .map(|workflow| Flow::new(ticket.clone(), workflow));
        let gates: Vec<_> = flow
            .iter()
            .flat_map(|flow| flow.workflow.gates())
            .map(|gate| &gate.name)
            .collect();
        if let Some(gone) = ticket
            .passage
            .iter()
            .flat_map(|passage| &passage.gates)
            .find(|gate| !gates.contains(gate))
        {
            let anew = ["abandon", "reopen", "start"]
                .map(|verb| ticket.command(verb))
                .join(" && ");
            return Err(Error::refused(
                format!("the gate `{gone}` has left the workflow since the feature started"),
                format!("put it back, or begin anew with `{anew}`"),
            ));
        }
        let mut files = self.changes(ticket)?;
        if let Some(flow) = &flow {
            let stages = &flow.workflow.stages;
            let end = stages
                .iter()
                .rposition(|stage| stage.is_gate)
                .map(|last| last + 1);
            self.require_passed(
                flow,
                end.unwrap_or_else(|| {
                    stages
                        .iter()
                        .take_while(|stage| stage.name != CLOSE_STAGE)
                        .count()
                }),
                &files,
            )?;
            if let Some(position) = (0..stages.len())
                .find(|position| flow.state(*position) == crate::StageState::Running)
            {
                let hint = format!(
                    "run `{}` or `{}`",
                    flow.command("finish", position),
                    flow.command("cancel", position)
                );
                return Err(Error::refused(
                    format!("the stage `{}` is running", stages[position].name),
                    hint,
                ));
            }
        }
        // A file that was committed on the way and then put back is as it started, but not as it is committed.
        let (project, baseline) = (&self.ledger.project, self.baseline(ticket)?);
        if self.checkout.commit != baseline.commit {
            files.extend(
                project
                    .baseline(self.checkout.commit.clone())?
                    .files
                    .into_iter()
                    .filter(|(path, _)| !baseline.files.contains_key(path)),
            );
        }
        let artifacts = flow.iter().flat_map(|flow| flow.workflow.outputs_from(0));
        files.extend(
            artifacts
                .filter_map(|path| Some((path.clone(), Some(content(&project.root.join(path))?)))),
        );
        let approvals = gates
            .into_iter()
            .filter_map(|gate| Some((gate.clone(), ticket.attempt(gate)?.event)))
            .collect();
        Ok(FeatureCompleted { approvals, files })
    }
}

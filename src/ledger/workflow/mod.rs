//! Takes tickets through the workflow. This file works out how a ticket stands; the others act on that.

mod check;
mod close;
mod finish;
mod init;
mod run;
mod stages;
mod tickets;

pub use check::WorkflowCheck;
pub use close::{Closed, Closing};
pub use finish::StageOutcome;
pub use init::WorkflowInit;
pub use run::Runner;
pub use stages::StageRequest;
pub use tickets::NewFeature;

use super::work::Work;
use crate::error::{Error, Result};
use crate::model::changes::{self, Baseline, Changes};
use crate::model::ticket::{
    self, BacklogStatus, FeatureStarted, Flow, StageFinished, StageState, StageSummary, Ticket,
};
use crate::model::workflow;
use crate::model::{correction, views};
use crate::text::listed;

pub(super) fn no_workflow() -> Error {
    Error::not_found(
        format!("there is no {}", workflow::FILE),
        "run `handoff workflow init`",
    )
}

impl Work<'_> {
    /// The named ticket, else the one in progress in this worktree.
    pub(super) fn ticket(&self, feature: Option<&str>) -> Result<Ticket> {
        self.ask(|snapshot| match feature {
            Some(feature) => ticket::require(&snapshot.state, feature),
            None => ticket::in_progress(&snapshot.state, Some(&self.ledger.project.worktree_id()))
                .pop()
                .ok_or_else(|| {
                    Error::usage(
                        "no feature is named, and none is in progress here",
                        "give --feature ID",
                    )
                }),
        })
    }

    pub(super) fn flow(&self, feature: Option<&str>) -> Result<Flow> {
        let workflow = self.ledger.project.workflow()?.ok_or_else(no_workflow)?;
        Ok(Flow::new(self.ticket(feature)?, workflow))
    }

    fn is_here(&self, ticket: &Ticket) -> bool {
        ticket.status == BacklogStatus::InProgress
            && ticket
                .passage
                .as_ref()
                .is_some_and(|passage| passage.worktree == self.ledger.project.worktree_id())
    }

    fn require_here(&self, ticket: &Ticket) -> Result<()> {
        let (fault, fix) = match ticket.status {
            _ if self.is_here(ticket) => return Ok(()),
            BacklogStatus::InProgress => (
                "is in progress in another worktree",
                "go there, or move it here with",
            ),
            BacklogStatus::Pending => ("has not been started", "run"),
            _ => (
                "is closed",
                &*format!("run `{}`, then", ticket.command("reopen")),
            ),
        };
        Err(Error::refused(
            format!("feature `{}` {fault}", ticket.feature),
            format!("{fix} `{}`", ticket.command("start")),
        ))
    }

    fn baseline(&self, ticket: &Ticket) -> Result<Baseline> {
        let started = ticket
            .passage
            .as_ref()
            .map(|passage| passage.started)
            .unwrap_or_default();
        Ok(self
            .ask(|snapshot| snapshot.load::<FeatureStarted>(started))?
            .1
            .baseline
            .unwrap_or_default())
    }

    /// What has changed since the baseline, apart from views.
    pub(super) fn changes_since(
        &self,
        project: &crate::project::Project,
        baseline: &Baseline,
    ) -> Result<Changes> {
        let mut changes = project.changes_since(baseline)?;
        let named = |wanted| self.ask(|snapshot| Ok(views::named_paths(&snapshot.state, wanted)));
        [
            named(views::Wanted::Markdown)?,
            named(views::Wanted::Jsonl)?,
        ]
        .iter()
        .flatten()
        .for_each(|view| _ = changes.remove(view));
        Ok(changes)
    }

    fn changes(&self, ticket: &Ticket) -> Result<Changes> {
        self.changes_since(&self.ledger.project, &self.baseline(ticket)?).map_err(|error| {
            let fresh = ["abandon", "reopen", "start"].map(|verb| ticket.command(verb)).join(" && ");
            let hint = format!(
                "{}; if the commit that it started from is gone, fetch it, or begin anew with `{fresh}`",
                error.hint()
            );
            error.with_hint(hint)
        })
    }

    /// The files among these whose content is no longer as recorded. Folders are covered by the changes.
    fn altered<'f>(
        &self,
        files: impl IntoIterator<Item = &'f crate::model::handoff::FileHash>,
    ) -> Vec<String> {
        let (project, views) = (&self.ledger.project, self.ledger.project.view_places());
        let evidence = files
            .into_iter()
            .filter(|file| file.bytes.is_some() && !project.is_ours(&file.path, &views));
        evidence
            .filter(|file| project.hash_evidence(&file.path).as_ref() != Some(*file))
            .map(|file| file.path.clone())
            .collect()
    }

    /// Why a gate's approval no longer holds.
    fn staleness(&self, flow: &Flow, position: usize, changes: &Changes) -> Result<Option<String>> {
        let attempt = flow.ticket.attempt(&flow.workflow.stages[position].name);
        let Some(approval) = attempt.filter(|attempt| attempt.state == StageState::Approved) else {
            return Ok(None);
        };
        let (_, approved) = self.ask(|snapshot| snapshot.load::<StageFinished>(approval.event))?;
        let inputs = approved
            .inputs
            .iter()
            .filter(|file| !flow.is_yet_to_come(position, &file.path));
        let mut changed: std::collections::BTreeSet<_> = self
            .altered(inputs.chain(&approved.outputs))
            .into_iter()
            .collect();
        let covered = flow.covered(position, changes);
        let holds = changed.is_empty() && changes::digest(&covered) == approved.digest;
        changed.extend(changes::differing(&approved.changes, &covered));
        Ok((!holds).then(|| format!("{} changed since it approved", listed(&changed))))
    }

    /// Refuses unless the stages before `end` are done, and their approvals hold.
    fn require_passed(&self, flow: &Flow, end: usize, changes: &Changes) -> Result<()> {
        for (position, stage) in flow.workflow.stages[..end].iter().enumerate() {
            let fault = match (
                flow.summary(position),
                self.staleness(flow, position, changes)?,
            ) {
                (_, Some(why)) => format!("stale: {why}"),
                (summary, None) if summary.state.is_passed() => continue,
                (
                    StageSummary {
                        state,
                        reason: Some(why),
                        ..
                    },
                    None,
                ) => format!("{}: {why}", state.as_str()),
                (summary, None) => summary.state.as_str().to_owned(),
            };
            let kind = if stage.is_gate { "gate" } else { "stage" };
            let stray = if fault.starts_with("stale") {
                "if a tool left that behind, remove it and have git ignore it; otherwise "
            } else {
                ""
            };
            return Err(Error::refused(
                format!("the {kind} `{}` is {fault}", stage.name),
                format!("{stray}{}", flow.advice(position, end)),
            ));
        }
        Ok(())
    }

    /// Refuses if the ledger may hold a word against the ticket that cannot be read.
    fn require_legible(&self, ticket: &Ticket) -> Result<()> {
        self.ask(
            |snapshot| match correction::unread(&snapshot.state, &ticket.feature) {
                Some(hash) => Err(Error::refused(
                    format!(
                        "event {} cannot be read here, and may bear on the gates",
                        hash.short()
                    ),
                    "upgrade handoff, or run `handoff sync` if its text has yet to arrive",
                )),
                None if snapshot.saw_damage() => Err(Error::damaged(
                    "the gates stay shut while the ledger is damaged",
                )),
                None => Ok(()),
            },
        )
    }

    /// Every stage, with approvals checked against the working tree and runners against the living.
    pub(super) fn standing(&self, flow: &Flow) -> Result<Vec<StageSummary>> {
        let mut stages = flow.summaries();
        if !self.is_here(&flow.ticket) || self.ledger.at.is_some() {
            return Ok(stages);
        }
        let changes = stages
            .iter()
            .any(|stage| stage.state == StageState::Approved)
            .then(|| self.changes(&flow.ticket))
            .transpose()?;
        let is_orphaned = flow
            .ticket
            .running()
            .is_some_and(|(_, attempt)| attempt.by_runner)
            && !self.ledger.store.is_present(&flow.ticket.feature);
        for (position, stage) in stages.iter_mut().enumerate() {
            if let Some(why) = changes
                .as_ref()
                .map(|changes| self.staleness(flow, position, changes))
                .transpose()?
                .flatten()
            {
                (stage.state, stage.reason) = (StageState::Stale, Some(why));
            } else if stage.state == StageState::Running && is_orphaned {
                (stage.state, stage.reason) = (
                    StageState::Failed,
                    Some("its runner was interrupted".to_owned()),
                );
            }
        }
        Ok(stages)
    }

    /// The stages of a feature that is in progress; none for any other, or if the workflow cannot be read.
    pub(super) fn stages_in_progress(&self, feature: &str) -> Result<Vec<StageSummary>> {
        let ticket = self
            .ask(|snapshot| Ok(ticket::find(&snapshot.state, feature)))?
            .filter(|ticket| ticket.status == BacklogStatus::InProgress);
        let flow = ticket
            .and_then(|ticket| Some(Flow::new(ticket, self.ledger.project.workflow().ok()??)));
        Ok(flow
            .map(|flow| self.standing(&flow).unwrap_or_else(|_| flow.summaries()))
            .unwrap_or_default())
    }
}

//! Closing a feature through its gates, then committing and pushing what they approved.

use serde::Serialize;

use super::commit::commit_approved;
use super::request::Closing;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::{Inputs, Ledger};
use crate::model::ticket::{self, FeatureCompleted, Ticket};
use crate::operation::Context;
use crate::projection::View;
use crate::query::stages::{
    decide_close, require_checks_still_hold, require_earlier_work_left_out,
    require_no_given_up_commits,
};
use crate::store::Turn;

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

/// A ticket's closing as the ledger holds it.
struct Completion {
    ticket: Ticket,
    event: Hash,
    body: FeatureCompleted,
}

impl Ledger {
    /// Closes a feature whose gates all approve what is there now, then commits and pushes.
    /// For one that is closed already, it makes up for a commit or a push that failed. Without a
    /// workflow a feature has no gates, and is only marked as done.
    pub fn close_feature(&self, id: &str, closing: Closing) -> Result<Closed> {
        self.close_feature_with_reason(id, closing, None)
    }

    /// As [`close_feature`](Self::close_feature), and records why.
    pub fn close_feature_with_reason(
        &self,
        id: &str,
        closing: Closing,
        reason: Option<&str>,
    ) -> Result<Closed> {
        let find = |cx: &Context| ticket::require(cx.state, id);
        let completion = self.transact(&Inputs::for_tickets(), find, |transaction, ticket| {
            let event = match ticket.completed {
                Some((event, _)) => {
                    if reason.is_some() {
                        transaction.note(format!(
                            "feature `{id}` was closed already, so the reason is not recorded"
                        ));
                    }

                    // The views go into the commit, and may have been deleted since.
                    transaction.ask_for(View::of_the_workflow(&self.project));
                    transaction.render_outdated();
                    event
                }
                None => {
                    let drafts = transaction.query(|cx| decide_close(cx, &ticket, reason))?;
                    let receipts = transaction.record_all(drafts)?;
                    receipts.last().map(|it| it.hash).unwrap_or_default()
                }
            };
            let (_, body) = transaction.query(|cx| cx.snapshot.load(event))?;

            Ok(Completion {
                ticket,
                event,
                body,
            })
        })?;

        // An agent that closes the feature from within a run does not know that run's flags.
        let mut closing = closing;
        if let Some(run) = &completion.ticket.run
            && Turn::is_taken(self.store.layout(), id)
        {
            closing = closing.without(run.held_back);
        }
        self.commit_and_push(&completion, closing)
    }

    /// Runs with no lock held, since git's hooks and the network can take long.
    fn commit_and_push(&self, completion: &Completion, closing: Closing) -> Result<Closed> {
        let Completion {
            ticket,
            event,
            body,
        } = completion;
        let project = &self.project;
        let mut closed = Closed {
            hash: *event,
            feature: ticket.feature.clone(),
            commit: None,
            pushed_to: None,
        };

        let Some(workflow) = project.workflow()? else {
            return Ok(closed);
        };
        let wants_commit = workflow.commits && !closing.no_commit;
        let can_commit = project.repository.is_some() && ticket.belongs_to(&project.worktree_id());
        if !wants_commit || !can_commit {
            return Ok(closed);
        }

        closed.commit = commit_approved(project, ticket, *event, &body.files, self.observer())
            .map_err(|error| closed_but_not("committed as approved", ticket, &error))?;

        if workflow.pushes && !closing.no_push {
            closed.pushed_to = self
                .push_if_still_approved(completion)
                .map_err(|error| closed_but_not("pushed", ticket, &error))?;
        }

        Ok(closed)
    }

    /// Pushes, unless the branch holds something that the gates did not approve. Gives the remote.
    fn push_if_still_approved(&self, completion: &Completion) -> Result<Option<String>> {
        if !self.project.has_git_remote() {
            return Ok(None);
        }
        let Completion { ticket, body, .. } = completion;

        self.inspect(|cx| {
            require_no_given_up_commits(cx)?;
            require_earlier_work_left_out(cx, ticket, &body.files)?;

            // What was closed just now has just had its approvals checked.
            let was_closed_before = ticket.completed.is_some();
            if was_closed_before && !cx.project.unpushed_commits(None).is_empty() {
                require_checks_still_hold(cx, ticket)?;
            }
            Ok(())
        })?;
        self.project.push()
    }
}

/// The error for a step after closing that failed. `step` says what the feature is not, as in "pushed".
fn closed_but_not(step: &str, ticket: &Ticket, error: &Error) -> Error {
    Error::new(
        error.kind(),
        format!(
            "feature `{}` is closed, but not {step}: {}",
            ticket.feature,
            error.cause()
        ),
        format!(
            "nothing is lost; {} with `{}`",
            error.hint(),
            ticket.command("close")
        ),
    )
}

//! Working through the backlog unattended.

use super::backlog_report::{BacklogRun, FeatureRun};
use super::close::Closed;
use super::finish::StageOutcome;
use super::process::{Runner, StageProcess};
use super::request::Closing;
use super::stage_checks::is_a_missing_program;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Order;
use crate::ledger::{Inputs, Ledger};
use crate::model::ticket::backlog::require_not_held;
use crate::model::ticket::ready::{Extent, survey};
use crate::model::ticket::{
    self, BacklogStatus, FeatureStarted, Flow, Parking, RunOutcome, StageFailed, StageState,
    Ticket, runner,
};
use crate::operation::Context;
use crate::project::git::Checkout;
use crate::query::background::load_rejection;
use crate::query::ready::claim_on;
use crate::query::stages::{require_no_given_up_commits, require_workflow, uncommitted_closes};
use crate::store::Turn;
use crate::text::listed;

/// Why no ticket is started at the end of a run, which is no failure.
const NONE_LEFT: &str = "every ready feature has been tried";

/// What every feature of the run is run with.
struct Settings<'a> {
    runner: &'a Runner,
    closing: Closing,
    retries: u32,
}

/// How one pass through the remaining stages ended.
enum Pass {
    Closed(Closed),
    Halted(Box<StageOutcome>),
}

impl Ledger {
    /// Runs the feature in progress here, and then each that is ready, until none is. Rejected work
    /// is done again up to `retries` times. A feature that does not get through is parked, with its
    /// changes set aside, and whatever waits for it is skipped.
    pub fn run_backlog(
        &self,
        runner: &Runner,
        closing: Closing,
        retries: u32,
    ) -> Result<BacklogRun> {
        self.refuse_the_past()?;
        let flow = Flow::without_ticket(require_workflow(&self.project)?);

        // A stage that has no runner is refused now, before any feature has started.
        for stage in flow.stages() {
            StageProcess::new(&self.project, stage, runner)?;
        }

        let _turn = self.take_backlog_turn()?;
        self.warn_of_unpushed_commits(closing);

        let settings = Settings {
            runner,
            closing,
            retries,
        };
        let mut run = BacklogRun::default();
        if let Err(error) = self.run_each_feature(&settings, &mut run.features) {
            run.stopped = Some(error.into());
        }

        let is_shipped = |it: &FeatureRun| it.outcome == RunOutcome::Done && it.reason.is_none();
        run.ok = run.stopped.is_none() && run.features.iter().all(is_shipped);
        self.add_skipped(&mut run.features)?;
        Ok(run)
    }

    /// Keeps any other process from running the backlog in this worktree, until the turn is dropped.
    fn take_backlog_turn(&self) -> Result<Turn> {
        // Taking the lock first finds out whether the turn must be taken in an annex.
        self.store.write()?;

        let work = format!("backlog of\n{}", self.project.worktree_id());
        Turn::take(self.store.layout(), &work, Turn::BRIEF_WAIT).map_err(|_| {
            Error::refused(
                "another process is working through the backlog in this worktree",
                "wait for it, or use another git worktree",
            )
        })
    }

    /// An error ends the whole run, since the next feature would meet it too.
    fn run_each_feature(&self, settings: &Settings, done: &mut Vec<FeatureRun>) -> Result<()> {
        if !settings.closing.no_commit {
            self.commit_earlier_closes(settings.closing)?;
        }

        let branch = self.project.checked_out().branch;
        loop {
            self.require_a_sound_branch(branch.as_deref())?;
            let Some(ticket) = self.next_ticket(done)? else {
                return Ok(());
            };

            let mut run = FeatureRun::new(&ticket.feature, &ticket.title, RunOutcome::Failed);
            let ended = self.run_feature(settings, &mut run);
            if let Err(error) = &ended {
                run.reason = Some(error.cause().to_owned());
            }
            done.push(run);
            ended?;
        }
    }

    /// Commits the features that a killed run had closed and not yet committed. Otherwise the next
    /// feature's checks would pass on files that no commit has.
    fn commit_earlier_closes(&self, closing: Closing) -> Result<()> {
        for id in self.inspect(|cx| Ok(uncommitted_closes(cx)))? {
            self.close_feature(&id, closing.push(false))?;
            if let Err(error) = self.push_feature(&id, closing) {
                self.observer().warning(error.cause());
            }
        }
        Ok(())
    }

    /// Refuses to build the next feature on another branch than the run began on, or on commits that
    /// may not ship.
    fn require_a_sound_branch(&self, at_the_start: Option<&str>) -> Result<()> {
        let now = self.project.checked_out().branch;
        if now.as_deref() != at_the_start {
            let name = |branch: Option<&str>| branch.unwrap_or("no branch").to_owned();
            return Err(Error::refused(
                format!(
                    "an agent switched from {} to {}",
                    name(at_the_start),
                    name(now.as_deref())
                ),
                "see what it left there, switch back, and run this again",
            ));
        }

        self.set_leftovers_aside(None)?;
        self.inspect(require_no_given_up_commits)
    }

    fn warn_of_unpushed_commits(&self, closing: Closing) {
        let project = &self.project;
        if closing.no_push || closing.no_commit || !project.has_git_remote() {
            return;
        }

        let files = project.files_of_unpushed_work(None);
        if !files.is_empty() {
            self.observer().warning(&format!(
                "the branch has unpushed commits to {}; the first feature that is done pushes them too",
                listed(files)
            ));
        }
    }

    /// How the branch stood when the feature started, which may have been in a run that was killed.
    fn checkout_at_the_start_of(&self, id: &str) -> Result<Checkout> {
        let run = self.ticket(id)?.run;
        let started = run.map(|run| run.started).unwrap_or_default();
        let (event, start) = self.query(|snapshot| snapshot.load::<FeatureStarted>(started))?;

        Ok(Checkout {
            branch: event.header().branch.clone(),
            commit: start.baseline.and_then(|baseline| baseline.commit),
        })
    }

    /// The ticket in progress here, else the first that is ready and was not tried, now started.
    fn next_ticket(&self, tried: &[FeatureRun]) -> Result<Option<Ticket>> {
        let under_way = self.inspect_after_edits(&Inputs::for_tickets(), ticket_under_way)?;
        if under_way.is_some() {
            return Ok(under_way);
        }

        let first_untried = |cx: &Context| {
            let ready = survey(cx.state, Extent::first_ready(tried.len() + 1)).ready;
            let mut ids = ready.into_iter().map(|summary| summary.id);
            ids.find(|id| tried.iter().all(|run| run.id != *id))
        };
        let choose = |cx: &Context| match first_untried(cx) {
            Some(id) => ticket::require(cx.state, &id),
            None => Err(Error::not_found(NONE_LEFT, "see `handoff ready`")),
        };

        match self.start_ticket(None, choose) {
            Ok(started) => Ok(Some(started.before)),
            Err(error) if error.cause() == NONE_LEFT => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Takes a started feature through its stages until it closes or is parked, and says in `run`
    /// how that went.
    fn run_feature(&self, settings: &Settings, run: &mut FeatureRun) -> Result<()> {
        let checkout = self.checkout_at_the_start_of(&run.id)?;

        loop {
            let before = self.ticket(&run.id)?.last;
            match self.pass_through_stages(&run.id, settings) {
                Ok(Pass::Closed(closed)) => {
                    run.outcome = RunOutcome::Done;
                    run.commit = closed.commit;
                    match self.push_feature(&run.id, settings.closing) {
                        Ok(remote) => run.pushed_to = remote,
                        Err(error) => run.reason = Some(error.cause().to_owned()),
                    }
                    return Ok(());
                }
                Ok(Pass::Halted(outcome)) => {
                    let may_be_redone = self.describe_halt(&outcome, run)?;
                    if !may_be_redone || run.retries == settings.retries {
                        break;
                    }

                    self.uncommit_rejected_work(&checkout)?;
                    *run = FeatureRun {
                        retries: run.retries + 1,
                        ..FeatureRun::new(&run.id, &run.title, RunOutcome::Failed)
                    };
                }
                Err(error) => {
                    self.describe_failure(error, before, run)?;
                    break;
                }
            }
        }

        self.park_unfinished(run, &checkout)
    }

    /// Parks a feature that did not get through, and sets aside what it has changed since `start`.
    fn park_unfinished(&self, run: &mut FeatureRun, start: &Checkout) -> Result<()> {
        // Its own agent may have given it up already.
        if self.ticket(&run.id)?.status == BacklogStatus::InProgress {
            let parking = Parking {
                outcome: Some(run.outcome),
                output: run.output.clone(),
            };
            self.record_parking(&run.id, run.reason.as_deref(), &parking)?;
        }

        let saved = self.set_leftovers_aside(Some(start))?;
        run.leftovers = saved.last().and_then(|it| it.command());
        Ok(())
    }

    /// Takes the commits since `before` off the branch. Otherwise the reworked feature's push would
    /// carry what was rejected in its history.
    fn uncommit_rejected_work(&self, before: &Checkout) -> Result<()> {
        if let Some(reference) = self.project.uncommit_since(before)? {
            self.observer().note(&format!(
                "took the rejected commits off the branch, and kept their files; they are in {reference}"
            ));
        }
        Ok(())
    }

    fn ticket(&self, id: &str) -> Result<Ticket> {
        self.query(|snapshot| ticket::require(&snapshot.state, id))
    }

    /// Runs the remaining stages, and closes the feature if they all pass. Pushing is left to the
    /// caller, since a failure to commit must end the run and a failure to push must not.
    fn pass_through_stages(&self, id: &str, settings: &Settings) -> Result<Pass> {
        let closing = settings.closing.push(false);

        match self.run_workflow(Some(id), settings.runner, closing)?.pop() {
            Some(last) if !last.is_passed() => Ok(Pass::Halted(Box::new(last))),
            Some(StageOutcome {
                closed: Some(closed),
                ..
            }) => Ok(Pass::Closed(closed)),
            _ => self.close_feature(id, closing).map(Pass::Closed),
        }
    }

    /// Pushes a closed feature by closing it again, which only makes up for what is left to do.
    fn push_feature(&self, id: &str, closing: Closing) -> Result<Option<String>> {
        if closing.no_push || closing.no_commit {
            return Ok(None);
        }
        Ok(self.close_feature(id, closing)?.pushed_to)
    }

    /// Describes a rejection or a block, and says whether the work may be done again.
    fn describe_halt(&self, outcome: &StageOutcome, run: &mut FeatureRun) -> Result<bool> {
        let state = outcome.state.as_str();
        let mut reason = format!("{} is {state}", outcome.stage);
        if let Some(why) = &outcome.reason {
            reason += &format!(": {why}");
        }

        self.observer().note(&format!("{}: {reason}", run.id));
        run.stage = Some(outcome.stage.clone());
        run.reason = Some(reason);

        if outcome.state != StageState::Rejected {
            run.outcome = RunOutcome::Blocked;
            return Ok(false);
        }

        let rejection = self.inspect(|cx| load_rejection(cx, outcome.hash))?;
        run.outcome = RunOutcome::Rejected;
        if let Some(check) = rejection.failed_checks.first() {
            run.output.clone_from(&check.output);

            // No rework installs a program, and every other feature would need it too.
            if is_a_missing_program(check) {
                return Err(Error::refused(
                    format!(
                        "a check of `{}` failed: {}",
                        outcome.stage,
                        check.output.trim()
                    ),
                    "install that program or mend the workflow's `checks`, and run this again",
                ));
            }
        }

        let edits = &rejection.body.touched;
        if edits.is_empty() {
            return Ok(true);
        }

        // The gate has edited files itself, and nobody is there to see whether a rework undoes that.
        if let Some(reason) = &mut run.reason {
            *reason += &format!("; it also changed {}, which it may not", listed(edits));
        }
        Ok(false)
    }

    /// Describes an error that is the feature's own, and passes on any other. `before` is the ticket's
    /// last event before this pass.
    fn describe_failure(&self, error: Error, before: Order, run: &mut FeatureRun) -> Result<()> {
        let ticket = self.ticket(&run.id)?;
        if ticket.status == BacklogStatus::Done {
            run.outcome = RunOutcome::Done;
            return Err(error);
        }
        if matches!(error.kind(), ErrorKind::Io | ErrorKind::Damaged) {
            return Err(error);
        }
        run.reason = Some(error.cause().to_owned());

        let Some(workflow_run) = &ticket.run else {
            return Ok(());
        };
        for (stage, attempt) in &workflow_run.stages {
            if attempt.state == StageState::Blocked {
                run.stage = Some(stage.clone());
                run.outcome = RunOutcome::Blocked;
            }

            let is_from_this_pass = attempt.event == ticket.last.hash && ticket.last != before;
            if attempt.state == StageState::Failed && is_from_this_pass {
                let (_, failed) =
                    self.query(|snapshot| snapshot.load::<StageFailed>(attempt.event))?;
                if failed.never_ran {
                    return Err(error);
                }
                if failed.timed_out {
                    run.outcome = RunOutcome::TimedOut;
                }
                run.stage = Some(failed.stage);
                run.output = failed.output;
            }
        }
        Ok(())
    }

    /// Adds the features that still wait for others, and so were never started.
    fn add_skipped(&self, features: &mut Vec<FeatureRun>) -> Result<()> {
        for waiting in self.ready(None)?.blocked {
            if features.iter().all(|run| run.id != waiting.id) {
                features.push(FeatureRun {
                    waits_for: waiting.waits_for,
                    reason: waiting.reason,
                    ..FeatureRun::new(&waiting.id, &waiting.title, RunOutcome::Skipped)
                });
            }
        }
        Ok(())
    }
}

/// The ticket in progress in this worktree. Refuses one that someone is at work on.
fn ticket_under_way(cx: &Context) -> Result<Option<Ticket>> {
    let Some(ticket) = ticket::in_progress(cx.state, Some(&cx.worktree)).pop() else {
        return Ok(None);
    };

    if Turn::is_taken(cx.store.layout(), &ticket.feature) {
        let flow = Flow::new(ticket, require_workflow(cx.project)?);
        return Err(runner::already_being_run(&flow));
    }
    require_not_held(&ticket, claim_on(cx, &ticket))?;
    Ok(Some(ticket))
}

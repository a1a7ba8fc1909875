//! Listing stages, starting one, giving its prompt, and stopping it short.

use std::fs;

use super::prompt::prompt_for;
use super::request::StageRequest;
use crate::error::{Error, Result};
use crate::ledger::transaction::Transaction;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::ticket::start::Worker;
use crate::model::ticket::stop::{self, Wants};
use crate::model::ticket::{HeldBack, StageSummary, TicketStage, runner};
use crate::project::Project;
use crate::project::hint::is_glob;
use crate::projection::View;
use crate::query::stages::{
    clear_to_start, decide_stage_cancel, decide_stage_start, list_stages, with_as_of,
};
use crate::store::Turn;

impl Ledger {
    /// The workflow's stages, and how they stand for the named feature, else for the one in
    /// progress here.
    pub fn stages(&self, feature: Option<&str>) -> Result<Vec<StageSummary>> {
        with_as_of(&self.caller, &self.store, |as_of| {
            self.query(|snapshot| list_stages(snapshot, &self.project, feature, as_of))
        })
    }

    /// All that a stage's agent is told.
    pub fn stage_prompt(&self, request: &StageRequest) -> Result<String> {
        self.inspect(|cx| {
            let flow = request.load_flow(cx)?;
            let stage = request.stage_in(&flow)?;

            let has_runner = runner::stage_with_runner(&flow.ticket) == Some(stage.name())
                && Turn::is_taken(self.store.layout(), stage.feature());
            let worker = if has_runner {
                Worker::Runner
            } else {
                Worker::Session
            };
            prompt_for(cx, stage, worker)
        })
    }

    /// Starts a stage, once the earlier ones are done and its inputs exist. Later stages must then
    /// be done again.
    pub fn start_stage(&self, request: &StageRequest) -> Result<Receipt> {
        self.with_stage(request, |transaction, stage| {
            if Turn::is_taken(self.store.layout(), stage.feature()) {
                return Err(runner::already_being_run(stage.flow));
            }
            self.record_start(transaction, stage, Worker::Session, HeldBack::default())
        })
    }

    /// Runs an action on the stage that the request names, under the lock.
    pub(super) fn with_stage<T>(
        &self,
        request: &StageRequest,
        action: impl FnOnce(&mut Transaction, TicketStage) -> Result<T>,
    ) -> Result<T> {
        self.transact(
            &Inputs::for_tickets(),
            |cx| request.load_flow(cx),
            |transaction, flow| action(transaction, request.stage_in(&flow)?),
        )
    }

    pub(super) fn record_start(
        &self,
        transaction: &mut Transaction,
        stage: TicketStage,
        worker: Worker,
        held_back: HeldBack,
    ) -> Result<Receipt> {
        let project = &self.project;
        let clearance = transaction.query(|cx| clear_to_start(cx.snapshot, project, stage))?;

        // The workflow's views are among the inputs, and may have been deleted.
        transaction.ask_for(View::of_the_workflow(project));
        transaction.render_outdated();

        let draft = transaction.query(|cx| {
            decide_stage_start(cx.snapshot, project, stage, worker, held_back, &clearance)
        })?;
        create_output_folders(project, stage);
        transaction.record(draft)
    }

    /// Stops a running stage until the files that it `needs` exist. They become its inputs.
    pub fn block_stage(
        &self,
        request: &StageRequest,
        needs: &[String],
        reason: Option<&str>,
    ) -> Result<Receipt> {
        if needs.is_empty() {
            return Err(Error::usage(
                "the stage asks for nothing",
                "name the artifact with --needs PATH, or give --question",
            ));
        }
        self.record_block(request, needs, None, reason)
    }

    /// Stops a running stage until its question is answered, and any files that it `needs` exist.
    /// The answer is in the prompt when the stage starts again.
    pub fn block_stage_on_question(
        &self,
        request: &StageRequest,
        question: &str,
        needs: &[String],
        reason: Option<&str>,
    ) -> Result<Receipt> {
        limits::check_not_blank("question", question)?;
        self.record_block(request, needs, Some(question), reason)
    }

    fn record_block(
        &self,
        request: &StageRequest,
        needs: &[String],
        question: Option<&str>,
        reason: Option<&str>,
    ) -> Result<Receipt> {
        let files = &locate_needs(&self.project, needs)?;

        let mut bytes: usize = files.iter().map(String::len).sum();
        bytes += question.map_or(0, str::len);
        bytes += reason.map_or(0, str::len);
        limits::check_document_size("the request", bytes)?;

        let wants = Wants {
            files,
            question,
            reason,
        };
        self.record(&Inputs::for_tickets(), |cx| {
            let flow = request.load_flow(cx)?;
            stop::decide_block(request.stage_in(&flow)?, wants)
        })
    }

    /// Calls off a running, blocked or failed stage. Its runner, if it has one, is ended.
    pub fn cancel_stage(&self, request: &StageRequest, reason: Option<&str>) -> Result<Receipt> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;

        self.record(&Inputs::for_tickets(), |cx| {
            let flow = request.load_flow(cx)?;
            decide_stage_cancel(cx.snapshot, request.stage_in(&flow)?, reason)
        })
    }
}

/// Saves the agent a step. If a folder cannot be made, the agent finds that out when it writes.
fn create_output_folders(project: &Project, stage: TicketStage) {
    for output in &stage.definition.outputs {
        if !is_glob(output)
            && let Ok(path) = project.view_path(output)
            && let Some(folder) = path.parent()
        {
            let _ = fs::create_dir_all(folder);
        }
    }
}

/// The files that a stage asks for, from the project's top.
fn locate_needs(project: &Project, typed: &[String]) -> Result<Vec<String>> {
    let mut needs = Vec::new();
    for path in typed {
        let Some(located) = project.locate(path).filter(|located| located != ".") else {
            return Err(Error::refused(
                format!("`{path}` is not a file in the project"),
                "name the artifact by its path",
            ));
        };
        needs.push(located);
    }
    Ok(needs)
}

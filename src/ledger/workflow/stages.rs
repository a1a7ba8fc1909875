//! Starting a stage, giving its prompt, and stopping it short.

use super::{Closing, Flow, no_workflow};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::work::Work;
use crate::ledger::{Ledger, Receipt};
use crate::limits;
use crate::model::ticket::{
    Leftover, StageBlocked, StageCancelled, StageStarted, StageState, StageSummary, Ticket,
};
use crate::model::{Draft, role};
use crate::project::Project;
use crate::prompt::stage::{StagePrompt, stage_prompt};
use crate::text::{listed, shell_word};

/// Names a stage of a feature.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct StageRequest {
    pub(super) stage: String,
    pub(super) feature: Option<String>,
    role: Option<String>,
    pub(super) closing: Closing,
}

impl StageRequest {
    /// This stage of the feature that is in progress here.
    pub fn new(stage: impl Into<String>) -> Self {
        Self {
            stage: stage.into(),
            ..Self::default()
        }
    }

    /// Names the feature.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Says who asks, who must then be the stage's owner.
    pub fn role(self, role: impl Into<String>) -> Self {
        Self {
            role: Some(role.into()),
            ..self
        }
    }

    /// Says what closing does, if this is the `close` stage.
    pub fn closing(self, closing: Closing) -> Self {
        Self { closing, ..self }
    }
}

/// Changes whenever the output is written, even with the same content.
pub(super) fn version_of(project: &Project, path: &str) -> Option<Leftover> {
    let file = project
        .hash_evidence(path)
        .filter(|file| file.bytes.is_some())?;
    let changed = project
        .root
        .join(path)
        .metadata()
        .and_then(|file| file.modified())
        .ok();
    Some(Leftover {
        version: Hash::of(format!("{} {changed:?}", file.hash)),
        path: file.path,
    })
}

impl Ledger {
    /// The workflow's stages, and how they stand for the named feature, else for the one in progress here.
    pub fn stages(&self, feature: Option<&str>) -> Result<Vec<StageSummary>> {
        self.look(|work| match work.flow(feature) {
            Err(error) if feature.is_none() && error.kind() == crate::ErrorKind::Usage => {
                Ok(Flow {
                    ticket: Ticket::default(),
                    workflow: self.project.workflow()?.ok_or_else(no_workflow)?,
                }
                .summaries())
            }
            flow => work.standing(&flow?),
        })
    }

    /// All that a stage's agent is told. It names no file but the rules, the inputs and the outputs.
    pub fn stage_prompt(&self, request: &StageRequest) -> Result<String> {
        self.look(|work| {
            let (flow, position) = work.stage(request)?;
            let by_runner = flow
                .ticket
                .running()
                .is_some_and(|(name, attempt)| *name == request.stage && attempt.by_runner);
            work.prompt(
                &flow,
                position,
                by_runner && self.store.is_present(&flow.ticket.feature),
            )
        })
    }

    /// Starts a stage, once the earlier ones are done and its inputs exist. Later stages must then be done again.
    pub fn start_stage(&self, request: &StageRequest) -> Result<Receipt> {
        self.change_tickets(|work| {
            let (flow, position) = work.stage(request)?;
            work.refuse_while_run(&flow)?;
            work.start_stage(&flow, position, false)
        })
    }

    /// Stops a running stage until the files that it `needs` exist. They become its inputs.
    pub fn block_stage(
        &self,
        request: &StageRequest,
        needs: &[String],
        reason: Option<&str>,
    ) -> Result<Receipt> {
        let inside = |path: &String| {
            let located = self.project.locate(path).filter(|located| located != ".");
            located.ok_or_else(|| {
                Error::refused(
                    format!("`{path}` is not a file in the project"),
                    "name the artifact by its path",
                )
            })
        };
        let needs: Vec<_> = needs.iter().map(inside).collect::<Result<_>>()?;
        if needs.is_empty() {
            return Err(Error::usage(
                "the stage asks for nothing",
                "name the artifact with --needs PATH",
            ));
        }
        limits::check_document_size(
            "the request",
            needs.iter().map(String::len).sum::<usize>() + reason.map_or(0, str::len),
        )?;
        self.change_tickets(|work| {
            let (flow, position) = work.stage(request)?;
            let body = StageBlocked {
                stage: request.stage.clone(),
                started: running(&flow, position)?,
                needs: needs.clone(),
                reason: reason.map(str::to_owned),
            };
            work.conclude(Draft::new(Some(&flow.ticket.feature), &body))
        })
    }

    /// Calls off a running, blocked or failed stage. Its runner, if it has one, is ended.
    pub fn cancel_stage(&self, request: &StageRequest, reason: Option<&str>) -> Result<Receipt> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;
        self.change_tickets(|work| {
            let (flow, position) = work.stage(request)?;
            let attempt = flow.ticket.attempt(&request.stage);
            let withdrawn = match (flow.state(position), attempt) {
                (StageState::Blocked, Some(attempt)) => {
                    work.ask(|snapshot| snapshot.load::<StageBlocked>(attempt.event))?
                        .1
                        .needs
                }
                (StageState::Running | StageState::Failed, _) => Vec::new(),
                (state, _) => {
                    return Err(Error::refused(
                        format!(
                            "the stage `{}` is {}, so there is nothing to cancel",
                            request.stage,
                            state.as_str()
                        ),
                        "see `handoff stage list`",
                    ));
                }
            };
            let body = StageCancelled {
                stage: request.stage.clone(),
                withdrawn,
                reason: reason.map(str::to_owned),
            };
            work.conclude(Draft::new(Some(&flow.ticket.feature), &body))
        })
    }
}

/// The event that started the stage, which must be running.
pub(super) fn running(flow: &Flow, position: usize) -> Result<Hash> {
    let (name, state) = (&flow.workflow.stages[position].name, flow.state(position));
    let started = flow
        .ticket
        .attempt(name)
        .and_then(|attempt| attempt.started)
        .filter(|_| state == StageState::Running);
    started.ok_or_else(|| {
        Error::refused(
            format!("the stage `{name}` is {}, not running", state.as_str()),
            flow.advice(position, position + 1),
        )
    })
}

impl Work<'_> {
    pub(super) fn stage(&self, request: &StageRequest) -> Result<(Flow, usize)> {
        let flow = self.flow(request.feature.as_deref())?;
        let position = flow.workflow.position(&request.stage)?;
        let owner = &flow.workflow.stages[position].owner;
        match request.role.as_ref().filter(|role| *role != owner) {
            Some(role) => Err(Error::refused(
                format!(
                    "the stage `{}` belongs to {owner}, not to {role}",
                    request.stage
                ),
                format!(
                    "leave it to that role: `{} --role {}`",
                    flow.command("start", position),
                    shell_word(owner)
                ),
            )),
            None => Ok((flow, position)),
        }
    }

    pub(super) fn refuse_while_run(&self, flow: &Flow) -> Result<()> {
        if self.ledger.store.is_present(&flow.ticket.feature) {
            Err(being_run(flow))
        } else {
            Ok(())
        }
    }

    pub(super) fn start_stage(
        &mut self,
        flow: &Flow,
        position: usize,
        by_runner: bool,
    ) -> Result<Receipt> {
        let (project, stage, ticket) = (
            &self.ledger.project,
            &flow.workflow.stages[position],
            &flow.ticket,
        );
        self.require_here(ticket)?;
        let changes = self.changes(ticket)?;
        self.require_passed(flow, position, &changes)?;
        // Views are among the inputs, and may have been deleted.
        self.render_changed();
        self.workflow_views_will_change()?;
        let hashed: Vec<_> = flow
            .inputs(position)
            .into_iter()
            .map(|path| (project.hash_evidence(&path), path))
            .collect();
        let rules = flow
            .workflow
            .rules
            .iter()
            .filter(|rule| flow.workflow.names_rules && project.readable(rule).is_none());
        let missing: Vec<_> = hashed
            .iter()
            .filter(|(hash, _)| hash.is_none())
            .map(|(_, path)| path)
            .chain(rules)
            .collect();
        if !missing.is_empty() {
            let withdraw = (flow.state(position) == StageState::Blocked).then(|| {
                format!(
                    "; `{}` withdraws its request",
                    flow.command("cancel", position)
                )
            });
            return Err(Error::refused(
                format!(
                    "the stage `{}` needs {}, which the project lacks",
                    stage.name,
                    listed(missing)
                ),
                format!(
                    "create that, then run `{}`{}",
                    flow.command("start", position),
                    withdraw.unwrap_or_default()
                ),
            ));
        }
        let outputs = stage
            .outputs
            .iter()
            .filter(|path| !crate::project::hint::is_glob(path));
        outputs
            .filter_map(|path| project.view_path(path).ok())
            .for_each(|output| _ = output.parent().map(std::fs::create_dir_all));
        let mut writes = flow.workflow.write_rules(position);
        let owner = role::Role::new(&stage.owner);
        writes.own.push(
            self.ask(|snapshot| Ok(role::path_for(&snapshot.state, &ticket.feature, &owner)))?,
        );
        let was_tried = by_runner
            || ticket.was_tried
            || ticket
                .attempt(&stage.name)
                .is_some_and(|attempt| attempt.started.is_some());
        let body = StageStarted {
            stage: stage.name.clone(),
            role: stage.owner.clone(),
            inputs: hashed.into_iter().filter_map(|(hash, _)| hash).collect(),
            resets: flow.workflow.names_from(position + 1),
            leftovers: stage
                .outputs
                .iter()
                .filter(|_| was_tried)
                .filter_map(|path| version_of(project, path))
                .collect(),
            writes,
            changes,
            by_runner,
        };
        self.conclude(Draft::new(Some(&ticket.feature), &body))
    }

    pub(super) fn prompt(&self, flow: &Flow, position: usize, by_runner: bool) -> Result<String> {
        let (project, stage) = (&self.ledger.project, &flow.workflow.stages[position]);
        let inputs = flow.inputs(position);
        let rejections = flow
            .workflow
            .gates()
            .filter(|gate| flow.ticket.state_of(&gate.name) == StageState::Rejected)
            .filter_map(|gate| gate.artifact());
        let prompt = StagePrompt {
            feature: &flow.ticket.feature,
            title: &flow.ticket.title,
            stage: &stage.name,
            role: &stage.owner,
            rules: flow
                .workflow
                .rules
                .iter()
                .filter(|rule| project.readable(rule).is_some())
                .collect(),
            rejections: rejections
                .filter(|artifact| inputs.contains(artifact))
                .collect(),
            inputs: &inputs,
            outputs: &stage.outputs,
            artifact: stage.artifact(),
            earlier_stages: flow.workflow.stages[..position]
                .iter()
                .filter(|stage| !stage.is_gate)
                .map(|stage| &stage.name)
                .collect(),
            writes_product: stage.writes_product,
            block_command: flow.command("block", position),
            finish_command: (!by_runner).then(|| flow.command("finish", position)),
        };
        stage_prompt(&self.templates, &prompt)
    }
}

pub(super) fn being_run(flow: &Flow) -> Error {
    let position = flow
        .ticket
        .running()
        .and_then(|(name, _)| flow.workflow.position(name).ok());
    let cancel =
        position.map(|position| format!(", or end it with `{}`", flow.command("cancel", position)));
    Error::refused(
        format!(
            "another process is running a stage of feature `{}`",
            flow.ticket.feature
        ),
        format!("wait for it{}", cancel.unwrap_or_default()),
    )
}

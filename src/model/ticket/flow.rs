//! A ticket seen through its workflow.

use indexmap::IndexSet;

use super::{Attempt, StageState, StageSummary, Ticket};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::workflow::{CLOSE_STAGE, Stage, Workflow};
use crate::text::{shell_flag, shell_word};

/// A ticket, and the workflow with the ticket's folder filled into its paths.
pub struct Flow {
    pub ticket: Ticket,
    pub workflow: Workflow,
}

impl Flow {
    pub fn new(ticket: Ticket, workflow: Workflow) -> Self {
        Self {
            workflow: workflow.for_ticket(&ticket.folder),
            ticket,
        }
    }

    /// The workflow by itself: every stage is pending, and paths keep their placeholder.
    pub fn without_ticket(workflow: Workflow) -> Self {
        Self {
            ticket: Ticket::default(),
            workflow,
        }
    }

    /// Every stage, in the workflow's order.
    pub fn stages(&self) -> impl Iterator<Item = TicketStage<'_>> {
        let definitions = self.workflow.stages.iter().enumerate();
        definitions.map(|(position, definition)| TicketStage {
            flow: self,
            position,
            definition,
        })
    }

    pub fn stage(&self, name: &str) -> Result<TicketStage<'_>> {
        if let Some(stage) = self.stages().find(|stage| stage.name() == name) {
            return Ok(stage);
        }

        let names = self.workflow.names_from(0);
        Err(Error::not_found(
            format!("the workflow has no stage `{name}`"),
            format!("name one of: {}", names.join(", ")),
        ))
    }

    /// The first stage that has not passed.
    pub fn next_stage(&self) -> Option<TicketStage<'_>> {
        self.stages().find(|stage| !stage.state().is_passed())
    }

    /// Every stage as the events alone tell it. An approval among them may be stale.
    pub fn summaries(&self) -> Vec<StageSummary> {
        self.stages().map(TicketStage::summary).collect()
    }
}

/// One stage of one ticket.
#[derive(Clone, Copy)]
pub struct TicketStage<'a> {
    pub flow: &'a Flow,
    /// Its index among the workflow's stages.
    pub position: usize,
    pub definition: &'a Stage,
}

impl<'a> TicketStage<'a> {
    pub fn name(self) -> &'a str {
        &self.definition.name
    }

    pub fn ticket(self) -> &'a Ticket {
        &self.flow.ticket
    }

    pub fn feature(self) -> &'a str {
        &self.flow.ticket.feature
    }

    pub fn attempt(self) -> Option<&'a Attempt> {
        self.ticket().attempt(self.name())
    }

    /// The stages that come before this one.
    pub fn earlier(self) -> Vec<Self> {
        self.flow.stages().take(self.position).collect()
    }

    /// Whether finishing the stage vouches for all the work before it.
    pub fn confirms_earlier_work(self) -> bool {
        self.definition.is_gate || self.name() == CLOSE_STAGE
    }

    pub fn state(self) -> StageState {
        match self.ticket().state_of(self.name()) {
            // It finished before the workflow made it a gate, so it has given no verdict.
            StageState::Finished if self.definition.is_gate => StageState::Pending,
            state => state,
        }
    }

    /// What the stage is given: its declared inputs, a rejection to answer, and what it asked for.
    pub fn inputs(self) -> Vec<String> {
        let mut inputs: IndexSet<_> = self.definition.inputs.iter().collect();
        if let Some(attempt) = self.attempt() {
            inputs.extend(&attempt.extra_inputs);
        }
        inputs.into_iter().cloned().collect()
    }

    /// The stage as the events alone tell it.
    pub fn summary(self) -> StageSummary {
        let attempt = self.attempt();
        // A rejection makes an attempt with no event for a stage that never ran.
        let hash = attempt
            .map(|attempt| attempt.event)
            .filter(|hash| *hash != Hash::default());

        StageSummary {
            stage: self.name().to_owned(),
            owner: self.definition.owner.clone(),
            gate: self.definition.is_gate,
            state: self.state(),
            reason: attempt.and_then(|attempt| attempt.reason.clone()),
            inputs: self.inputs(),
            outputs: self.definition.outputs.clone(),
            hash,
        }
    }

    /// A command about the stage, such as `handoff stage start build --feature F-1`.
    pub fn command(self, verb: &str) -> String {
        format!(
            "handoff stage {verb} {} {}",
            shell_word(self.name()),
            shell_flag("--feature", self.feature())
        )
    }

    /// Refuses a role that does not own the stage.
    pub fn require_owner(self, role: &str) -> Result<()> {
        let owner = &self.definition.owner;
        if role == owner {
            return Ok(());
        }

        Err(Error::refused(
            format!(
                "the stage `{}` belongs to {owner}, not to {role}",
                self.name()
            ),
            format!(
                "leave it to that role: `{} {}`",
                self.command("start"),
                shell_flag("--role", owner)
            ),
        ))
    }

    /// The event that started the stage, which must be running.
    pub fn require_running(self) -> Result<Hash> {
        let state = self.state();
        let started = self.attempt().and_then(|attempt| attempt.started);
        if state == StageState::Running
            && let Some(started) = started
        {
            return Ok(started);
        }

        Err(Error::refused(
            format!(
                "the stage `{}` is {}, not running",
                self.name(),
                state.as_str()
            ),
            steps_to_pass(&[self]),
        ))
    }
}

/// A hint that lists the commands which take these stages through, one stage a line.
pub(super) fn steps_to_pass(stages: &[TicketStage]) -> String {
    let mut hint = "do this first:".to_owned();

    for (index, stage) in stages.iter().enumerate() {
        let mut steps = Vec::new();

        // Only the first can go on from where it is: starting it resets those after it.
        let is_under_way = index == 0 && stage.state() == StageState::Running;
        if !is_under_way {
            steps.push(format!("`{}`", stage.command("start")));
        }

        let outputs = &stage.definition.outputs;
        if !outputs.is_empty() {
            steps.push(format!("write {}", outputs.join(" and ")));
        }

        let then = if steps.is_empty() { "" } else { "then " };
        steps.push(format!("{then}`{}`", stage.command("finish")));

        hint.push_str("\n  ");
        hint.push_str(&steps.join(", "));
    }

    hint
}

//! A ticket seen through its workflow.

use super::{StageState, StageSummary, Ticket};
use crate::event::Hash;
use crate::model::changes::Changes;
use crate::model::guard::covers;
use crate::model::workflow::Workflow;
use crate::text::{shell_flag, shell_word};

/// A ticket, and the workflow with its name filled in.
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

    /// A command about a stage, such as `handoff stage start build --feature F-1`.
    pub fn command(&self, verb: &str, position: usize) -> String {
        format!(
            "handoff stage {verb} {} {}",
            shell_word(&self.workflow.stages[position].name),
            shell_flag("--feature", &self.ticket.feature)
        )
    }

    /// What a stage is given: its declared inputs, a rejection to answer, and what it asked for.
    pub fn inputs(&self, position: usize) -> Vec<String> {
        let stage = &self.workflow.stages[position];
        let extra = self
            .ticket
            .attempt(&stage.name)
            .into_iter()
            .flat_map(|attempt| &attempt.extra_inputs);
        stage
            .inputs
            .iter()
            .chain(extra)
            .cloned()
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn state(&self, position: usize) -> StageState {
        let stage = &self.workflow.stages[position];
        match self.ticket.state_of(&stage.name) {
            // It finished before the workflow made it a gate.
            StageState::Finished if stage.is_gate => StageState::Pending,
            state => state,
        }
    }

    /// The stage as the events alone tell it.
    pub fn summary(&self, position: usize) -> StageSummary {
        let stage = &self.workflow.stages[position];
        let attempt = self.ticket.attempt(&stage.name);
        StageSummary {
            stage: stage.name.clone(),
            owner: stage.owner.clone(),
            gate: stage.is_gate,
            state: self.state(position),
            reason: attempt.and_then(|attempt| attempt.reason.clone()),
            inputs: self.inputs(position),
            outputs: stage.outputs.clone(),
            hash: attempt
                .map(|attempt| attempt.event)
                .filter(|hash| *hash != Hash::default()),
        }
    }

    pub fn summaries(&self) -> Vec<StageSummary> {
        (0..self.workflow.stages.len())
            .map(|position| self.summary(position))
            .collect()
    }

    /// Whether a path is one that this stage, or a later one, is to write.
    pub fn is_yet_to_come(&self, position: usize, path: &str) -> bool {
        self.workflow
            .outputs_from(position)
            .any(|output| covers(output, path))
    }

    /// The changes that a stage's approval is bound to.
    pub fn covered(&self, position: usize, changes: &Changes) -> Changes {
        changes
            .iter()
            .filter(|(path, _)| !self.is_yet_to_come(position, path))
            .map(|(path, hash)| (path.clone(), *hash))
            .collect()
    }

    /// The commands that take the stages from `first` up to `end` through again.
    pub fn advice(&self, first: usize, end: usize) -> String {
        let steps = (first..end).map(|position| {
            let outputs = &self.workflow.stages[position].outputs;
            let write = if outputs.is_empty() {
                String::new()
            } else {
                format!(", write {}", outputs.join(" and "))
            };
            let finish = format!("{write}, then `{}`", self.command("finish", position));
            match self.state(position) {
                StageState::Running if position == first => finish
                    .trim_start_matches(", ")
                    .trim_start_matches("then ")
                    .to_owned(),
                _ => format!("`{}`{finish}", self.command("start", position)),
            }
        });
        format!(
            "do this first:\n  {}",
            steps.collect::<Vec<_>>().join("\n  ")
        )
    }
}

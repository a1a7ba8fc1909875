//! Gathers what a stage's agent is told.

use crate::error::Result;
use crate::model::check::command_line;
use crate::model::ticket::start::Worker;
use crate::model::ticket::{StageState, TicketStage};
use crate::operation::Context;
use crate::prompt::background::with_background;
use crate::prompt::rules::with_binding_text;
use crate::prompt::stage::{StagePrompt, stage_prompt};
use crate::query::background;
use crate::query::stages::refuse_special_inputs;

/// The whole prompt of a stage, for a runner's process or for an agent in a session of its own.
pub(super) fn prompt_for(cx: &Context, stage: TicketStage, worker: Worker) -> Result<String> {
    let project = cx.project;
    refuse_special_inputs(project, stage)?;

    let ticket = stage.ticket();
    let workflow = &stage.flow.workflow;
    let definition = stage.definition;
    let inputs = stage.inputs();

    let rules = workflow
        .rules
        .iter()
        .filter(|rule| project.readable(rule).is_some())
        .collect();

    let rejections = workflow
        .gates()
        .filter(|gate| ticket.state_of(&gate.name) == StageState::Rejected)
        .filter_map(|gate| gate.artifact())
        .filter(|artifact| inputs.contains(artifact))
        .collect();

    let earlier_stages = stage
        .earlier()
        .into_iter()
        .filter(|earlier| !earlier.definition.is_gate)
        .map(|earlier| &earlier.definition.name)
        .collect();

    let finish_command = match worker {
        Worker::Session => Some(stage.command("finish")),
        Worker::Runner => None,
    };

    let prompt = StagePrompt {
        feature: &ticket.feature,
        title: &ticket.title,
        stage: &definition.name,
        role: &definition.owner,
        rules,
        inputs: &inputs,
        rejections,
        outputs: &definition.outputs,
        artifact: definition.artifact(),
        earlier_stages,
        writes_product: definition.writes_product,
        checks: in_lines(&definition.checks),
        allowed_commands: in_lines(&definition.allowed_commands()),
        block_command: stage.command("block"),
        finish_command,
    };

    let text = stage_prompt(&cx.templates, &prompt)?;
    let text = with_binding_text(&text, cx.snapshot, &ticket.feature);
    Ok(with_background(text, &background::of_stage(cx, stage)?))
}

fn in_lines(commands: &[Vec<String>]) -> Vec<String> {
    commands.iter().map(|words| command_line(words)).collect()
}

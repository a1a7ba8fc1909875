//! Observes what a stage has written, and what else changed while it ran.

use std::fs;

use super::evidence::{altered_files, load_baseline, log_health, observe_gates, output_version};
use super::tickets::load_flow;
use crate::disk::open_regular;
use crate::error::{IoContext, Result};
use crate::model::Draft;
use crate::model::handoff::FileHash;
use crate::model::messages::Messages;
use crate::model::ticket::finish::{
    self, FinishError, OutputEvidence, Review, Submission, TreeEvidence,
};
use crate::model::ticket::outputs::{Output, OutputContent};
use crate::model::ticket::{StageStarted, TicketStage};
use crate::project::Project;
use crate::project::special_files::refuse_special_file;
use crate::store::Snapshot;
use crate::text::decode::read_document;

/// A file of this size counts as written, without being read to see whether it is blank.
const NEVER_BLANK_BYTES: u64 = 4096;

/// The event that ends a running stage: its finish, or a gate's rejection.
pub fn decide_finish(
    snapshot: &Snapshot,
    project: &Project,
    stage: TicketStage,
    messages: &mut Messages,
) -> Result<Draft, FinishError> {
    let state = &snapshot.state;
    let started = finish::require_finishable(stage, &project.worktree_id())?;
    let (_, start) = snapshot.load::<StageStarted>(started)?;

    for path in &stage.definition.outputs {
        refuse_special_file(&project.root, "output", path)?;
    }

    let outputs = observe_outputs(project, stage);
    let evidence = OutputEvidence {
        start,
        verdict_text: read_verdict_file(project, stage, &outputs),
        outputs,
    };
    let submission = match finish::review_outputs(state, stage, evidence, messages)? {
        Review::Rejected(draft) => return Ok(draft),
        Review::Accepted(submission) => *submission,
    };

    let evidence = observe_tree(snapshot, project, stage, &submission)?;
    finish::decide_finish(state, stage, submission, &evidence, messages)
}

/// The outputs that the stage has yet to write, if it is running.
pub fn unwritten_outputs(
    snapshot: &Snapshot,
    project: &Project,
    feature: Option<&str>,
    stage: &str,
) -> Result<Vec<String>> {
    let flow = load_flow(snapshot, project, feature)?;
    let stage = flow.stage(stage)?;
    let Ok(started) = stage.require_running() else {
        return Ok(Vec::new());
    };
    let (_, start) = snapshot.load::<StageStarted>(started)?;

    let unwritten = observe_outputs(project, stage)
        .into_iter()
        .filter(|output| output.written_since(&start).is_err())
        .map(|output| output.path)
        .collect();
    Ok(unwritten)
}

fn observe_outputs(project: &Project, stage: TicketStage) -> Vec<Output> {
    let paths = stage.definition.outputs.iter();
    paths
        .map(|path| Output {
            path: path.clone(),
            content: observe_content(project, path),
        })
        .collect()
}

fn observe_content(project: &Project, path: &str) -> OutputContent {
    let Some(file) = project.hash_evidence(path) else {
        return OutputContent::Missing;
    };
    if is_blank(project, &file) {
        return OutputContent::Blank;
    }

    OutputContent::Present {
        version: output_version(project, &file),
        file,
    }
}

fn is_blank(project: &Project, output: &FileHash) -> bool {
    let path = project.root.join(&output.path);

    let Some(length) = output.bytes else {
        // It is a folder or a glob, and a glob has a hash only if it matches some file.
        return fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none());
    };
    if length >= NEVER_BLANK_BYTES {
        return false;
    }

    let Ok(file) = open_regular(&path) else {
        return false;
    };
    read_document(&output.path, file).is_ok_and(|text| text.trim().is_empty())
}

/// `None` if the stage is no gate, or if its verdict is not among the outputs that are present.
fn read_verdict_file(
    project: &Project,
    stage: TicketStage,
    outputs: &[Output],
) -> Option<Result<String>> {
    let artifact = stage.definition.artifact()?;
    let output = outputs.iter().find(|output| output.path == *artifact)?;
    if !matches!(output.content, OutputContent::Present { .. }) {
        return None;
    }

    let path = project.root.join(artifact);
    let file = open_regular(&path).doing("read", &path);
    Some(file.and_then(|file| read_document(artifact, file)))
}

fn observe_tree(
    snapshot: &Snapshot,
    project: &Project,
    stage: TicketStage,
    submission: &Submission,
) -> Result<TreeEvidence> {
    let ticket = stage.ticket();
    let baseline = load_baseline(snapshot, ticket)?;
    let to_confirm = finish::stages_to_confirm(stage);
    let gates = observe_gates(snapshot, project, ticket, &baseline, &to_confirm)?;

    let in_baseline = submission
        .paths_to_look_up(stage, &gates.changes)
        .into_iter()
        .filter(|path| project.existed(&baseline, path))
        .collect();

    Ok(TreeEvidence {
        gates,
        in_baseline,
        altered_inputs: altered_files(project, &submission.frozen_inputs(stage)),
        health: log_health(snapshot),
    })
}

//! Observes what a stage has written, and what else changed while it ran.

use std::collections::BTreeSet;
use std::fs;

use super::evidence::{
    altered_files, changes_of, load_baseline, log_health, observe_gates, output_version,
};
use super::tickets::load_flow;
use crate::disk::open_regular;
use crate::error::{IoContext, Result};
use crate::event::{Event, Hash};
use crate::model::Draft;
use crate::model::demand::Demand;
use crate::model::dispatch::{self, DispatchReturned};
use crate::model::duties::Identity;
use crate::model::handoff::FileHash;
use crate::model::messages::Messages;
use crate::model::patterns::Patterns;
use crate::model::ticket::finish::{self, FinishError, OutputEvidence, Submission, TreeEvidence};
use crate::model::ticket::gates::outputs_to_come;
use crate::model::ticket::kept_checks::require_checks_kept;
use crate::model::ticket::outputs::{Output, OutputContent};
use crate::model::ticket::reject::{RejectionEvidence, decide_rejection};
use crate::model::ticket::{StageStarted, TicketStage};
use crate::operation::Context;
use crate::project::Project;
use crate::project::special_files::refuse_special_file;
use crate::query::checks::demands;
use crate::store::Snapshot;
use crate::text::decode::read_document;

/// A file of this size counts as written, without being read to see whether it is blank.
const NEVER_BLANK_BYTES: u64 = 4096;

/// The stage's checks, unless finishing is going to be refused whatever they say. They come from the
/// workflow's file, and never from an event.
pub fn checks_to_run(cx: &Context, stage: TicketStage) -> Vec<Vec<String>> {
    let checks = &stage.definition.checks;
    if checks.is_empty() || require_checks_kept(stage.ticket(), Some(stage.flow)).is_err() {
        return Vec::new();
    }
    let Ok((start, submission)) = observe_submission(cx, stage) else {
        return Vec::new();
    };

    if submission.objection().is_none() {
        let Ok(evidence) = observe_tree(cx, stage, &start, &submission) else {
            return Vec::new();
        };

        // This is only a trial, so its messages are thrown away.
        let unsaid = &mut Messages::default();
        if finish::decide_finish(cx.state, stage, submission, &evidence, unsaid).is_err() {
            return Vec::new();
        }
    }
    checks.clone()
}

/// The event that ends a running stage: its finish, or a rejection. `just_run` are the checks that
/// were run for this finish. Any other must have been run by hand, and have passed.
pub fn decide_finish(
    cx: &Context,
    stage: TicketStage,
    just_run: &[Hash],
    messages: &mut Messages,
) -> Result<Draft, FinishError> {
    let (start, submission) = observe_submission(cx, stage)?;

    let has_just_failed = |check: &Demand| {
        let run = check.last_run.as_ref();
        run.is_some_and(|run| run.exit_code != 0 && just_run.contains(&run.order.hash))
    };
    let (failed, checks): (Vec<_>, Vec<_>) = observe_checks(cx, stage)?
        .into_iter()
        .partition(has_just_failed);

    if submission.objection().is_some() || !failed.is_empty() {
        let evidence = RejectionEvidence {
            failed,
            changes: changes_of(cx.snapshot, cx.project, stage.ticket()).ok(),
        };
        let draft = decide_rejection(cx.state, stage, submission, &evidence, messages);
        return Ok(draft);
    }

    let evidence = TreeEvidence {
        checks,
        ..observe_tree(cx, stage, &start, &submission)?
    };
    finish::decide_finish(cx.state, stage, submission, &evidence, messages)
}

/// The event that started the stage, and what it hands in.
fn observe_submission(cx: &Context, stage: TicketStage) -> Result<(Event, Submission)> {
    let project = cx.project;
    let started = finish::require_finishable(stage, &cx.worktree)?;
    let (event, start) = cx.snapshot.load::<StageStarted>(started)?;

    for path in &stage.definition.outputs {
        refuse_special_file(&project.root, "output", path)?;
    }

    let outputs = observe_outputs(project, stage);
    let evidence = OutputEvidence {
        start,
        verdict_text: read_verdict_file(project, stage, &outputs),
        outputs,
    };
    Ok((event, finish::review_outputs(stage, evidence)?))
}

fn observe_checks(cx: &Context, stage: TicketStage) -> Result<Vec<Demand>> {
    let mut checks = demands(cx, cx.project, &stage.definition.checks)?;

    // A verdict is written after the tests that it is about, so it must not make them stale.
    let outputs = outputs_to_come(stage);
    let by_products = Patterns::new(stage.ticket().by_products());
    for check in &mut checks {
        check.overlook(|path| outputs.cover(path) || by_products.cover(path));
    }
    Ok(checks)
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

/// All that is needed to finish, but for the checks.
fn observe_tree(
    cx: &Context,
    stage: TicketStage,
    start: &Event,
    submission: &Submission,
) -> Result<TreeEvidence> {
    let project = cx.project;
    let ticket = stage.ticket();
    let baseline = load_baseline(cx.snapshot, cx.project, ticket)?;
    let to_confirm = finish::stages_to_confirm(stage);
    let gates = observe_gates(cx.snapshot, project, ticket, &baseline, &to_confirm)?;

    let in_baseline = submission
        .paths_to_look_up(stage, &gates.changes)
        .into_iter()
        .filter(|path| project.existed(&baseline, path))
        .collect();

    Ok(TreeEvidence {
        from_others: changed_by_others(cx, start, submission.touched(stage, &gates.changes))?,
        gates,
        in_baseline,
        altered_inputs: altered_files(project, &submission.frozen_inputs(stage)),
        health: log_health(cx.snapshot),
        checks: Vec::new(),
        finisher: Identity::new(&cx.caller.actor, cx.session()),
    })
}

/// Those of the files that changed since a stage's `start` through a pull or under a dispatch.
fn changed_by_others(cx: &Context, start: &Event, mut touched: Vec<String>) -> Result<Vec<String>> {
    let project = cx.project;
    let header = start.header();

    let mut own = touched.clone();
    if let Some(commit) = &header.commit {
        project.leave_out_others_commits(&mut own, commit, header.time);
    }

    for record in dispatch::of_feature(cx.state, start.feature()) {
        let Some(hash) = record.returned else {
            continue;
        };
        let (event, returned) = cx.snapshot.load::<DispatchReturned>(hash)?;
        if event.order() < start.order() {
            continue;
        }

        let is_as_it_was_returned = |path: &String| {
            let is_listed = returned.changed.contains(path) || returned.unattributed.contains(path);
            if !is_listed {
                return false;
            }

            match returned.outputs.iter().find(|file| file.path == *path) {
                Some(file) => project.hash_path(path).as_ref() == Some(file),
                None => !project.is_touched_since(path, event.header().time),
            }
        };
        own.retain(|path| !is_as_it_was_returned(path));
    }

    let own = BTreeSet::from_iter(own);
    touched.retain(|path| !own.contains(path));
    Ok(touched)
}

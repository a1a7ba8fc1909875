//! The rules for sending work back, by a gate's verdict or for a check that failed.

use super::StageRejected;
use super::finish::Submission;
use super::flow::TicketStage;
use super::footprint::Footprint;
use crate::model::changes::Changes;
use crate::model::check::command_line;
use crate::model::demand::Demand;
use crate::model::messages::Messages;
use crate::model::{Draft, State, index};
use crate::text::{excerpt, listed};

const REASON_CHARS: usize = 600;

/// What was observed for a rejection.
#[derive(Default)]
pub struct RejectionEvidence {
    /// The stage's checks that were run during this try, and failed.
    pub failed: Vec<Demand>,
    /// What has changed since the ticket started. A rejection counts even if git cannot tell that.
    pub changes: Option<Changes>,
}

pub fn decide_rejection(
    state: &State,
    stage: TicketStage,
    submission: Submission,
    evidence: &RejectionEvidence,
    messages: &mut Messages,
) -> Draft {
    let objection = submission.objection();
    let named = objection.and_then(|verdict| verdict.return_to.as_deref());
    let target = return_target(stage, named);
    if let Some(named) = named
        && named != target.name()
    {
        messages.warn(format!(
            "`{named}` is no earlier stage, so the work goes back to `{}`",
            target.name()
        ));
    }

    let mut reasons: Vec<_> = evidence.failed.iter().filter_map(failure_of).collect();
    reasons.extend(objection.and_then(|verdict| verdict.reason.clone()));
    let reason = (!reasons.is_empty()).then(|| excerpt(&reasons.join("; "), REASON_CHARS));

    // A verdict that approves has no points for the rework to answer.
    let artifact = if objection.is_some() {
        stage.definition.artifact()
    } else {
        None
    };
    let word = objection.map_or("rejected", |verdict| &verdict.word);
    let failed_runs = evidence.failed.iter().filter_map(|it| it.last_run.as_ref());

    let body = StageRejected {
        stage: stage.name().to_owned(),
        role: stage.definition.owner.clone(),
        started: submission.started,
        artifact: artifact.cloned().unwrap_or_default(),
        verdict: word.to_owned(),
        reason,
        failed_checks: failed_runs.map(|run| run.order.hash).collect(),
        touched: own_edits(stage, &submission, evidence, messages),
        return_to: target.name().to_owned(),
        resets: stage.flow.workflow.names_from(target.position),
        index_file: index::file_for(state, stage.feature()),
        text: submission.verdict_text,
        inputs: submission.start.inputs,
        outputs: submission.outputs,
    };
    Draft::new(Some(stage.feature()), &body)
}

fn failure_of(check: &Demand) -> Option<String> {
    let code = check.last_run.as_ref()?.exit_code;
    let line = command_line(&check.command);
    Some(format!("the check `{line}` failed with exit code {code}"))
}

/// What a gate changed that it may not, besides rejecting.
fn own_edits(
    stage: TicketStage,
    submission: &Submission,
    evidence: &RejectionEvidence,
    messages: &mut Messages,
) -> Vec<String> {
    let Some(changes) = &evidence.changes else {
        return Vec::new();
    };
    if !stage.confirms_earlier_work() {
        return Vec::new();
    }

    let strays = Footprint::of(stage, &submission.start, changes).strays;
    if !strays.is_empty() {
        messages.warn(format!(
            "{} changed while `{}` ran, which it may not change; the rework must undo that or \
             take it over",
            listed(&strays),
            stage.name()
        ));
    }
    strays
}

/// Where rejected work goes: to the earlier stage that the verdict names, else to the nearest that
/// is no gate, else to the gate itself. A stage that does work of its own gets it back itself.
fn return_target<'a>(stage: TicketStage<'a>, named: Option<&str>) -> TicketStage<'a> {
    if !stage.confirms_earlier_work() {
        return stage;
    }

    let earlier = stage.earlier();
    let by_name = earlier.iter().find(|it| Some(it.name()) == named);
    let nearest = earlier.iter().rfind(|it| !it.definition.is_gate);

    by_name.or(nearest).copied().unwrap_or(stage)
}

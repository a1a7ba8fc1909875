//! What a stage's or a dispatch's agent needs to know of its feature, besides its own task.

use super::checks::{self, Comparer, load_check};
use super::stages::{changes_of, named_views};
use crate::error::Result;
use crate::event::Hash;
use crate::model::check::Check;
use crate::model::dispatch::{self, DispatchReturned, DispatchSummary, DispatchVerified};
use crate::model::items::{self, Item, ItemKind};
use crate::model::ticket::questions::stage_answers;
use crate::model::ticket::start::changes_to_judge;
use crate::model::ticket::{StageRejected, StageState, TicketStage};
use crate::operation::Context;

/// A prompt has no room for more of each kind of item.
const MOST_ITEMS: usize = 100;

#[derive(Default)]
pub struct Background {
    pub feature: String,
    pub decisions: Vec<Item>,
    pub dead_ends: Vec<Item>,
    /// The answers to what its stages asked.
    pub answers: Vec<Item>,
    /// The latest first.
    pub checks: Vec<Check>,
    /// For a stage that got the work back, why.
    pub rejections: Vec<Rejection>,
    /// For a gate, what it is to judge.
    pub changed_files: Vec<String>,
    pub dispatches: Vec<DispatchResult>,
}

pub struct Rejection {
    pub body: StageRejected,
    pub failed_checks: Vec<Check>,
}

pub struct DispatchResult {
    pub summary: DispatchSummary,
    pub returned: Option<DispatchReturned>,
    /// What its verifier found.
    pub notes: Option<String>,
}

pub fn of_feature(cx: &Context, feature: &str) -> Result<Background> {
    let newest = |kind| items::newest(cx.state, kind, feature, None, MOST_ITEMS);

    let mut checks = Vec::new();
    let mut comparer = Comparer::new(cx.project, named_views(cx.snapshot));
    for mut recorded in checks::latest(cx, Some(feature))? {
        if recorded.feature.as_deref().is_none_or(|it| it == feature) {
            if !cx.is_in_the_past() {
                comparer.compare(&mut recorded.check, &recorded.tree);
            }
            checks.push(recorded.check);
        }
    }

    Ok(Background {
        feature: feature.to_owned(),
        decisions: newest(ItemKind::Decision),
        dead_ends: newest(ItemKind::FailedApproach),
        answers: stage_answers(cx.state, feature),
        checks,
        ..Background::default()
    })
}

pub fn of_stage(cx: &Context, stage: TicketStage) -> Result<Background> {
    let ticket = stage.ticket();
    let mut background = of_feature(cx, &ticket.feature)?;

    for other in stage.flow.stages() {
        if let Some(attempt) = other.attempt()
            && attempt.state == StageState::Rejected
        {
            let rejection = load_rejection(cx, attempt.event)?;
            if rejection.body.return_to == stage.name() {
                // The rejection shows its own failed checks, so they are not listed twice.
                let is_told = |it: Hash| rejection.body.failed_checks.contains(&it);
                background.checks.retain(|it| !it.hash.is_some_and(is_told));
                background.rejections.push(rejection);
            }
        }
    }

    if stage.definition.is_gate {
        background.dispatches = dispatch_results(cx, &ticket.feature)?;
        if ticket.is_in_progress_in(&cx.worktree) && !cx.is_in_the_past() {
            let changes = changes_of(cx.snapshot, cx.project, ticket)?;
            background.changed_files = changes_to_judge(stage, &changes);
        }
    }
    Ok(background)
}

pub fn load_rejection(cx: &Context, event: Hash) -> Result<Rejection> {
    let (_, body) = cx.snapshot.load::<StageRejected>(event)?;

    let mut failed_checks = Vec::new();
    for run in &body.failed_checks {
        let (check, _) = load_check(cx.snapshot, *run)?;
        failed_checks.push(check);
    }
    Ok(Rejection {
        body,
        failed_checks,
    })
}

fn dispatch_results(cx: &Context, feature: &str) -> Result<Vec<DispatchResult>> {
    let mut results = Vec::new();

    for record in dispatch::of_feature(cx.state, feature) {
        let mut result = DispatchResult {
            summary: record.summary,
            returned: None,
            notes: None,
        };
        if let Some(event) = record.returned {
            let (_, returned) = cx.snapshot.load(event)?;
            result.returned = Some(returned);
        }
        if let Some(event) = record.verified {
            let (_, verified) = cx.snapshot.load::<DispatchVerified>(event)?;
            result.notes = verified.notes;
        }
        results.push(result);
    }
    Ok(results)
}

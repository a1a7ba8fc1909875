//! What holds work up, in the whole of the words that were recorded: blockers, failed or stale checks,
//! and the reasons of stages.

use serde::Serialize;

use super::checks::load_check;
use super::handoff::load_handoff;
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::changes::Fingerprint;
use crate::model::check::{self, Check, CheckMark, CheckRan, command_line, in_folder};
use crate::model::feature::{self, BacklogStatus};
use crate::model::handoff::{Field, Status};
use crate::model::ticket::{StageBlocked, StageRejected, StageState, StageSummary};
use crate::model::workflow::Verdict;
use crate::operation::Context;
use crate::store::Snapshot;
use crate::text::shell_flag;

/// An open feature whose handoff says that it is blocked, or names a blocker.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BlockedFeature {
    /// Its name.
    pub feature: String,
    /// Its handoff's status.
    pub status: Status,
    /// What blocks it, as far as the handoff says.
    pub blockers: Vec<String>,
    /// When that handoff was written.
    pub time: Timestamp,
}

/// The last run of a command on a branch, which failed or no longer holds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnsettledCheck {
    /// The feature that it ran for.
    pub feature: Option<String>,
    /// The run. In JSON its keys are at the top level.
    #[serde(flatten)]
    pub check: Check,
    /// The command that runs it again, or if it ran on another branch, the one that shows it.
    #[serde(skip)]
    pub(crate) fix: String,
    /// The files that it ran on, if it can be compared with those that are here.
    #[serde(skip)]
    pub(crate) tree: Option<Fingerprint>,
}

/// The most recently handed off first.
pub fn blocked_features(cx: &Context, only: Option<&str>) -> Result<Vec<BlockedFeature>> {
    let mut blocked = Vec::new();

    for feature in feature::held_up(cx.state) {
        if let Some(mark) = feature.handoff
            && only.is_none_or(|name| name == feature.name)
        {
            let recorded = load_handoff(cx.snapshot, mark.rank.hash)?;
            blocked.push(BlockedFeature {
                feature: feature.name,
                status: mark.status,
                blockers: recorded.body.list(Field::Blockers).to_vec(),
                time: mark.time,
            });
        }
    }
    Ok(blocked)
}

/// The checks of open work that failed, and those that passed here and have yet to be compared with
/// the files. The latest come first.
pub fn checks_to_look_at(cx: &Context, only: Option<&str>) -> Result<Vec<UnsettledCheck>> {
    let mut checks = Vec::new();

    for mark in check::last_on_each_branch(cx.state) {
        let is_here = mark.branch == cx.branch;
        let can_compare = is_here && !cx.is_in_the_past();
        let is_wanted = only.is_none() || mark.feature.as_deref() == only;
        let may_be_unsettled = mark.has_failed || can_compare;
        if !is_wanted || !may_be_unsettled || !is_of_open_work(cx, &mark) {
            continue;
        }

        let hash = mark.order.hash;
        let (check, tree) = load_check(cx.snapshot, hash)?;
        let fix = if is_here {
            command_to_run_again(cx.snapshot, hash, mark.feature.as_deref())?
        } else {
            format!("handoff show {}", hash.short())
        };
        checks.push(UnsettledCheck {
            feature: mark.feature,
            tree: can_compare.then_some(tree),
            check,
            fix,
        });
    }
    Ok(checks)
}

/// Nothing says when work with no feature is over, so that counts only on its own branch.
fn is_of_open_work(cx: &Context, mark: &CheckMark) -> bool {
    let Some(name) = &mark.feature else {
        return mark.branch == cx.branch;
    };
    let Some(feature) = feature::find(cx.state, name) else {
        return false;
    };

    match feature.ticket {
        // It was given back, and the files that it ran on may have been set aside.
        Some((BacklogStatus::Pending, _)) => false,
        // Its gates go stale when a change matters, so only a failure needs reporting here.
        Some((BacklogStatus::InProgress, _)) if cx.project.has_workflow() => mark.has_failed,
        _ => feature.is_open(),
    }
}

fn command_to_run_again(snapshot: &Snapshot, check: Hash, feature: Option<&str>) -> Result<String> {
    let (_, ran): (_, CheckRan) = snapshot.load(check)?;

    let mut command = "handoff check".to_owned();
    if let Some(feature) = feature {
        command += &format!(" {}", shell_flag("--feature", feature));
    }
    command += &format!(" -- {}", command_line(&ran.command));
    Ok(in_folder(ran.dir.as_deref(), &command))
}

/// The state keeps only the start of a long reason, and this gives all of it.
pub fn whole_reason(snapshot: &Snapshot, stage: &StageSummary) -> Option<String> {
    let reason = stage.reason.as_ref()?;
    if reason.contains('…')
        && let Some(whole) = reason_in_event(snapshot, stage)
    {
        return Some(whole);
    }
    Some(reason.clone())
}

fn reason_in_event(snapshot: &Snapshot, stage: &StageSummary) -> Option<String> {
    let hash = stage.hash?;
    match stage.state {
        StageState::Rejected => {
            let (_, rejected) = snapshot.load::<StageRejected>(hash).ok()?;
            Some(reasons_of(snapshot, &rejected).join("; "))
        }
        StageState::Blocked => {
            let (_, blocked) = snapshot.load::<StageBlocked>(hash).ok()?;
            Some(blocked.request_within(usize::MAX))
        }
        _ => None,
    }
}

/// Each check that failed, and each point of the verdict.
pub fn reasons_of(snapshot: &Snapshot, rejected: &StageRejected) -> Vec<String> {
    let mut reasons = Vec::new();
    for hash in &rejected.failed_checks {
        if let Some(outcome) = check_in_words(snapshot, *hash) {
            reasons.push(format!("the check {outcome}"));
        }
    }

    let verdict = rejected.text.as_deref().map(Verdict::read);
    if let Some(Ok(verdict)) = verdict
        && !rejected.artifact.is_empty()
    {
        reasons.extend(verdict.reasons);
    }
    if reasons.is_empty() {
        reasons.extend(rejected.reason.clone());
    }
    reasons
}

/// `None` if the check's event is not in this ledger.
pub fn check_in_words(snapshot: &Snapshot, hash: Hash) -> Option<String> {
    snapshot.entry(hash)?;
    let (check, _) = load_check(snapshot, hash).ok()?;

    Some(match check.exit_code {
        0 => format!("`{}` passed", check.command),
        code => format!("`{}` failed with exit code {code}", check.command),
    })
}

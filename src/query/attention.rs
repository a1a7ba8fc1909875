//! What in an overview waits for a person, each thing with the command that deals with it.

use super::finding::{Finding, spare_is_missing};
use super::overview::{FeatureStages, Overview, ParkedFeature};
use super::stages::Unshipped;
use crate::event::Timestamp;
use crate::model::dispatch::{DispatchState, DispatchSummary};
use crate::model::drift::Drift;
use crate::model::handoff::Status;
use crate::model::items::Item;
use crate::model::ticket::StageState;
use crate::model::ticket::graph::{cycle_in_words, relink_command};
use crate::text::{counted, excerpt, listed, shell_command, shell_flag, shell_word};

/// A message quotes recorded text, and is cut to this many characters.
const MESSAGE_CHARS: usize = 400;

impl Overview {
    /// What needs attention, the most urgent first. Each `fix` is a command.
    pub fn attention(&self) -> Vec<Finding> {
        let mut found = Vec::new();
        if self.ledger_damaged {
            found.push(finding("The ledger is damaged.", "handoff verify"));
        }
        if self.spare_missing {
            found.push(spare_is_missing());
        }

        found.extend(self.open_questions.iter().map(open_question));
        found.extend(self.in_progress.iter().filter_map(stuck_stage));
        found.extend(self.parked.iter().map(parked_feature));
        found.extend(self.unshipped.iter().map(unshipped_feature));
        for cycle in &self.cycles {
            found.push(finding(&cycle_in_words(cycle), &relink_command(&cycle[0])));
        }
        for summary in &self.open_features {
            if summary.status == Some(Status::Blocked) {
                found.push(blocked_handoff(&summary.feature));
            }
        }
        for dispatch in &self.open_dispatches {
            if dispatch.state == DispatchState::Violated {
                found.push(violation(dispatch));
            }
        }
        for clash in &self.clashes {
            let message = format!("{}: {}", clash.feature, clash.message);
            found.push(finding(
                &message,
                &format!("handoff show {}", clash.hash.short()),
            ));
        }

        if let Some(feature) = &self.current_feature
            && let Some(drift) = &self.drift
        {
            if let Some(trunk) = &drift.merged_into {
                found.push(self.merged_feature(feature, trunk));
            } else if drift.drifted && !drift.is_on_other_work() {
                // Another branch's work differs from this one's as a matter of course.
                found.push(drifted_handoff(feature, drift));
            }
        }
        // A session that is listed by itself needs no second line.
        let is_listed = |id: &String| self.sessions.iter().any(|it| it.session_id == *id);
        if let Some(changes) = &self.loose_changes
            && !changes.session_id.as_ref().is_some_and(is_listed)
        {
            found.push(finding(&changes.in_words(Timestamp::now()), "git status"));
        }
        for unsynced in &self.unsynced {
            if unsynced.events > 0 {
                let events = counted(unsynced.events, "event");
                let message = format!("{}: {events} to send", unsynced.remote);
                found.push(finding(&message, &unsynced.command));
            }
        }
        found
    }

    fn merged_feature(&self, feature: &str, trunk: &str) -> Finding {
        let is_in_backlog = self
            .open_features
            .iter()
            .any(|open| open.feature == feature && open.backlog_status.is_some());
        let command = if is_in_backlog {
            format!("handoff feature close {}", shell_flag("--feature", feature))
        } else {
            "handoff feature close --merged".to_owned()
        };

        let message = format!("{feature}: its branch was merged into {trunk}");
        finding(&message, &command)
    }
}

fn finding(message: &str, command: &str) -> Finding {
    Finding::new(excerpt(message, MESSAGE_CHARS), command)
}

fn open_question(question: &Item) -> Finding {
    let feature = question.feature.as_deref().unwrap_or_default();
    let asker = question.role.as_deref().unwrap_or("a handoff");
    finding(
        &format!("{feature}: {asker} asks: {}", question.text),
        &format!("handoff answer {} '…'", question.id),
    )
}

/// The first stage that has gone wrong, unless the work has been taken up again.
fn stuck_stage(started: &FeatureStages) -> Option<Finding> {
    let stuck = started.stages.iter().find(|stage| {
        matches!(
            stage.state,
            StageState::Blocked | StageState::Failed | StageState::Stale | StageState::Rejected
        )
    })?;
    let next = started
        .stages
        .iter()
        .find(|stage| !stage.state.is_passed())?;
    if next.state == StageState::Running {
        return None;
    }

    let feature = &started.feature;
    let mut message = format!("{feature}: {} is {}", stuck.stage, stuck.state.as_str());
    if let Some(reason) = &stuck.reason {
        message = format!("{message}: {reason}");
    }
    let flag = shell_flag("--feature", feature);
    let command = format!("handoff stage start {} {flag}", shell_word(&next.stage));
    Some(finding(&message, &command))
}

fn parked_feature(parked: &ParkedFeature) -> Finding {
    let outcome = parked.outcome.in_words();
    let reason = parked.reason.as_deref().unwrap_or_default();
    finding(
        &format!("{}: parked ({outcome}): {reason}", parked.feature),
        &format!(
            "handoff resume {}",
            shell_flag("--feature", &parked.feature)
        ),
    )
}

fn unshipped_feature(closed: &Unshipped) -> Finding {
    let undone = if closed.committed {
        "pushed"
    } else {
        "committed"
    };
    finding(
        &format!("{}: closed but not {undone}", closed.feature),
        &shell_command("feature close", &[&closed.feature], ""),
    )
}

fn blocked_handoff(feature: &str) -> Finding {
    finding(
        &format!("{feature}: its handoff says that it is blocked"),
        &format!("handoff resume {}", shell_flag("--feature", feature)),
    )
}

fn violation(dispatch: &DispatchSummary) -> Finding {
    let DispatchSummary {
        id, feature, agent, ..
    } = dispatch;
    finding(
        &format!("{feature}: {agent} changed what it must not touch"),
        &format!("handoff dispatch show {id}"),
    )
}

fn drifted_handoff(feature: &str, drift: &Drift) -> Finding {
    let mut causes = Vec::new();
    for file in &drift.files {
        if file.is_drift() {
            causes.push(format!("{} is {}", file.path, file.state.as_str()));
        }
    }
    for search in drift.patterns.iter().chain(&drift.symbols) {
        if search.is_lost() {
            causes.push(format!("{} is no longer found", search.query));
        }
    }
    for sentence in drift.history() {
        causes.push(sentence.trim_end_matches('.').to_owned());
    }

    finding(
        &format!("{feature}: its handoff has drifted: {}", listed(causes)),
        &format!("handoff drift {}", shell_flag("--feature", feature)),
    )
}

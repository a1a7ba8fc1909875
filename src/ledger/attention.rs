//! What in an overview waits for a person, most urgent first, each with the command that deals with it.

use super::{Finding, Overview};
use crate::event::Timestamp;
use crate::model::dispatch::DispatchState;
use crate::model::handoff::Status;
use crate::model::ticket::StageState;
use crate::text::{counted, excerpt, listed, shell_flag, shell_word};

impl Overview {
    /// What needs attention. Each `fix` is a command.
    pub fn attention(&self) -> Vec<Finding> {
        let mut found = Vec::new();
        let mut add =
            |message: String, fix: String| found.push(Finding::new(excerpt(&message, 400), fix));
        if self.ledger_damaged {
            add(
                "The ledger is damaged.".to_owned(),
                "handoff verify".to_owned(),
            );
        }
        for question in &self.open_questions {
            let (feature, asker) = (
                question.feature.as_deref().unwrap_or_default(),
                question.role.as_deref().unwrap_or("a handoff"),
            );
            add(
                format!("{feature}: {asker} asks: {}", question.text),
                format!("handoff answer {} '…'", question.id),
            );
        }
        for started in &self.in_progress {
            let (feature, next) = (
                &started.feature,
                started.stages.iter().find(|stage| !stage.state.is_passed()),
            );
            let stuck = started.stages.iter().find(|stage| {
                matches!(
                    stage.state,
                    StageState::Blocked
                        | StageState::Failed
                        | StageState::Stale
                        | StageState::Rejected
                )
            });
            if let Some((stuck, next)) = stuck
                .zip(next)
                .filter(|(_, next)| next.state != StageState::Running)
            {
                let reason = stuck
                    .reason
                    .as_ref()
                    .map(|reason| format!(": {reason}"))
                    .unwrap_or_default();
                add(
                    format!(
                        "{feature}: {} is {}{reason}",
                        stuck.stage,
                        stuck.state.as_str()
                    ),
                    format!(
                        "handoff stage start {} {}",
                        shell_word(&next.stage),
                        shell_flag("--feature", feature)
                    ),
                );
            }
        }
        for blocked in self
            .open_features
            .iter()
            .filter(|feature| feature.status == Some(Status::Blocked))
        {
            add(
                format!("{}: its handoff says that it is blocked", blocked.feature),
                format!(
                    "handoff resume {}",
                    shell_flag("--feature", &blocked.feature)
                ),
            );
        }
        for violated in self
            .open_dispatches
            .iter()
            .filter(|dispatch| dispatch.state == DispatchState::Violated)
        {
            add(
                format!(
                    "{}: {} changed what it must not touch",
                    violated.feature, violated.agent
                ),
                format!("handoff dispatch show {}", violated.id),
            );
        }
        for clash in &self.clashes {
            add(
                format!("{}: {}", clash.feature, clash.message),
                format!("handoff show {}", clash.hash.short()),
            );
        }
        if let Some((feature, drift)) = self
            .current_feature
            .as_ref()
            .zip(self.drift.as_ref())
            .filter(|(_, drift)| drift.drifted)
        {
            let lost = drift
                .patterns
                .iter()
                .chain(&drift.symbols)
                .filter(|search| search.is_lost())
                .map(|search| format!("{} is no longer found", search.query));
            let files = drift
                .files
                .iter()
                .filter(|file| file.is_drift())
                .map(|file| format!("{} is {}", file.path, file.state.as_str()));
            add(
                format!(
                    "{feature}: its handoff has drifted: {}",
                    listed(files.chain(lost).chain(drift.history()))
                ),
                format!("handoff drift {}", shell_flag("--feature", feature)),
            );
        }
        self.loose_changes
            .iter()
            .for_each(|loose| add(loose.in_words(Timestamp::now()), "git status".to_owned()));
        for remote in self.unsynced.iter().filter(|remote| remote.events > 0) {
            add(
                format!(
                    "{}: {} to send",
                    remote.remote,
                    counted(remote.events, "event")
                ),
                remote.command.clone(),
            );
        }
        found
    }
}

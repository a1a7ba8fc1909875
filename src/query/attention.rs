//! What in an overview waits for a person, each thing with the command that deals with it.

use std::cmp::Reverse;
use std::path::Path;

use super::finding::{Finding, spare_is_missing};
use super::obstacles::{BlockedFeature, UnsettledCheck};
use super::overview::{FeatureStages, Overview};
use super::stages::Unshipped;
use crate::event::{Hash, Timestamp};
use crate::model::drift::Drift;
use crate::model::handoff::Status;
use crate::model::items::Item;
use crate::model::ticket::StageState;
use crate::model::ticket::graph::{cycle_in_words, relink_command};
use crate::model::trail::{EndedBy, OtherSession};
use crate::text::{counted, listed, shell_command, shell_flag, shell_word};

impl Overview {
    /// All that needs attention: what has no time, such as damage, and then the rest, newest first.
    /// Each `fix` is a command. No message quotes a trail.
    pub fn attention(&self) -> Vec<Finding> {
        let mut found = self.findings_of_the_ledger();
        found.extend(self.findings_of_features());
        found.extend(self.findings_of_sessions());

        found.sort_by_key(|finding| finding.time.map(Reverse));
        found
    }

    fn findings_of_the_ledger(&self) -> Vec<Finding> {
        let mut found = Vec::new();
        if self.ledger_damaged {
            found.push(Finding::new("The ledger is damaged.", "handoff verify").of_kind("damage"));
        }
        if self.spare_missing {
            found.push(spare_is_missing().of_kind("spare"));
        }
        for cycle in &self.cycles {
            let finding = Finding::new(cycle_in_words(cycle), relink_command(&cycle[0]));
            found.push(finding.of_kind("cycle"));
        }

        for unsynced in self.unsynced.iter().filter(|it| it.events > 0) {
            let bound = if unsynced.is_exact { "" } else { "up to " };
            let events = counted(unsynced.events, "event");
            let message = format!("{}: {bound}{events} to send", unsynced.remote);

            let finding = Finding::new(message, &unsynced.command);
            found.push(finding.of_kind("unsent").at(self.updated));
        }
        found
    }

    fn findings_of_features(&self) -> Vec<Finding> {
        let mut found = Vec::from_iter(self.open_questions.iter().map(open_question));
        for started in &self.in_progress {
            found.extend(self.stuck_stage(started));
        }
        found.extend(self.setbacks.iter().cloned());
        found.extend(self.blocked.iter().map(blocked_feature));
        found.extend(self.checks.iter().map(unsettled_check));

        for closed in &self.unshipped {
            found.push(unshipped_feature(closed, None));
        }
        for (root, closed) in &self.unshipped_elsewhere {
            found.push(unshipped_feature(closed, Some(root)));
        }
        for clash in &self.clashes {
            let show = format!("handoff show {}", clash.hash.short());
            let finding = Finding::about(&clash.feature, &clash.message, show);
            found.push(finding.of_kind("clash").at(self.time_of(Some(clash.hash))));
        }

        if let Some(finding) = self.current_features_drift() {
            found.push(finding.of_kind("drift").at(self.current_handoff_time));
        }
        found
    }

    fn findings_of_sessions(&self) -> Vec<Finding> {
        let mut found = Vec::new();
        for session in &self.sessions {
            found.extend(session_that_left_work(session, None));
        }
        for (root, session) in &self.sessions_elsewhere {
            found.extend(session_that_left_work(session, Some(root)));
        }

        // A session that has a trail is passed over here. It is either listed above, or is still
        // running and so has left nothing behind.
        let has_a_trail = |id: &String| self.sessions.iter().any(|it| it.tells_of(id));
        for changes in self.loose_changes.iter().chain(&self.earlier_loose_changes) {
            if !changes.session_id.as_ref().is_some_and(has_a_trail) {
                let message = changes.in_words(Timestamp::now());
                let finding = Finding::new(message, "git status");
                found.push(finding.of_kind("session").at(changes.time));
            }
        }
        found
    }

    fn time_of(&self, event: Option<Hash>) -> Option<Timestamp> {
        self.times.get(&event?).copied()
    }

    fn current_features_drift(&self) -> Option<Finding> {
        let feature = self.current_feature.as_ref()?;
        let drift = self.drift.as_ref()?;
        if let Some(trunk) = &drift.merged_into {
            return Some(self.merged_feature(feature, trunk));
        }

        // Another branch's work differs from this one's as a matter of course.
        if !drift.drifted || drift.is_on_other_work() {
            return None;
        }
        Some(drifted_handoff(feature, drift))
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

        Finding::about(
            feature,
            &format!("its branch was merged into {trunk}"),
            command,
        )
    }

    /// The first stage that has gone wrong, unless the work has been taken up again.
    fn stuck_stage(&self, started: &FeatureStages) -> Option<Finding> {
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

        let mut message = format!("{} is {}", stuck.stage, stuck.state.as_str());
        if let Some(reason) = &stuck.reason {
            message = format!("{message}: {reason}");
        }
        let flag = shell_flag("--feature", &started.feature);
        let command = format!("handoff stage start {} {flag}", shell_word(&next.stage));
        let finding = Finding::about(&started.feature, &message, command);
        Some(finding.of_kind("stage").at(self.time_of(stuck.hash)))
    }
}

/// The command, to be run in the project's top in another worktree if `elsewhere` is given.
fn run_in(elsewhere: Option<&Path>, command: String) -> String {
    match elsewhere {
        Some(root) => {
            let start = format!("handoff -C {}", shell_word(&root.to_string_lossy()));
            command.replacen("handoff", &start, 1)
        }
        None => command,
    }
}

fn open_question(question: &Item) -> Finding {
    let feature = question.feature.as_deref().unwrap_or_default();
    let asker = question.role.as_deref().unwrap_or("a handoff");

    let message = format!("{asker} asks: {}", question.text);
    let command = format!("handoff answer {} '…'", question.id);
    let finding = Finding::about(feature, &message, command);
    finding.of_kind("question").at(question.time)
}

fn unshipped_feature(closed: &Unshipped, elsewhere: Option<&Path>) -> Finding {
    let message = if closed.committed {
        "closed but not pushed"
    } else {
        "closed but not committed"
    };

    let command = shell_command("feature close", &[&closed.feature], "");
    let finding = Finding::about(&closed.feature, message, run_in(elsewhere, command));
    finding.of_kind("unshipped").at(closed.time)
}

fn blocked_feature(blocked: &BlockedFeature) -> Finding {
    let blockers = blocked.blockers.join("; ");
    let message = match blocked.status {
        Status::Blocked if blockers.is_empty() => "its handoff says that it is blocked".to_owned(),
        Status::Blocked => format!("its handoff says that it is blocked: {blockers}"),
        _ => format!("its handoff names a blocker: {blockers}"),
    };

    let command = format!(
        "handoff resume {}",
        shell_flag("--feature", &blocked.feature)
    );
    let finding = Finding::about(&blocked.feature, &message, command);
    finding.of_kind("blocked").at(blocked.time)
}

fn unsettled_check(unsettled: &UnsettledCheck) -> Finding {
    let check = &unsettled.check;
    let mut message = match check.exit_code {
        0 if !check.compared => format!("`{}` passed, and may be stale", check.command),
        0 => format!("`{}` passed, but is stale", check.command),
        code => format!("`{}` failed with exit code {code}", check.command),
    };

    if !check.changed.is_empty() {
        message += &format!("; {} changed since", listed(&check.changed));
    }
    if check.exit_code != 0 && !check.output.is_empty() {
        message += &format!(". It ended with:\n{}", check.output);
    }

    let finding = match &unsettled.feature {
        Some(feature) => Finding::about(feature, &message, &unsettled.fix),
        None => Finding::new(message, &unsettled.fix),
    };
    finding.of_kind("check").at(check.time)
}

/// `elsewhere` is the project's top in the session's worktree, if that is not this one.
fn session_that_left_work(session: &OtherSession, elsewhere: Option<&Path>) -> Option<Finding> {
    match session.ended_by {
        EndedBy::Running => return None,
        EndedBy::Exit if session.paths.is_empty() && !session.mid_turn => return None,
        _ => {}
    }

    let flag = shell_flag("--recovered", &session.session_id);
    let command = run_in(elsewhere, format!("handoff resume {flag}"));

    let without_its_words = OtherSession {
        request: None,
        ..session.clone()
    };
    let facts = without_its_words.in_words(Timestamp::now());
    let finding = Finding {
        feature: session.feature.clone(),
        ..Finding::new(format!("{facts} It left no handoff."), command)
    };
    Some(finding.of_kind("session").at(session.time))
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
        causes.push(as_a_clause(&sentence));
    }

    let message = format!("its handoff has drifted: {}", listed(causes));
    let command = format!("handoff drift {}", shell_flag("--feature", feature));
    Finding::about(feature, &message, command)
}

/// A sentence of ours, as it reads within another.
fn as_a_clause(sentence: &str) -> String {
    let clause = sentence.trim_end_matches('.');
    match clause.strip_prefix("The ") {
        Some(rest) => format!("the {rest}"),
        None => clause.to_owned(),
    }
}

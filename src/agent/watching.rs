//! Feeding a session's trail from its hooks.

use serde_json::Value;

use super::moment::{HookAgent, Moment, ToolCall, ToolResult};
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::model::trail::{Seen, Trail, is_a_check, may_change_files};
use crate::operation::UNKNOWN;
use crate::project::host_process;
use crate::trail::Trails;
use crate::transcript;

impl Ledger {
    /// Notes in the session's trail what the moment shows. The hook's answer does not depend on
    /// that, so a failure is only a warning.
    pub(super) fn feed_trail(&self, moment: &Moment, agent: &HookAgent) {
        // A stage's agent needs no trail: its request is our own prompt, and its outputs tell the rest.
        let (Some(session), None) = (&self.caller.session, &agent.stage) else {
            return;
        };
        let mut seen = seen_at(moment, agent);
        // These moments come often, so the slower updates below are left out for them.
        let is_routine = agent.id.is_some() || matches!(moment, Moment::BeforeTool(_));
        if is_routine && seen.is_empty() {
            return;
        }
        let Some(trails) = self.trails() else {
            return;
        };

        let now = Timestamp::now();
        if let [Seen::CommandEnded { command, .. }] = &seen[..]
            && is_a_check(command)
            && let Some(tree) = trails.fingerprint()
        {
            let command = command.clone();
            seen.push(Seen::TreeAfter { command, tree });
        }

        let updated = trails.update(session, |trail| {
            if trail.opened.is_none() || (moment.is_a_start() && !is_routine) {
                self.note_opened(trail, now);
            }
            if !is_routine {
                trail.branch = self.branch_key();
            }
            // In Codex, a subagent's hooks name a transcript of its own.
            if agent.id.is_none() && agent.transcript.is_some() {
                trail.follow_transcript(agent.transcript.clone());
            }
            if matches!(moment, Moment::End | Moment::BeforeClearing) {
                trail.closed = Some(now);
            }
            for seen in seen {
                trails.take_in(trail, seen.at(now), &self.project.cwd);
            }
        });

        match updated {
            Ok(trail) if !is_routine => update_from_git_and_transcript(&trails, trail, moment),
            Ok(_) => {}
            Err(error) => self
                .observer()
                .warning(&format!("cannot keep the session's trail: {error}")),
        }
    }

    fn note_opened(&self, trail: &mut Trail, now: Timestamp) {
        let host = self.caller.host.as_deref().unwrap_or(UNKNOWN);
        host.clone_into(&mut trail.host);
        trail.process = host_process::find(host, &self.project.root);
        trail.branch = self.branch_key();
        trail.opened = Some(now);

        if trail.began.is_none() {
            let repository = self.project.repository.as_ref();
            trail.commit = repository.and_then(|git| git.checkout().commit);
            trail.began = Some(now);
        }
    }
}

/// Does what takes longer than a tool call should wait, at the moments that have time for it.
fn update_from_git_and_transcript(trails: &Trails, mut trail: Trail, moment: &Moment) {
    match moment {
        Moment::Start => trails.remove_old(),
        // By the next turn, a person may have edited files too.
        Moment::Stop | Moment::StopAgain if trail.start_of_uncompared_commands().is_some() => {
            trails.note_changes(&mut trail, &trails.as_stored());
        }
        Moment::End | Moment::BeforeClearing | Moment::Failure { .. } => {
            trails.catch_up(&mut trail);
            trails.note_changes(&mut trail, &trails.as_stored());
        }
        _ => {}
    }
}

fn seen_at(moment: &Moment, agent: &HookAgent) -> Vec<Seen> {
    match moment {
        Moment::BeforeTool(call) => seen_before(call),
        Moment::AfterTool(result) => match seen_after(result) {
            // A subagent's to-do list is not the session's.
            Seen::Todos(_) if agent.id.is_some() => Vec::new(),
            seen => vec![seen],
        },
        _ if agent.id.is_some() => Vec::new(),
        Moment::Request(text) => vec![Seen::Request {
            text: text.clone(),
            anchor: None,
        }],
        Moment::Summarized(summary) => vec![Seen::Summary(summary.clone())],
        Moment::Failure { cause, message } => {
            vec![Seen::Failure {
                cause: cause.clone(),
                message: message.clone(),
            }]
        }
        Moment::Stop | Moment::StopAgain => match &agent.answer {
            Some(answer) => vec![Seen::Answer(answer.clone()), Seen::TurnEnded],
            None => vec![Seen::TurnEnded],
        },
        _ => Vec::new(),
    }
}

fn seen_before(call: &ToolCall) -> Vec<Seen> {
    let mut seen: Vec<_> = call.writes.iter().cloned().map(Seen::Write).collect();
    if let Some(command) = &call.command
        && may_change_files(command)
    {
        seen.push(Seen::CommandBegan {
            command: command.clone(),
            dir: Some(".".to_owned()),
        });
    }
    seen
}

pub(super) fn seen_after(result: &ToolResult) -> Seen {
    let parsed = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_default();
    let input = parsed(&result.input);
    let response = parsed(&result.response);

    transcript::of_hooked_result(&result.tool, &input, &response, result.error.as_deref())
}

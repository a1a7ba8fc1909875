//! Before a tool call: the guard, and the count of what the agent reads and does.

use super::counters::{Counters, Worker, note_path};
use super::guard::Guards;
use super::host_files::is_the_hosts_own;
use super::moment::{HookAgent, HookReply, ToolCall};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::ledger::Ledger;
use crate::model::dispatch::{self, DispatchGuard, default_budget};
use crate::model::guard::{Access, Target};
use crate::model::handoff;
use crate::model::rules::Rule;
use crate::model::trail::may_change_files;
use crate::text::printable;
use crate::text::script::{OurCommand, our_commands};
use crate::{prompt, query};

/// Reads are counted by size alone, as the hook must not open the file.
const BYTES_PER_TOKEN: u64 = 4;
const TOKENS_PER_LINE: u64 = 12;
const ORCHESTRATOR: &str = "orchestrator";

/// What the ledger says about the agent.
struct Standing {
    guards: Guards,
    /// The session's latest handoff.
    handoff: Option<Hash>,
    /// Whether the session has made a dispatch. It is only looked up for a read.
    has_dispatched: bool,
    /// The project's rules. They are only looked up for a write.
    rules: Vec<Rule>,
}

/// A tool call that may go ahead.
struct Allowed<'a> {
    call: &'a ToolCall,
    ours: Vec<OurCommand>,
    /// Whether it is a shell command that does more than look around.
    may_change_files: bool,
    reads: Vec<Target>,
    writes: Vec<Target>,
}

impl Allowed<'_> {
    fn runs(&self, words: &[&str]) -> bool {
        self.ours.iter().any(|ours| ours.starts_with(words))
    }
}

impl Ledger {
    pub(super) fn before_tool(&self, call: &ToolCall, agent: &HookAgent) -> Result<HookReply> {
        let ours = our_commands(call.command.as_deref().unwrap_or_default());
        let claimed = self.claim_for_the_agent(&ours, agent);
        let standing = self.standing(call, agent)?;

        let allowed = Allowed {
            call,
            ours,
            may_change_files: call.command.as_deref().is_some_and(may_change_files),
            reads: self.targets(&call.reads),
            writes: self.targets(&call.writes),
        };
        let writes = allowed.writes.iter().map(|target| (Access::Write, target));
        let reads = allowed.reads.iter().map(|target| (Access::Read, target));
        for (access, target) in writes.chain(reads) {
            if is_the_hosts_own(access, target) {
                continue;
            }
            if let Some(reason) = self.deny(&standing.guards, access, target) {
                return Ok(HookReply::Deny(reason));
            }
        }

        for target in &allowed.reads {
            self.note_read(&standing.guards, target);
        }

        // What a subagent does is the session's work too.
        let worker = Worker::of(agent.id.as_deref());
        if worker.is_subagent() {
            self.update_counters(Worker::Main, |counters| {
                self.count_work(counters, Worker::Main, &standing, &allowed);
            })?;
        }

        let notices = self.update_counters(worker, |counters| {
            self.count_work(counters, worker, &standing, &allowed);
            if claimed.is_some() {
                counters.dispatch = claimed;
            }
            counters.has_dispatched |=
                standing.has_dispatched || allowed.runs(&["dispatch", "new"]);
            counters.tokens_read += self.tokens_read(&allowed);

            let bound = standing.guards.dispatch.as_ref();
            let mut notices = Vec::new();
            notices.extend(untold_rules(counters, &standing.rules, &allowed));
            notices.extend(self.untold_overlaps(counters, &allowed.writes));
            notices.extend(self.budget_warning(counters, bound, worker));
            notices
        })?;
        if notices.is_empty() {
            return Ok(HookReply::Silence);
        }
        Ok(HookReply::Context(notices.join("\n")))
    }

    /// Only the hook knows the host's id for a subagent, so it makes the claim that the agent is
    /// about to make. If that is refused, so is the agent's own command, which says why.
    fn claim_for_the_agent(&self, commands: &[OurCommand], agent: &HookAgent) -> Option<String> {
        self.caller.session.as_ref()?;

        let mut claimed = None;
        for id in commands.iter().filter_map(OurCommand::claimed_dispatch) {
            if self.claim_dispatch(id, agent.id.as_deref()).is_ok() {
                claimed = Some(id.to_owned());
            }
        }
        claimed
    }

    fn standing(&self, call: &ToolCall, agent: &HookAgent) -> Result<Standing> {
        let session = self.caller.session.as_deref();

        self.query(|snapshot| {
            let state = &snapshot.state;
            let rules = if call.writes.is_empty() {
                Vec::new()
            } else {
                query::rules::pinned(snapshot)
            };

            Ok(Standing {
                rules,
                guards: Guards::of(state, session, agent, call),
                handoff: handoff::of_session(state, session),
                has_dispatched: !call.reads.is_empty()
                    && session.is_some_and(|session| dispatch::has_dispatched(state, session)),
            })
        })
    }

    pub(super) fn targets(&self, paths: &[String]) -> Vec<Target> {
        let project = &self.project;
        let target = |path: &String| project.target(&project.cwd, path, self.store.home());
        paths.iter().map(target).collect()
    }

    fn count_work(
        &self,
        counters: &mut Counters,
        worker: Worker,
        standing: &Standing,
        allowed: &Allowed,
    ) {
        // A session saves its work in a handoff, and a subagent in its role's context.
        let (handoff, saving_command) = match worker {
            Worker::Main => (standing.handoff, &["write"][..]),
            Worker::Subagent(_) => (None, &["role", "write"][..]),
        };
        counters.follow_handoff(handoff);
        self.confirm_saving(counters, worker);

        if allowed.call.command.is_some() && allowed.ours.is_empty() {
            counters.unsaved.commands += 1;
        }
        if allowed.may_change_files {
            counters.unsaved.turn.count_command();
        }
        for target in allowed.writes.iter().filter(|target| target.is_inside) {
            self.count_write(counters, &target.real);
        }
        if allowed.runs(saving_command) {
            counters.unsaved.tried_saving = Some(Timestamp::now());
        }
    }

    fn count_write(&self, counters: &mut Counters, path: &String) {
        if self.project.is_ours(path, &self.project.view_places()) {
            note_path(&mut counters.edited_views, path);
        } else {
            note_path(&mut counters.unsaved.written, path);
            note_path(&mut counters.ever_written, path);
            counters.unsaved.turn.count_write(path);
        }

        counters.worktree = self.project.worktree_id();
        counters.last_write = Timestamp::now();
        counters.session.clone_from(&self.caller.session);
    }

    fn tokens_read(&self, allowed: &Allowed) -> u64 {
        let line_limit = allowed.call.line_limit.unwrap_or(u64::MAX);
        let most_per_file = line_limit.saturating_mul(TOKENS_PER_LINE);

        let mut tokens = 0;
        for target in &allowed.reads {
            if let Ok(file) = self.project.root.join(&target.real).metadata() {
                tokens += most_per_file.min(file.len() / BYTES_PER_TOKEN);
            }
        }
        tokens
    }

    /// Tells the agent, once, that it has read more than its budget.
    fn budget_warning(
        &self,
        counters: &mut Counters,
        bound: Option<&DispatchGuard>,
        worker: Worker,
    ) -> Option<String> {
        let (budget, advice) = match bound {
            Some(bound) => (
                bound.token_budget,
                "Finish with what you have, or return the work and say what is left.",
            ),
            None if counters.has_dispatched && worker == Worker::Main => (
                self.orchestrator_budget(),
                "As the orchestrator, delegate now, and read no more files.",
            ),
            None => return None,
        };
        if counters.tokens_read <= budget || counters.was_warned {
            return None;
        }
        counters.was_warned = true;

        let tokens = counters.tokens_read;
        Some(format!(
            "You have read about {tokens} tokens, over your budget of {budget}. {advice}"
        ))
    }

    fn orchestrator_budget(&self) -> u64 {
        let route = self.project.config.roles.get(ORCHESTRATOR);
        let configured = route.and_then(|route| route.token_budget);
        configured.unwrap_or_else(|| default_budget(ORCHESTRATOR))
    }
}

/// The rules about the files that are being written, unless the agent has had them before.
fn untold_rules(counters: &mut Counters, rules: &[Rule], allowed: &Allowed) -> Option<String> {
    let mut untold = Vec::new();
    for rule in rules {
        let is_about = |target: &Target| target.is_inside && rule.covers(&target.real);
        if !counters.told_rules.contains(&rule.id) && allowed.writes.iter().any(is_about) {
            counters.told_rules.push(rule.id.clone());
            untold.push(rule);
        }
    }

    if untold.is_empty() {
        return None;
    }
    Some(printable(&prompt::rules::before_writing(&untold)).into_owned())
}

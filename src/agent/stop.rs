//! When an agent stops: its edits are recorded, and it may be asked, once, for what it owes.

use std::mem;

use super::counters::{Counters, Worker};
use super::moment::HookAgent;
use crate::error::Result;
use crate::event::Hash;
use crate::ledger::{Inputs, Ledger};
use crate::model::dispatch::{self, DispatchSummary};
use crate::model::feature::Feature;
use crate::model::handoff;
use crate::model::role::Role;
use crate::operation::Context;
use crate::project::config::AskAtStop;
use crate::prompt;
use crate::query::roles::feature_at_hand;
use crate::query::stages::unwritten_outputs;
use crate::text::{listed, shell_flag};

/// How things stand once the agent's edits to views are in the ledger.
struct Stopped<'a> {
    worker: Worker<'a>,
    counters: Counters,
    /// The session's latest handoff.
    handoff: Option<Hash>,
    /// The feature that the agent is taken to work on.
    feature: Option<String>,
    /// Whether a subagent has written its role's file by hand, which saves its work.
    has_saved_by_hand: bool,
}

impl Ledger {
    /// The request for a handoff or a role's context, if the agent owes one and was not yet asked.
    pub(super) fn ask_for_what_is_owed(&self, agent: &HookAgent) -> Result<Option<String>> {
        let stopped = self.record_edits_and_update_counters(agent)?;
        if !self.owes_something(agent, &stopped)? {
            return Ok(None);
        }
        let Some(request) = self.request_to_save(agent, &stopped)? else {
            return Ok(None);
        };

        // The request is made only once it is noted, or else it could repeat at every stop.
        let was_asked = self.update_counters(stopped.worker, |counters| {
            self.clear_what_is_saved(counters, &stopped);
            mem::replace(&mut counters.unsaved.was_asked, true)
        })?;
        Ok((!was_asked).then_some(request))
    }

    fn owes_something(&self, agent: &HookAgent, stopped: &Stopped) -> Result<bool> {
        let counters = &stopped.counters;
        if stopped.worker == Worker::Main {
            return self.is_a_handoff_due(agent, counters);
        }

        // A subagent that has changed nothing has nothing to hand on but its answer. One with a
        // dispatch may do its work through the shell.
        let has_worked = !counters.unsaved.written.is_empty()
            || (counters.dispatch.is_some()
                && !counters.has_handed_off
                && counters.unsaved.turn.has_run_commands);
        let may_ask = self.project.config.hooks.ask_at_stop != AskAtStop::Never;
        Ok(has_worked && may_ask && !agent.is_read_only)
    }

    pub(super) fn record_edited_views(&self, agent: &HookAgent) -> Result<()> {
        self.record_edits_and_update_counters(agent)?;
        Ok(())
    }

    /// The main agent's counters, less what has reached the ledger.
    pub(super) fn up_to_date_counters(&self) -> Result<Counters> {
        let main_agent = HookAgent::default();
        let stopped = self.record_edits_and_update_counters(&main_agent)?;
        Ok(stopped.counters)
    }

    fn record_edits_and_update_counters<'a>(&self, agent: &'a HookAgent) -> Result<Stopped<'a>> {
        let worker = Worker::of(agent.id.as_deref());
        let mut counters = self.counters(worker);
        let has_edited = !counters.edited_views.is_empty();
        let feature_of = |cx: &Context| agent.feature.clone().or_else(|| feature_at_hand(cx));

        let mut inputs = Inputs::everyday().and_roles_of(feature_of);
        if has_edited {
            inputs = inputs.edited_by(self.caller.session.clone());
        }
        let (handoff, feature) = self.inspect_after_edits(&inputs, |cx| {
            Ok((handoff::of_session(cx.state, cx.session()), feature_of(cx)))
        })?;

        // A role's file may lie in a task folder that the ledger has not heard of.
        let mut has_edited_a_role = false;
        for path in &counters.edited_views {
            if let Some((task_dir, _)) = path.rsplit_once("/.context/") {
                let task_dir = self.project.root.join(task_dir);
                self.role_contexts(None, Some(&task_dir.to_string_lossy()))?;
                has_edited_a_role = true;
            }
        }

        let mut stopped = Stopped {
            worker,
            counters: Counters::default(),
            handoff,
            feature,
            has_saved_by_hand: worker.is_subagent() && has_edited_a_role,
        };
        let before = counters.clone();
        self.clear_what_is_saved(&mut counters, &stopped);
        if counters != before {
            self.update_counters(worker, |stored| self.clear_what_is_saved(stored, &stopped))?;
        }
        stopped.counters = counters;
        Ok(stopped)
    }

    /// Takes out of the counters what has reached the ledger by now.
    fn clear_what_is_saved(&self, counters: &mut Counters, stopped: &Stopped) {
        counters.edited_views.clear();
        counters.follow_handoff(match stopped.worker {
            Worker::Main => stopped.handoff,
            Worker::Subagent(_) => None,
        });
        self.confirm_saving(counters, stopped.worker);
        if stopped.has_saved_by_hand {
            counters.note_saved();
        }
    }

    /// The words that ask the agent to save its work; `None` if the ledger could not take it.
    fn request_to_save(&self, agent: &HookAgent, stopped: &Stopped) -> Result<Option<String>> {
        // Taking the lock shows that the store can be written.
        if self.store.exists() {
            self.store.write()?;
        }

        let (is_damaged, own, bound) = self.inspect(|cx| {
            let state = cx.state;
            let dispatch = stopped.counters.dispatch.as_ref();
            let bound = dispatch.and_then(|id| dispatch::require(state, id).ok());
            let own = handoff::session_feature(state, cx.session(), &cx.branch)
                .or_else(|| handoff::briefed_feature(state, &cx.briefing(), &cx.branch));
            Ok((cx.snapshot.saw_damage(), own, bound))
        })?;
        if is_damaged {
            return Ok(None);
        }

        let feature = stopped.feature.as_deref();
        match stopped.worker {
            Worker::Main => Ok(Some(self.handoff_request(own.as_ref(), stopped))),
            Worker::Subagent(_) => {
                self.context_request(agent, bound.map(|record| record.summary), feature)
            }
        }
    }

    /// `own` is the feature that the session has written, else the one that it was briefed on.
    fn handoff_request(&self, own: Option<&Feature>, stopped: &Stopped) -> String {
        let write = format!("handoff write{}", self.session_flag());
        let at_hand = stopped.feature.as_deref();

        let command = match (own.filter(|own| own.is_open()), at_hand) {
            (Some(own), _) if stopped.handoff.is_some() => {
                format!("{write} {} --add", shell_flag("--feature", &own.name))
            }
            (Some(briefed), Some(open)) if briefed.name == open => format!(
                "(if this work is not feature {open}, give --new --task '…' in place of \
                 --feature and --add)\n{write} {} --add",
                shell_flag("--feature", open)
            ),
            (_, Some(open)) => format!(
                "(if this work continues feature {open}, give {} --add)\n{write} --task '…'",
                shell_flag("--feature", open)
            ),
            (_, None) => format!("{write} --task '…'"),
        };

        format!(
            "Record a handoff for the next agent. Give hints, not file contents; \
             --done TEXT for each earlier step that is finished; and --status done if nothing is \
             left:\n\
             {command} --accomplished '…' --next-steps '…' --key-files 'PATH — why'\n\
             Then give the user your answer again, in full."
        )
    }

    fn context_request(
        &self,
        agent: &HookAgent,
        bound: Option<DispatchSummary>,
        feature: Option<&str>,
    ) -> Result<Option<String>> {
        let role = match (bound, agent.role.as_deref(), feature) {
            (Some(bound), ..) => Role::new(bound.agent)
                .scope(bound.id)
                .feature(bound.feature),
            (None, Some(role), Some(feature)) if !role.is_empty() => {
                Role::new(role).feature(feature)
            }
            _ => return Ok(None),
        };
        // A dispatch's context is its agent's alone, so one that exists is the one that is owed.
        let context = self.role_context(&role)?;
        if role.scope.is_some() && context.exists {
            return Ok(None);
        }

        Ok(Some(format!(
            "Save your role context:\n\
             {}{} --status completed --completed-steps '…' --findings '…'\n\
             Then give your answer again, in full.",
            prompt::role::command("write", &context),
            self.session_flag()
        )))
    }

    /// Reminds a stage's agent, once, of the outputs that it has not written.
    pub(super) fn ask_for_missing_outputs(
        &self,
        agent: &HookAgent,
        stage: &str,
    ) -> Result<Option<String>> {
        let feature = agent.feature.as_deref();
        let missing =
            self.query(|snapshot| unwritten_outputs(snapshot, &self.project, feature, stage))?;
        if missing.is_empty() {
            return Ok(None);
        }

        let was_asked = self.update_counters(Worker::Main, |counters| {
            mem::replace(&mut counters.unsaved.was_asked, true)
        })?;
        if was_asked {
            return Ok(None);
        }

        let missing = listed(missing);
        Ok(Some(format!(
            "The stage is not finished until you have written {missing}."
        )))
    }
}

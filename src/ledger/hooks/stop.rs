//! When an agent stops: its edits are recorded, and it may be asked, once, for what it owes.

use super::HookAgent;
use super::counters::{Counters, MOST_PATHS};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::model::oversight::{self, ChangesNoted};
use crate::model::role::Role;
use crate::model::{Draft, dispatch, handoff};
use crate::text::{listed, shell_flag};

impl Ledger {
    pub(super) fn at_stop(&self, agent: &HookAgent, may_ask: bool) -> Result<Option<String>> {
        let (id, mut counters) = (agent.id.as_deref(), self.counters(agent.id.as_deref()));
        let has_edited = !counters.edited_views.is_empty();
        let (handoff, feature) = self.look(|work| {
            work.editor = self.session.clone().filter(|_| has_edited);
            work.absorb_views()?;
            let feature = agent
                .feature
                .clone()
                .or_else(|| work.feature_at_hand().ok());
            feature
                .iter()
                .try_for_each(|feature| work.absorb_roles(feature, None))?;
            Ok((
                work.ask(|snapshot| {
                    Ok(handoff::of_session(
                        &snapshot.state,
                        self.session.as_deref(),
                    ))
                })?,
                feature,
            ))
        })?;
        let task_dirs: Vec<_> = counters
            .edited_views
            .iter()
            .filter_map(|path| Some(path.rsplit_once("/.context/")?.0))
            .collect();
        task_dirs.iter().try_for_each(|dir| {
            self.role_contexts(None, Some(&self.project.root.join(dir).to_string_lossy()))
                .map(drop)
        })?;
        let has_saved = id.is_some() && !task_dirs.is_empty();
        let settle = |counters: &mut Counters| {
            counters.edited_views.clear();
            counters.follow(handoff.filter(|_| id.is_none()));
            self.confirm_saving(counters, id.is_some());
            if has_saved {
                counters.hand_off();
            }
        };
        settle(&mut counters);
        let owes = counters.stretch.is_real_work()
            && (id.is_none() || !counters.stretch.written.is_empty())
            || (counters.dispatch.is_some() && !counters.has_handed_off);
        let request = (owes
            && may_ask
            && !counters.stretch.was_asked
            && self.project.config.hooks.ask_at_stop)
            .then(|| self.request(agent, &counters, feature))
            .transpose()?
            .flatten();
        if request.is_none() && !has_edited {
            return Ok(None);
        }
        // Only a request that is known to be the last may be made, or it could repeat without end.
        self.count(id, |counters| {
            settle(counters);
            request.filter(|_| !std::mem::replace(&mut counters.stretch.was_asked, true))
        })
    }

    /// None if the ledger could not take what is asked for.
    fn request(
        &self,
        agent: &HookAgent,
        counters: &Counters,
        feature: Option<String>,
    ) -> Result<Option<String>> {
        let (is_damaged, own, bound) = self.transact(|work| {
            work.ask(|snapshot| {
                let state = &snapshot.state;
                let bound = counters
                    .dispatch
                    .as_ref()
                    .and_then(|id| dispatch::require(state, id).ok());
                Ok((
                    snapshot.saw_damage(),
                    handoff::session_feature(state, self.session.as_deref()),
                    bound.map(|record| record.summary),
                ))
            })
        })?;
        let session = self.session_flag();
        if is_damaged {
            return Ok(None);
        }
        if agent.id.is_none() {
            let which = match (own.filter(|own| own.is_open()), feature) {
                (Some(own), _) => format!(
                    "handoff write{session} {} --update",
                    shell_flag("--feature", &own.name)
                ),
                (None, Some(open)) => format!(
                    "(if this work continues feature {open}, add {} --update)\nhandoff write{session} --task '…'",
                    shell_flag("--feature", &open)
                ),
                (None, None) => format!("handoff write{session} --task '…'"),
            };
            return Ok(Some(format!(
                "Record a handoff for the next agent, then stop. Give hints, not file contents, and --status done if nothing is left:\n{which} --accomplished '…' --next-steps '…' --key-files 'PATH — why'"
            )));
        }
        let role = match (
            bound,
            agent
                .role
                .as_ref()
                .filter(|role| !role.is_empty())
                .zip(feature),
        ) {
            (Some(bound), _) => Role::new(bound.agent)
                .scope(bound.id)
                .feature(bound.feature),
            (None, Some((role, feature))) => Role::new(role).feature(feature),
            (None, None) => return Ok(None),
        };
        let context = self.role_context(&role)?;
        let command = crate::prompt::role::command("write", &context);
        Ok((role.scope.is_none() || !context.exists).then(|| format!("Save your role context, then give your answer again:\n{command}{session} --status completed --completed-steps '…' --findings '…'")))
    }

    pub(super) fn missing_outputs(&self, agent: &HookAgent) -> Result<Option<String>> {
        let missing = self.look(|work| {
            work.unwritten_outputs(
                agent.feature.as_deref(),
                agent.stage.as_deref().unwrap_or_default(),
            )
        })?;
        if missing.is_empty() {
            return Ok(None);
        }
        let is_first = self.count(None, |counters| {
            !std::mem::replace(&mut counters.stretch.was_asked, true)
        })?;
        Ok(is_first.then(|| {
            format!(
                "The stage is not finished until you have written {}.",
                listed(missing)
            )
        }))
    }

    /// Records which files have changed in this session since its last handoff.
    pub(super) fn note_changes(&self, is_end: bool) -> Result<()> {
        self.at_stop(&HookAgent::default(), false)?;
        let (mut counters, baseline) = (self.counters(None), self.session_baseline());
        let (handoff, noted) = self.look(|work| {
            work.ask(|snapshot| {
                Ok((
                    handoff::of_session(&snapshot.state, self.session.as_deref()),
                    oversight::loose_changes(
                        &snapshot.state,
                        &self.project.worktree_id(),
                        &work.line,
                    ),
                ))
            })
        })?;
        counters.follow(handoff);
        self.confirm_saving(&mut counters, false);
        let mut paths: indexmap::IndexSet<_> = counters.stretch.written.iter().cloned().collect();
        // A shell command may have changed anything, and only git can say what.
        if let Some(baseline) = baseline
            .as_ref()
            .filter(|_| !counters.has_handed_off || counters.stretch.is_real_work())
        {
            paths.extend(self.project.changes_since(baseline)?.into_keys());
        }
        let body = ChangesNoted {
            paths: paths.into_iter().take(MOST_PATHS).collect(),
            since_commit: baseline.and_then(|baseline| baseline.commit),
        };
        if !body.paths.is_empty()
            && noted
                .is_none_or(|noted| noted.paths != body.paths || noted.session_id != self.session)
        {
            self.transact(|work| work.conclude(Draft::new(None, &body)))?;
        }
        if is_end {
            self.drop_counters();
        }
        Ok(())
    }
}

//! A dispatch's events as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Allowance, DispatchGuard, DispatchState, DispatchSummary, Manifest, Record, bound_key,
    dispatcher_key, ended_key, guard_key, id_of, out_key, records,
};
use crate::event::{Event, Hash, Timestamp};
use crate::model::changes::Baseline;
use crate::model::handoff::FileHash;
use crate::model::workflow::is_approval;
use crate::model::{
    Action, Concern, Mentions, State, Step, StepKind, StepOutput, clash, index, provenance,
};
use crate::text::{counted, excerpt, listed};

/// A manifest with its defaults and scope tokens resolved.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// The manifest.
    pub manifest: Manifest,
    /// The estimated size of its reading list.
    pub estimated_tokens: u64,
    /// What the files of that list held.
    pub inputs: Vec<FileHash>,
    /// What the guard allows.
    pub allowance: Allowance,
}

impl Terms {
    fn mentions(&self) -> Mentions {
        let files = &self.manifest.files;
        Mentions::none()
            .role(&self.manifest.agent)
            .paths(files.must_read.iter().flatten())
            .paths(&files.reference_only)
            .paths(&files.must_not_touch)
            .files(&self.inputs)
    }

    fn bind(&self, state: &mut State, event: &Event, record: &mut Record) {
        let (summary, manifest) = (&mut record.summary, &self.manifest);
        (summary.agent, summary.task) = (manifest.agent.clone(), excerpt(&manifest.task, 120));
        (summary.estimated_tokens, summary.token_budget) = (
            self.estimated_tokens,
            manifest.token_budget.unwrap_or_default(),
        );
        record.terms = event.hash();
        state.update(guard_key(&summary.id).and(event.feature()), |guard| {
            *guard = DispatchGuard {
                id: summary.id.clone(),
                feature: summary.feature.clone(),
                agent: summary.agent.clone(),
                skills: manifest.skills().to_vec(),
                token_budget: summary.token_budget,
                allowance: self.allowance.clone(),
                since: guard.since,
            };
            // The id is known only now, and is the scope of the role's context.
            guard
                .allowance
                .writes
                .own
                .iter_mut()
                .for_each(|path| *path = path.replace("<dispatch_id>", &summary.id));
        });
    }
}

impl Record {
    fn save(self, state: &mut State, event: &Event) {
        let (id, feature) = (self.summary.id.clone(), event.feature());
        let binding = self
            .session
            .as_ref()
            .map(|session| bound_key(session, self.agent_id.as_deref()).order(self.first));
        if self.summary.state.is_out() {
            state.put(out_key().and(feature).order(self.first), id.clone());
            binding
                .into_iter()
                .for_each(|key| state.put(key, id.clone()));
        } else {
            state.remove(out_key().and(feature).order(self.first));
            state.remove(guard_key(&id).and(feature));
            binding.into_iter().for_each(|key| state.remove(key));
        }
        match self.summary.state {
            DispatchState::Violated => state.put(
                super::violated_key().and(feature).order(self.first),
                id.clone(),
            ),
            _ if self.returned.is_some() => {
                state.remove(super::violated_key().and(feature).order(self.first))
            }
            _ => {}
        }
        state.put(records().and(&id).and(feature), self);
    }
}

/// Changes a dispatch of the event's feature, if it is in a state that `fits`.
fn change(
    state: &mut State,
    event: &Event,
    dispatch: Hash,
    fits: impl Fn(DispatchState) -> bool,
    change: impl FnOnce(&mut State, &mut Record),
) {
    let id = id_of(dispatch);
    let Some(mut record) = state.get(&records().and(&id).and(event.feature())) else {
        return;
    };
    if !fits(record.summary.state) {
        let message = format!(
            "dispatch {id} was {} when {} arrived",
            record.summary.state.as_str(),
            event.header().kind
        );
        return clash::note(state, event, &id, message);
    }
    let was_out = record.summary.state.is_out();
    clash::settle(state, event, &id);
    change(state, &mut record);
    if was_out && !record.summary.state.is_out() {
        state.put(ended_key(&record.worktree).order(event.order()), id);
    }
    record.save(state, event);
}

/// A manifest was made for a subagent. Its id is the first eight digits of this event's hash.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DispatchCreated {
    /// The manifest, and what follows from it.
    pub terms: Terms,
    /// How the worktree stood.
    pub baseline: Baseline,
    /// When that was looked at.
    pub since: Timestamp,
}

impl Action for DispatchCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        let (id, header) = (id_of(event.hash()), event.header());
        state.update(guard_key(&id).and(event.feature()), |guard| {
            guard.since = self.since
        });
        let mut record = Record {
            summary: DispatchSummary {
                id,
                feature: event.feature().to_owned(),
                created: header.time,
                ..Default::default()
            },
            first: event.order(),
            made_in: header.session.clone(),
            baseline: event.hash(),
            worktree: header.worktree.clone().unwrap_or_default(),
            ..Record::default()
        };
        header
            .session
            .iter()
            .for_each(|session| state.put(dispatcher_key(session).and(event.feature()), true));
        self.terms.bind(state, event, &mut record);
        record.save(state, event);
    }

    fn describe(&self) -> String {
        format!(
            "dispatched {}: {}",
            self.terms.manifest.agent,
            excerpt(&self.terms.manifest.task, 100)
        )
    }

    fn blank(&mut self) {
        self.terms.manifest.blank();
    }

    fn mentions(&self) -> Mentions {
        self.terms.mentions()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn step(&self, event: &Event) -> Option<Step> {
        Some(Step {
            kind: StepKind::Dispatch {
                created: event.hash(),
            },
            role: self.terms.manifest.agent.clone(),
            outputs: Vec::new(),
        })
    }
}

/// A manifest was widened.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DispatchAmended {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// The whole manifest as it is now.
    pub terms: Terms,
}

impl Action for DispatchAmended {
    fn apply(&self, state: &mut State, event: &Event) {
        let fits = |now: DispatchState| now.is_out() || now == DispatchState::Violated;
        change(state, event, self.dispatch, fits, |state, record| {
            self.terms.bind(state, event, record)
        });
    }

    fn describe(&self) -> String {
        format!("amended the manifest of dispatch {}", id_of(self.dispatch))
    }

    fn blank(&mut self) {
        self.terms.manifest.blank();
    }

    fn mentions(&self) -> Mentions {
        self.terms.mentions()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// The header's actor, session and worktree took a dispatch on.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DispatchClaimed {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// The host's id for the subagent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// How this worktree stood, if it is not the one where the dispatch was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// When that was looked at.
    pub since: Timestamp,
}

impl Action for DispatchClaimed {
    fn apply(&self, state: &mut State, event: &Event) {
        let header = event.header();
        change(
            state,
            event,
            self.dispatch,
            DispatchState::is_out,
            |state, record| {
                let is_other = |known: &Option<String>, given: &Option<String>| {
                    known.is_some() && given.is_some() && known != given
                };
                if is_other(&record.session, &header.session)
                    || is_other(&record.agent_id, &self.agent_id)
                {
                    return clash::note(
                        state,
                        event,
                        &record.summary.id,
                        format!(
                            "dispatch {} was claimed twice, and the first counts",
                            record.summary.id
                        ),
                    );
                }
                record.session.iter().for_each(|session| {
                    state.remove(bound_key(session, record.agent_id.as_deref()).order(record.first))
                });
                record.session = record.session.take().or_else(|| header.session.clone());
                record.agent_id = record.agent_id.take().or_else(|| self.agent_id.clone());
                record.summary.claimed_by = Some(header.actor.clone())
                    .filter(|actor| actor != "unknown")
                    .or(record.summary.claimed_by.take());
                record.summary.state = DispatchState::Claimed;
                if self.baseline.is_some() {
                    (record.baseline, record.worktree) =
                        (event.hash(), header.worktree.clone().unwrap_or_default());
                    state.update(
                        guard_key(&record.summary.id).and(event.feature()),
                        |guard| guard.since = self.since,
                    );
                }
            },
        );
    }

    fn describe(&self) -> String {
        format!("claimed dispatch {}", id_of(self.dispatch))
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// A dispatch was called off.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DispatchCancelled {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Action for DispatchCancelled {
    fn apply(&self, state: &mut State, event: &Event) {
        let fits = |now: DispatchState| now.is_out() || now == DispatchState::Violated;
        change(state, event, self.dispatch, fits, |_, record| {
            record.summary.state = DispatchState::Cancelled
        });
    }

    fn describe(&self) -> String {
        format!(
            "cancelled dispatch {}{}",
            id_of(self.dispatch),
            self.reason
                .as_ref()
                .map(|reason| format!(": {}", excerpt(reason, 120)))
                .unwrap_or_default()
        )
    }

    fn blank(&mut self) {
        self.reason = None;
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// A subagent's work came back.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DispatchReturned {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// The kind of agent.
    pub role: String,
    /// The files that it says it changed.
    pub files: Vec<String>,
    /// What it says of its checks.
    pub verification: String,
    /// The files that did change, apart from those that belong to other dispatches.
    pub changed: Vec<String>,
    /// Those of them that it must not have changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<String>,
    /// What its changed files hold, where it claimed them.
    pub outputs: Vec<FileHash>,
    /// The name of the index's view, if this makes the index.
    #[serde(default)]
    pub index_file: String,
}

impl Action for DispatchReturned {
    fn apply(&self, state: &mut State, event: &Event) {
        let fits = |now| !matches!(now, DispatchState::Verified | DispatchState::Cancelled);
        change(state, event, self.dispatch, fits, |state, record| {
            record.summary.state = if self.violations.is_empty() {
                DispatchState::Returned
            } else {
                DispatchState::Violated
            };
            (record.returned, record.summary.verdict) = (Some(event.hash()), None);
            provenance::produced(state, event, &self.changed);
            index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
        });
    }

    fn describe(&self) -> String {
        let returned = format!(
            "returned dispatch {} with {}",
            id_of(self.dispatch),
            counted(self.changed.len(), "changed file")
        );
        if self.violations.is_empty() {
            returned
        } else {
            format!(
                "{returned}, of which it must not touch {}",
                listed(&self.violations)
            )
        }
    }

    fn blank(&mut self) {
        self.verification.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .paths(&self.files)
            .paths(&self.changed)
            .files(&self.outputs)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn step(&self, _event: &Event) -> Option<Step> {
        Some(Step {
            kind: StepKind::Dispatch {
                created: self.dispatch,
            },
            role: self.role.clone(),
            outputs: StepOutput::all_of(&self.outputs),
        })
    }
}

/// The verification agent gave its word on a dispatch.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DispatchVerified {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// Only approved, pass or passed approves.
    pub verdict: String,
    /// What it found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}

impl Action for DispatchVerified {
    fn apply(&self, state: &mut State, event: &Event) {
        let approves = is_approval(&self.verdict);
        let fits = |now: DispatchState| {
            !now.is_out()
                && now != DispatchState::Cancelled
                && (!approves || now != DispatchState::Violated)
        };
        change(state, event, self.dispatch, fits, |_, record| {
            record.summary.verdict = Some(excerpt(&self.verdict, 80));
            if record.summary.state != DispatchState::Violated {
                record.summary.state = if approves {
                    DispatchState::Verified
                } else {
                    DispatchState::Rejected
                };
            }
        });
    }

    fn describe(&self) -> String {
        format!(
            "verified dispatch {}: {}",
            id_of(self.dispatch),
            excerpt(&self.verdict, 80)
        )
    }

    fn blank(&mut self) {
        self.notes = None;
        if !is_approval(&self.verdict) {
            self.verdict = "rejected".to_owned();
        }
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

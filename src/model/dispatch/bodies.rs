//! A dispatch's events as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Allowance, DispatchGuard, DispatchState, DispatchSummary, Manifest, Record, bound_key,
    dispatcher_key, ended_key, guard_key, id_of, out_key, records, violated_key,
};
use crate::event::{Event, Hash, Timestamp};
use crate::model::changes::Baseline;
use crate::model::handoff::FileHash;
use crate::model::names::UNKNOWN;
use crate::model::workflow::is_approval;
use crate::model::{
    Action, Concern, Key, Mentions, State, Step, StepKind, StepOutput, clash, index, provenance,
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

    /// Makes these the dispatch's terms, in its record and in its guard.
    fn bind(&self, state: &mut State, event: &Event, record: &mut Record) {
        let manifest = &self.manifest;
        let summary = &mut record.summary;
        summary.agent = manifest.agent.clone();
        summary.task = excerpt(&manifest.task, 120);
        summary.estimated_tokens = self.estimated_tokens;
        summary.token_budget = manifest.token_budget.unwrap_or_default();
        record.terms = event.hash();

        // The id is known only now, and is part of the path of the agent's role context.
        let mut allowance = self.allowance.clone();
        for path in &mut allowance.writes.own {
            *path = path.replace("<dispatch_id>", &summary.id);
        }

        state.update(guard_key(&summary.id).and(event.feature()), |guard| {
            *guard = DispatchGuard {
                id: summary.id.clone(),
                feature: summary.feature.clone(),
                agent: summary.agent.clone(),
                skills: manifest.skills().to_vec(),
                token_budget: summary.token_budget,
                allowance,
                since: guard.since,
            };
        });
    }
}

/// Whether two names are both known, and differ.
pub(super) fn names_differ(known: Option<&str>, given: Option<&str>) -> bool {
    known.is_some() && given.is_some() && known != given
}

/// Its key among the dispatches of the agent that claimed it, if that agent's session is known.
fn binding_key(record: &Record) -> Option<Key<String>> {
    let session = record.session.as_deref()?;
    Some(bound_key(session, record.agent_id.as_deref()).order(record.first))
}

/// Tells the guard from when a new file may be the agent's own.
fn set_since(state: &mut State, event: &Event, id: &str, since: Timestamp) {
    state.update(guard_key(id).and(event.feature()), |guard| {
        guard.since = since;
    });
}

/// Stores the record, and keeps the lists that point to it in step.
fn save(state: &mut State, event: &Event, record: Record) {
    let id = record.summary.id.clone();
    let feature = event.feature();

    let out = out_key().and(feature).order(record.first);
    if record.summary.state.is_out() {
        state.put(out, id.clone());
        if let Some(binding) = binding_key(&record) {
            state.put(binding, id.clone());
        }
    } else {
        state.remove(out);
        state.remove(guard_key(&id).and(feature));
        if let Some(binding) = binding_key(&record) {
            state.remove(binding);
        }
    }

    let violated = violated_key().and(feature).order(record.first);
    if record.summary.state == DispatchState::Violated {
        state.put(violated, id.clone());
    } else if record.returned.is_some() {
        state.remove(violated);
    }

    state.put(records().and(&id).and(feature), record);
}

/// Changes a dispatch of the event's feature, if it is in a state that `fits`. Otherwise the event
/// has crossed with another machine's, and is noted as a clash.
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

    let before = record.summary.state;
    if !fits(before) {
        let kind = &event.header().kind;
        let message = format!("dispatch {id} was {} when {kind} arrived", before.as_str());
        clash::note(state, event, &id, message);
        return;
    }

    clash::settle(state, event, &id);
    change(state, &mut record);

    if before.is_out() && !record.summary.state.is_out() {
        state.put(ended_key(&record.worktree).order(event.order()), id);
    }
    save(state, event, record);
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
        let header = event.header();
        let id = id_of(event.hash());
        set_since(state, event, &id, self.since);

        if let Some(session) = &header.session {
            state.put(dispatcher_key(session).and(event.feature()), true);
        }

        let summary = DispatchSummary {
            id,
            feature: event.feature().to_owned(),
            created: header.time,
            ..DispatchSummary::default()
        };
        let mut record = Record {
            summary,
            first: event.order(),
            made_in: header.session.clone(),
            baseline: event.hash(),
            worktree: header.worktree.clone().unwrap_or_default(),
            ..Record::default()
        };
        self.terms.bind(state, event, &mut record);
        save(state, event, record);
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
        let fits = DispatchState::is_unsettled;
        change(state, event, self.dispatch, fits, |state, record| {
            self.terms.bind(state, event, record);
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

impl DispatchClaimed {
    /// A second claim by the same agent adds what the first did not say of it.
    fn claim(&self, state: &mut State, event: &Event, record: &mut Record) {
        let header = event.header();
        let id = record.summary.id.clone();

        if names_differ(record.session.as_deref(), header.session.as_deref())
            || names_differ(record.agent_id.as_deref(), self.agent_id.as_deref())
        {
            let message = format!("dispatch {id} was claimed twice, and the first counts");
            clash::note(state, event, &id, message);
            return;
        }

        // The key holds the names that are about to change. Saving the record puts the new one.
        if let Some(binding) = binding_key(record) {
            state.remove(binding);
        }
        if record.session.is_none() {
            record.session.clone_from(&header.session);
        }
        if record.agent_id.is_none() {
            record.agent_id.clone_from(&self.agent_id);
        }
        if header.actor != UNKNOWN {
            record.summary.claimed_by = Some(header.actor.clone());
        }
        record.summary.state = DispatchState::Claimed;

        if self.baseline.is_some() {
            record.baseline = event.hash();
            record.worktree = header.worktree.clone().unwrap_or_default();
            set_since(state, event, &id, self.since);
        }
    }
}

impl Action for DispatchClaimed {
    fn apply(&self, state: &mut State, event: &Event) {
        let fits = DispatchState::is_out;
        change(state, event, self.dispatch, fits, |state, record| {
            self.claim(state, event, record);
        });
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
        let fits = DispatchState::is_unsettled;
        change(state, event, self.dispatch, fits, |_, record| {
            record.summary.state = DispatchState::Cancelled;
        });
    }

    fn describe(&self) -> String {
        let id = id_of(self.dispatch);
        match &self.reason {
            Some(reason) => format!("cancelled dispatch {id}: {}", excerpt(reason, 120)),
            None => format!("cancelled dispatch {id}"),
        }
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
        let fits = DispatchState::is_returnable;
        change(state, event, self.dispatch, fits, |state, record| {
            record.summary.state = if self.violations.is_empty() {
                DispatchState::Returned
            } else {
                DispatchState::Violated
            };
            record.summary.verdict = None;
            record.returned = Some(event.hash());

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
        let fits = |now| match now {
            DispatchState::Open | DispatchState::Claimed | DispatchState::Cancelled => false,
            DispatchState::Violated => !approves,
            DispatchState::Returned | DispatchState::Verified | DispatchState::Rejected => true,
        };

        change(state, event, self.dispatch, fits, |_, record| {
            let summary = &mut record.summary;
            summary.verdict = Some(excerpt(&self.verdict, 80));

            // A violation stays in sight until it is undone or allowed, whatever the verdict.
            if approves {
                summary.state = DispatchState::Verified;
            } else if summary.state != DispatchState::Violated {
                summary.state = DispatchState::Rejected;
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

//! The events that make, widen, claim and cancel a dispatch, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{
    binding_key, change, dispatcher_key, guard_key, id_of, require, save, set_since,
};
use super::guard::{Allowance, DispatchGuard};
use super::manifest::Manifest;
use super::record::{DispatchState, DispatchSummary, Record, names_differ};
use crate::event::{Event, Hash, Timestamp};
use crate::model::changes::Baseline;
use crate::model::handoff::FileHash;
use crate::model::names::UNKNOWN;
use crate::model::{Action, Concern, Mentions, State, Step, StepKind, clash};
use crate::text::excerpt;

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
        record.was_claimed = true;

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
        let worktree = event.header().worktree.as_deref().unwrap_or_default();
        let is_cancellable = require(state, &id_of(self.dispatch))
            .is_ok_and(|record| record.is_cancellable_from(worktree));

        let fits = |_| is_cancellable;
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

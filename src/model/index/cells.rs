//! An index as the state keeps it: a head, a cell for each agent, and one for each output.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::{AgentWork, ContextIndex, Metadata};
use crate::error::{Error, Result};
use crate::event::{Hash, Order, Timestamp};
use crate::model::{Key, State, views};
use crate::text::names::file_stem;
use crate::text::shell_command;

/// The name under which indexes claim their files.
pub(super) const FOLDER: &str = ":index";

/// An index apart from its agents' work.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Head {
    pub feature: String,
    /// The view's name, without its folder and extension.
    pub file: String,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub context_files: IndexSet<String>,
    pub reference_files: IndexSet<String>,
}

/// An agent's work apart from its outputs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    /// The event that first listed it, and its place among that event's agents.
    pub(super) first: (Order, usize),
    pub metadata: Metadata,
    pub(super) updated: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    pub path: String,
    /// What it held when it was added, if that is known.
    pub hash: Option<Hash>,
}

pub(super) fn heads() -> Key<Head> {
    Key::table("index")
}

pub(super) fn agents_key(feature: &str) -> Key<Agent> {
    Key::table("index-agent").and(feature)
}

pub(super) fn outputs_key(feature: &str, agent: &str) -> Key<Output> {
    Key::table("output").and(feature).and(agent)
}

/// For a path, each agent that lists it and its place in that agent's list.
pub(super) fn listings_key(feature: &str, path: &str) -> Key<IndexMap<String, (Order, u64)>> {
    Key::table("output-path").and(feature).and(path)
}

pub fn find(state: &State, feature: &str) -> Option<Head> {
    state.get(&heads().and(feature))
}

pub fn require(state: &State, feature: &str) -> Result<Head> {
    find(state, feature).ok_or_else(|| {
        Error::not_found(
            format!("feature `{feature}` has no context index"),
            format!("run `{}`", shell_command("index create", &[feature], "")),
        )
    })
}

pub fn all(state: &State) -> Vec<Head> {
    state.all(&heads())
}

/// The name of the feature's view: the one that it has, or one that no other index has.
pub fn file_for(state: &State, feature: &str) -> String {
    match find(state, feature) {
        Some(head) => head.file,
        None => views::free_name(state, FOLDER, file_stem(feature), feature),
    }
}

/// The index's agents, in the order of their first outputs.
pub fn agents(state: &State, feature: &str) -> Vec<Agent> {
    let mut agents = state.all(&agents_key(feature));
    agents.sort_by_key(|agent| agent.first);
    agents
}

pub fn outputs(state: &State, feature: &str, agent: &str) -> Vec<Output> {
    state.all(&outputs_key(feature, agent))
}

/// Whether any of the index's lists has the path.
pub fn lists(state: &State, head: &Head, path: &str) -> bool {
    head.context_files.contains(path)
        || head.reference_files.contains(path)
        || state.get(&listings_key(&head.feature, path)).is_some()
}

/// The index with all its agents' work.
pub fn whole(state: &State, head: Head) -> ContextIndex {
    let mut work = Vec::new();
    for agent in agents(state, &head.feature) {
        let outputs = outputs(state, &head.feature, &agent.name);
        work.push(AgentWork {
            agent: agent.name,
            outputs: outputs.into_iter().map(|output| output.path).collect(),
            metadata: agent.metadata,
            timestamp: agent.updated.to_millis(),
        });
    }

    ContextIndex {
        feature: head.feature,
        created: head.created.to_millis(),
        updated: head.updated.to_millis(),
        agents: work,
        context_files: head.context_files.into_iter().collect(),
        reference_files: head.reference_files.into_iter().collect(),
    }
}

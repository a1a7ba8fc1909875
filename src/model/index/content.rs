//! An index as readers get it.

use serde::Serialize;

use super::Metadata;

/// A feature's whole index. Its JSON is the view's.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ContextIndex {
    /// The feature.
    pub feature: String,
    /// When the index was made, to the millisecond.
    pub created: String,
    /// When it last changed.
    pub updated: String,
    /// Each agent's work, in the order of their first outputs.
    #[serde(serialize_with = "by_name")]
    pub agents: Vec<AgentWork>,
    /// Standards and guides, of which each agent gets those that concern it.
    pub context_files: Vec<String>,
    /// Existing code to look at.
    pub reference_files: Vec<String>,
}

/// What one agent produced.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AgentWork {
    /// The agent. In JSON it is the key.
    #[serde(skip)]
    pub agent: String,
    /// Its files, each once.
    pub outputs: Vec<String>,
    /// What it said of them; a later value replaces an earlier one of the same key.
    pub metadata: Metadata,
    /// When it last added an output.
    pub timestamp: String,
}

fn by_name<S: serde::Serializer>(agents: &[AgentWork], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(agents.iter().map(|work| (&work.agent, work)))
}

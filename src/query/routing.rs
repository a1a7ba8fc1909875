//! Gives each agent only its part of a context index, and tells what that saves.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde::Serialize;

use crate::error::Result;
use crate::model::dispatch::terms::largest_files;
use crate::model::index::routing::{self, AgentContext, FileKind, RoutedFile};
use crate::model::ticket::Flow;
use crate::model::{State, index, ticket};
use crate::project::Project;
use crate::store::Snapshot;

/// Why an agent gets what it gets, and what that saves.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The feature.
    pub feature: String,
    /// The agent.
    pub agent: String,
    /// True if no rule names the agent, so the fallback applies.
    pub fallback: bool,
    /// Every file of the index.
    pub files: Vec<RoutedFile>,
    /// The estimated tokens of the files that it gets.
    pub tokens: u64,
    /// The estimated tokens of all the files.
    pub total_tokens: u64,
    /// The share of those that it is spared, from 0 to 100.
    pub saved_percent: u64,
    /// The role's budget, if it has one.
    pub token_budget: Option<u64>,
}

/// Which of an index's files a [`Routed`] accounts for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Those that the agent gets.
    Included,
    /// All of them, each with its size.
    Everything,
}

/// An agent's context, and the files behind it.
pub struct Routed {
    pub context: AgentContext,
    files: Vec<RoutedFile>,
    listing: Listing,
    is_fallback: bool,
    token_budget: Option<u64>,
}

/// What the agent gets: the declared inputs of its stages, or else its part of the index.
pub fn route(
    snapshot: &Snapshot,
    project: &Project,
    feature: &str,
    agent: &str,
    listing: Listing,
) -> Result<Routed> {
    let state = &snapshot.state;
    let explain = listing == Listing::Everything;
    let (route, has_no_rule) = routing::route_for(&project.config.roles, agent);

    let inputs = declared_inputs(state, project, feature, agent)?;
    let (context, files) = match &inputs {
        Some(inputs) => routing::declared(state, feature, agent, inputs, explain),
        None => {
            let head = index::require(state, feature)?;
            routing::route(state, &head, agent, &route, explain)?
        }
    };

    Ok(Routed {
        context,
        files,
        listing,
        is_fallback: has_no_rule && inputs.is_none(),
        token_budget: route.token_budget,
    })
}

/// The inputs of the stages that the agent owns; none if it owns no stage of this feature.
fn declared_inputs(
    state: &State,
    project: &Project,
    feature: &str,
    agent: &str,
) -> Result<Option<Vec<String>>> {
    let Some(ticket) = ticket::find(state, feature) else {
        return Ok(None);
    };
    let Some(workflow) = project.workflow()? else {
        return Ok(None);
    };

    let mut stages = Flow::new(ticket, workflow).summaries();
    stages.retain(|stage| stage.owner == agent);
    if stages.is_empty() {
        return Ok(None);
    }

    let inputs: IndexSet<_> = stages.into_iter().flat_map(|stage| stage.inputs).collect();
    Ok(Some(inputs.into_iter().collect()))
}

impl Routed {
    fn included(&self) -> impl Iterator<Item = &RoutedFile> {
        self.files.iter().filter(|file| file.included)
    }

    /// A warning for each output that the agent gets, and that is missing or has changed.
    pub fn stale_output_warnings(&self, project: &Project) -> IndexSet<String> {
        self.included()
            .filter(|file| file.kind == FileKind::Output)
            .filter_map(|output| stale_output_warning(project, output))
            .collect()
    }

    /// Reads the files to estimate their sizes, unless nothing will use those.
    pub fn estimate_tokens(&mut self, project: &Project) {
        if self.listing == Listing::Included && self.token_budget.is_none() {
            return;
        }
        for file in &mut self.files {
            file.tokens = project.estimate_tokens(&file.path);
        }
    }

    /// A warning if the estimated files come to more than the role's budget.
    pub fn budget_warning(&self) -> Option<String> {
        let budget = self.token_budget?;
        let tokens = tokens_of(self.included());
        if tokens <= budget {
            return None;
        }

        let agent = &self.context.agent_type;
        let sizes = self
            .included()
            .map(|file| (file.path.as_str(), file.tokens.unwrap_or(0)));
        Some(format!(
            "the files come to about {tokens} tokens, over {agent}'s budget of {budget}; \
             the largest are {}",
            largest_files(sizes)
        ))
    }

    pub fn into_explanation(self) -> Explanation {
        let tokens = tokens_of(self.included());
        let total_tokens = tokens_of(self.files.iter());
        let saved = total_tokens.saturating_sub(tokens);

        Explanation {
            feature: self.context.feature,
            agent: self.context.agent_type,
            fallback: self.is_fallback,
            files: self.files,
            tokens,
            total_tokens,
            saved_percent: (saved * 100).checked_div(total_tokens).unwrap_or(0),
            token_budget: self.token_budget,
        }
    }
}

fn stale_output_warning(project: &Project, output: &RoutedFile) -> Option<String> {
    let name = &output.path;
    let path = project.relative(&project.root, name)?;

    if let Some(recorded) = output.recorded_hash
        && let Some(now) = project.hash_path(&path)
    {
        if now.hash == recorded {
            return None;
        }
        return Some(format!(
            "the output {name} has changed since it was recorded"
        ));
    }

    if project.root.join(path).exists() {
        return None;
    }
    Some(format!("the output {name} is missing"))
}

/// The tokens of all the files. One that is listed twice is read once, and so counts once.
fn tokens_of<'a>(files: impl Iterator<Item = &'a RoutedFile>) -> u64 {
    let mut seen = HashSet::new();
    let mut tokens = 0;
    for file in files {
        if seen.insert(&file.path) {
            tokens += file.tokens.unwrap_or(0);
        }
    }
    tokens
}

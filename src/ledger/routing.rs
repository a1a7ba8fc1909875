//! Giving each agent only its part of a context index.

use std::collections::HashSet;

use serde::Serialize;

use super::Ledger;
use crate::error::Result;
use crate::model::index::routing::{self, AgentContext, FileKind, RoutedFile};
use crate::model::ticket::Flow;
use crate::model::{State, index, ticket};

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

/// A file that is listed twice is read once.
fn tokens_of<'a>(files: impl Iterator<Item = &'a RoutedFile>) -> u64 {
    let mut seen = HashSet::new();
    files
        .filter(|file| seen.insert(&file.path))
        .filter_map(|file| file.tokens)
        .sum()
}

impl Ledger {
    /// What an agent needs from the index. It warns of outputs that are missing or have changed.
    pub fn context_for(&self, feature: &str, agent: &str) -> Result<AgentContext> {
        self.route(feature, agent, false)
            .map(|(context, _)| context)
    }

    /// Why each file of the index is in or out of the agent's context.
    pub fn explain_context(&self, feature: &str, agent: &str) -> Result<Explanation> {
        self.route(feature, agent, true)
            .map(|(_, explanation)| explanation)
    }

    /// The prompt that hands a context, and a task, to its agent.
    pub fn delegation_prompt(&self, context: &AgentContext, task: Option<&str>) -> Result<String> {
        crate::prompt::delegation::prompt(&self.templates(), context, task)
    }

    fn route(
        &self,
        feature: &str,
        agent: &str,
        explain: bool,
    ) -> Result<(AgentContext, Explanation)> {
        let (route, fallback) = routing::route_for(&self.project.config.roles, agent);
        let (context, mut files, fallback) = self.query(|snapshot| {
            let state = &snapshot.state;
            if let Some(inputs) = self.declared_inputs(state, feature, agent)? {
                let (context, files) = routing::declared(state, feature, agent, &inputs, explain);
                return Ok((context, files, false));
            }
            routing::route(
                state,
                &index::require(state, feature)?,
                agent,
                &route,
                explain,
            )
            .map(|(context, files)| (context, files, fallback))
        })?;
        let mut seen = HashSet::new();
        let outputs = files
            .iter()
            .filter(|file| file.included && file.kind == FileKind::Output && self.at.is_none());
        outputs
            .filter_map(|file| self.staleness(file))
            .filter(|warning| seen.insert(warning.clone()))
            .for_each(|warning| self.observer().warning(&warning));
        if explain || route.token_budget.is_some() {
            files
                .iter_mut()
                .for_each(|file| file.tokens = self.project.estimate_tokens(&file.path));
        }
        let (tokens, total_tokens) = (
            tokens_of(files.iter().filter(|file| file.included)),
            tokens_of(files.iter()),
        );
        if let Some(budget) = route.token_budget.filter(|budget| tokens > *budget) {
            let largest = largest(
                files
                    .iter()
                    .filter(|file| file.included)
                    .map(|file| (&*file.path, file.tokens.unwrap_or(0))),
            );
            self.observer().warning(&format!(
                "the files come to about {tokens} tokens, over {agent}'s budget of {budget}; the largest are {largest}"
            ));
        }
        let saved_percent = ((total_tokens - tokens) * 100)
            .checked_div(total_tokens)
            .unwrap_or(0);
        let (feature, agent, token_budget) =
            (feature.to_owned(), agent.to_owned(), route.token_budget);
        Ok((
            context,
            Explanation {
                feature,
                agent,
                fallback,
                files,
                tokens,
                total_tokens,
                saved_percent,
                token_budget,
            },
        ))
    }

    /// The inputs of the stages that the agent owns, if the feature goes through a workflow.
    fn declared_inputs(
        &self,
        state: &State,
        feature: &str,
        agent: &str,
    ) -> Result<Option<Vec<String>>> {
        let Some(ticket) = ticket::find(state, feature) else {
            return Ok(None);
        };
        let stages = self
            .project
            .workflow()?
            .map(|workflow| Flow::new(ticket, workflow).summaries())
            .unwrap_or_default();
        let owned: Vec<_> = stages
            .into_iter()
            .filter(|stage| stage.owner == agent)
            .collect();
        let inputs: indexmap::IndexSet<_> = owned
            .iter()
            .flat_map(|stage| stage.inputs.clone())
            .collect();
        Ok((!owned.is_empty()).then(|| inputs.into_iter().collect()))
    }

    fn staleness(&self, output: &RoutedFile) -> Option<String> {
        let path = self.project.relative(&self.project.root, &output.path)?;
        match (
            output.recorded_hash,
            output
                .recorded_hash
                .and_then(|_| self.project.hash_path(&path)),
        ) {
            (Some(then), Some(now)) => (then != now.hash).then(|| {
                format!(
                    "the output {} has changed since it was recorded",
                    output.path
                )
            }),
            _ => (!self.project.root.join(path).exists())
                .then(|| format!("the output {} is missing", output.path)),
        }
    }
}

/// The three largest files, with their tokens.
pub(super) fn largest<'a>(files: impl Iterator<Item = (&'a str, u64)>) -> String {
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(path, tokens)| (std::cmp::Reverse(*tokens), *path));
    files.dedup();
    files
        .iter()
        .take(3)
        .map(|(path, tokens)| format!("{path} ({tokens})"))
        .collect::<Vec<_>>()
        .join(", ")
}

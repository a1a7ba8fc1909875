//! Which of an index's files each kind of agent gets.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use globset::GlobMatcher;
use serde::{Deserialize, Serialize};

use super::cells::{Agent, Output};
use super::{Head, Metadata};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::State;
use crate::model::patterns::compile_glob;
use crate::model::string_list::StringList;

/// In a route, this stands for every file or every agent. As a role's name it is the fallback.
const EVERY: &str = "*";

static BUILT_IN_ROUTES: LazyLock<BTreeMap<String, Route>> =
    LazyLock::new(|| toml::from_str(include_str!("routes.toml")).unwrap_or_default());

/// Whether one of a route's lists of agents takes in this agent.
fn names_agent(list: &StringList, agent: &str) -> bool {
    list.0.iter().any(|name| name == EVERY || name == agent)
}

/// What one kind of agent gets from an index.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Route {
    /// Words or globs, one of which a context file's path must match.
    pub context: StringList,
    /// The agents whose outputs it gets.
    pub outputs: StringList,
    /// The agents whose metadata it gets.
    pub metadata: StringList,
    pub reference_files: bool,
    pub token_budget: Option<u64>,
    /// Whether a dispatch with a larger budget is refused.
    pub hard_cap: bool,
}

/// The agent's route, and whether it is the fallback.
pub fn route_for(configured: &BTreeMap<String, Route>, agent: &str) -> (Route, bool) {
    let named = |name| configured.get(name).or_else(|| BUILT_IN_ROUTES.get(name));
    match named(agent) {
        Some(route) => (route.clone(), false),
        None => (named(EVERY).cloned().unwrap_or_default(), true),
    }
}

/// What one agent needs for its job.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AgentContext {
    /// The feature.
    pub feature: String,
    /// The agent that this is for.
    pub agent_type: String,
    /// The standards and guides that concern it.
    pub context_files: Vec<String>,
    /// Existing code to look at.
    pub reference_files: Vec<String>,
    /// Earlier agents' files that it builds on.
    pub agent_outputs: Vec<String>,
    /// One earlier agent's metadata, or that of several keyed by their names.
    pub metadata: Metadata,
}

/// Which of an index's lists a file is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileKind {
    /// A standard or guide.
    Context,
    /// Existing code.
    Reference,
    /// An agent's output.
    Output,
}

/// Why an agent does or does not get a file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RoutedFile {
    /// The file.
    pub path: String,
    /// Which list it is in.
    pub kind: FileKind,
    /// Whether the agent gets it.
    pub included: bool,
    /// Why, in words.
    pub reason: String,
    /// Its estimated size; none if it cannot be read.
    pub tokens: Option<u64>,
    #[serde(skip)]
    pub(crate) recorded_hash: Option<Hash>,
}

impl RoutedFile {
    fn new(path: &str, kind: FileKind, included: bool, reason: String) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            included,
            reason,
            tokens: None,
            recorded_hash: None,
        }
    }
}

impl AgentContext {
    /// The context that holds those of the files that are included.
    fn new(feature: &str, agent: &str, files: &[RoutedFile], metadata: Metadata) -> Self {
        let paths_of = |kind| {
            files
                .iter()
                .filter(|file| file.included && file.kind == kind)
                .map(|file| file.path.clone())
                .collect()
        };
        Self {
            feature: feature.to_owned(),
            agent_type: agent.to_owned(),
            context_files: paths_of(FileKind::Context),
            reference_files: paths_of(FileKind::Reference),
            agent_outputs: paths_of(FileKind::Output),
            metadata,
        }
    }
}

/// One entry of a route's `context`.
enum Pattern<'a> {
    Every,
    /// Text that a path must contain.
    Word(&'a str),
    Glob(&'a str, GlobMatcher),
}

impl<'a> Pattern<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        if text == EVERY {
            return Ok(Self::Every);
        }
        if !text.contains(['*', '?', '[', '{']) {
            return Ok(Self::Word(text));
        }

        match compile_glob(text) {
            Ok(glob) => Ok(Self::Glob(text, glob)),
            Err(error) => Err(Error::refused(
                format!("`{text}` is no valid glob: {}", error.kind()),
                "correct it under [roles] in .handoff/config.toml",
            )),
        }
    }

    fn matches(&self, path: &str) -> bool {
        match self {
            Self::Every => true,
            Self::Word(word) => path.contains(word),
            Self::Glob(_, glob) => glob.is_match(path.trim_start_matches("./")),
        }
    }
}

/// The agent's context, and the files behind it. With `explain`, those that it does not get too.
pub fn route(
    state: &State,
    head: &Head,
    agent: &str,
    route: &Route,
    explain: bool,
) -> Result<(AgentContext, Vec<RoutedFile>)> {
    let mut files = route_context_files(head, route)?;

    for path in &head.reference_files {
        let included = route.reference_files;
        let reason = reason_for(included, "reference files");
        files.push(RoutedFile::new(path, FileKind::Reference, included, reason));
    }

    let agents = super::agents(state, &head.feature);
    for earlier in &agents {
        let included = names_agent(&route.outputs, &earlier.name);
        if !included && !explain {
            continue;
        }
        let reason = reason_for(included, &format!("the outputs of {}", earlier.name));
        for output in super::outputs(state, &head.feature, &earlier.name) {
            let mut file =
                RoutedFile::new(&output.path, FileKind::Output, included, reason.clone());
            file.recorded_hash = output.hash;
            files.push(file);
        }
    }

    if !explain {
        files.retain(|file| file.included);
    }
    let metadata = route_metadata(&agents, route);
    let context = AgentContext::new(&head.feature, agent, &files, metadata);
    Ok((context, files))
}

fn reason_for(included: bool, files: &str) -> String {
    let verb = if included { "gets" } else { "does not get" };
    format!("the role {verb} {files}")
}

fn route_context_files(head: &Head, route: &Route) -> Result<Vec<RoutedFile>> {
    let StringList(texts) = &route.context;
    let patterns: Vec<_> = texts
        .iter()
        .map(|text| Pattern::parse(text))
        .collect::<Result<_>>()?;

    let mut files = Vec::new();
    for path in &head.context_files {
        let matched = patterns.iter().find(|pattern| pattern.matches(path));
        let reason = match matched {
            Some(Pattern::Every) => "the role gets every context file".to_owned(),
            Some(Pattern::Word(text) | Pattern::Glob(text, _)) => {
                format!("the path matches `{text}`")
            }
            None if patterns.is_empty() => "the role gets no context files".to_owned(),
            None => format!("the path matches none of: {}", texts.join(", ")),
        };
        let included = matched.is_some();
        files.push(RoutedFile::new(path, FileKind::Context, included, reason));
    }
    Ok(files)
}

/// The metadata of the one agent that the route names, or else that of each, under its name.
fn route_metadata(agents: &[Agent], route: &Route) -> Metadata {
    if let [name] = &route.metadata.0[..]
        && name != EVERY
    {
        let named = agents.iter().find(|agent| agent.name == *name);
        return named
            .map(|agent| agent.metadata.clone())
            .unwrap_or_default();
    }

    let mut by_agent = Metadata::default();
    for agent in agents {
        if names_agent(&route.metadata, &agent.name) {
            by_agent.set(&agent.name, &agent.metadata);
        }
    }
    by_agent
}

/// The context of a stage's owner: its declared inputs, and nothing else. With `explain`, the
/// files also list the outputs that it does not get.
pub fn declared(
    state: &State,
    feature: &str,
    agent: &str,
    inputs: &[String],
    explain: bool,
) -> (AgentContext, Vec<RoutedFile>) {
    let outputs: Vec<_> = super::agents(state, feature)
        .iter()
        .flat_map(|earlier| super::outputs(state, feature, &earlier.name))
        .collect();

    let mut files = Vec::new();
    for path in inputs {
        files.push(declared_file(path, true, &outputs));
    }
    if explain {
        for output in &outputs {
            if !inputs.contains(&output.path) {
                files.push(declared_file(&output.path, false, &outputs));
            }
        }
    }

    let context = AgentContext::new(feature, agent, &files, Metadata::default());
    (context, files)
}

fn declared_file(path: &str, is_input: bool, outputs: &[Output]) -> RoutedFile {
    let article = if is_input { "a" } else { "no" };
    let reason = format!("it is {article} declared input of the role's stage");

    let mut file = RoutedFile::new(path, FileKind::Context, is_input, reason);
    if let Some(output) = outputs.iter().find(|output| output.path == path) {
        file.kind = FileKind::Output;
        file.recorded_hash = output.hash;
    }
    file
}

//! Which of an index's files each kind of agent gets.

use std::collections::BTreeMap;

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

use super::{Head, Metadata};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::State;

const EVERY: &str = "*";

/// One name or several.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct Names(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for Names {
    fn from(names: OneOrMany) -> Self {
        match names {
            OneOrMany::One(name) => Self(vec![name]),
            OneOrMany::Many(names) => Self(names),
        }
    }
}

impl Names {
    fn covers(&self, agent: &str) -> bool {
        self.0.iter().any(|name| name == EVERY || name == agent)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Route {
    /// Words or globs, one of which a context file's path must match.
    pub context: Names,
    pub outputs: Names,
    pub metadata: Names,
    pub reference_files: bool,
    pub token_budget: Option<u64>,
}

/// The agent's route, and whether it is the fallback.
pub fn route_for(configured: &BTreeMap<String, Route>, agent: &str) -> (Route, bool) {
    let built_in: BTreeMap<String, Route> =
        toml::from_str(include_str!("routes.toml")).unwrap_or_default();
    let named = |name| configured.get(name).or(built_in.get(name)).cloned();
    named(agent).map_or_else(
        || (named(EVERY).unwrap_or_default(), true),
        |route| (route, false),
    )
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

type Matcher<'a> = Box<dyn Fn(&str) -> bool + 'a>;

fn matcher(pattern: &str) -> Result<Matcher<'_>> {
    if pattern == EVERY || !pattern.contains(['*', '?', '[', '{']) {
        return Ok(Box::new(move |path| {
            pattern == EVERY || path.contains(pattern)
        }));
    }
    // As in an ignore file, a glob with no slash matches at any depth.
    let glob = GlobBuilder::new(&format!(
        "{}{pattern}",
        if pattern.contains('/') { "" } else { "**/" }
    ))
    .literal_separator(true)
    .build();
    let glob = glob.map_err(|error| {
        Error::refused(
            format!("`{pattern}` is no valid glob: {}", error.kind()),
            "correct it under [roles] in .handoff/config.toml",
        )
    })?;
    let glob = glob.compile_matcher();
    Ok(Box::new(move |path| {
        glob.is_match(path.trim_start_matches("./"))
    }))
}

/// The agent's context, and the files behind it. With `explain`, those that it does not get too.
pub fn route(
    state: &State,
    head: &Head,
    agent: &str,
    route: &Route,
    explain: bool,
) -> Result<(AgentContext, Vec<RoutedFile>)> {
    let file = |path: &String, kind, included, reason| RoutedFile {
        path: path.clone(),
        kind,
        included,
        reason,
        tokens: None,
        recorded_hash: None,
    };
    let matchers: Vec<_> = route
        .context
        .0
        .iter()
        .map(|pattern| Ok((pattern, matcher(pattern)?)))
        .collect::<Result<_>>()?;
    let mut files = Vec::new();
    for path in &head.context_files {
        let matched = matchers
            .iter()
            .find(|(_, matches)| matches(path))
            .map(|(pattern, _)| pattern.as_str());
        let reason = match matched {
            Some(EVERY) => "the role gets every context file".to_owned(),
            Some(pattern) => format!("the path matches `{pattern}`"),
            None if matchers.is_empty() => "the role gets no context files".to_owned(),
            None => format!("the path matches none of: {}", route.context.0.join(", ")),
        };
        files.push(file(path, FileKind::Context, matched.is_some(), reason));
    }
    let gets = |included| if included { "gets" } else { "does not get" };
    let included = route.reference_files;
    files.extend(head.reference_files.iter().map(|path| {
        file(
            path,
            FileKind::Reference,
            included,
            format!("the role {} reference files", gets(included)),
        )
    }));
    let agents = super::agents(state, &head.feature);
    for earlier in agents
        .iter()
        .filter(|earlier| explain || route.outputs.covers(&earlier.name))
    {
        let included = route.outputs.covers(&earlier.name);
        files.extend(
            super::outputs(state, &head.feature, &earlier.name)
                .into_iter()
                .map(|output| RoutedFile {
                    recorded_hash: output.hash,
                    ..file(
                        &output.path,
                        FileKind::Output,
                        included,
                        format!(
                            "the role {} the outputs of {}",
                            gets(included),
                            earlier.name
                        ),
                    )
                }),
        );
    }
    let mut heard = agents
        .iter()
        .filter(|earlier| route.metadata.covers(&earlier.name));
    let metadata = match &route.metadata.0[..] {
        [only] if only != EVERY => heard
            .next()
            .map(|earlier| earlier.metadata.clone())
            .unwrap_or_default(),
        _ => Metadata::keyed(heard.map(|earlier| (earlier.name.as_str(), &earlier.metadata))),
    };
    let of = |kind| {
        files
            .iter()
            .filter(|file| file.included && file.kind == kind)
            .map(|file| file.path.clone())
            .collect()
    };
    let context = AgentContext {
        feature: head.feature.clone(),
        agent_type: agent.to_owned(),
        context_files: of(FileKind::Context),
        reference_files: of(FileKind::Reference),
        agent_outputs: of(FileKind::Output),
        metadata,
    };
    files.retain(|file| explain || file.included);
    Ok((context, files))
}

/// The context of a stage's owner: its declared inputs, and nothing else.
pub fn declared(
    state: &State,
    feature: &str,
    agent: &str,
    inputs: &[String],
    explain: bool,
) -> (AgentContext, Vec<RoutedFile>) {
    let agents = super::agents(state, feature);
    let outputs: Vec<_> = agents
        .iter()
        .flat_map(|earlier| super::outputs(state, feature, &earlier.name))
        .collect();
    let file = |path: &String, included| {
        let output = outputs.iter().find(|output| output.path == *path);
        RoutedFile {
            path: path.clone(),
            kind: if output.is_some() {
                FileKind::Output
            } else {
                FileKind::Context
            },
            included,
            reason: format!(
                "it is {} declared input of the role's stage",
                if included { "a" } else { "no" }
            ),
            tokens: None,
            recorded_hash: output.and_then(|output| output.hash),
        }
    };
    let mut files: Vec<_> = inputs.iter().map(|path| file(path, true)).collect();
    let of = |kind| {
        files
            .iter()
            .filter(|file| file.kind == kind)
            .map(|file| file.path.clone())
            .collect()
    };
    let context = AgentContext {
        feature: feature.to_owned(),
        agent_type: agent.to_owned(),
        context_files: of(FileKind::Context),
        reference_files: Vec::new(),
        agent_outputs: of(FileKind::Output),
        metadata: Metadata::default(),
    };
    files.extend(
        outputs
            .iter()
            .filter(|output| explain && !inputs.contains(&output.path))
            .map(|output| file(&output.path, false)),
    );
    (context, files)
}

//! The workflow: the stages that a ticket goes through, and what each may write.

mod parse;
mod verdict;

pub use verdict::{Verdict, is_approval};

use std::time::Duration;

use indexmap::IndexSet;

use super::guard::WriteRules;
use super::ticket::Page;
use crate::error::{Error, Result};

pub const FILE: &str = "harness/workflow.stages.yml";
pub const BACKLOG: &str = "backlog/features.json";
pub const RUNTIME: &str = "work/runtime-status.json";
/// The files that are rendered in a project that has a workflow.
pub const VIEWS: [&str; 4] = [BACKLOG, Page::Current.path(), Page::History.path(), RUNTIME];
/// The stage whose finish closes the feature.
pub const CLOSE_STAGE: &str = "close";
/// What stands for a ticket's folder in the workflow's paths.
const PLACEHOLDER: &str = "<feature_id>";

/// The agent clients that can run a stage, each as a fresh process.
pub const RUNNERS: [(&str, &str); 5] = [
    (
        "claude",
        "claude -p {prompt} --no-session-persistence --permission-mode acceptEdits \
         --output-format json",
    ),
    (
        "codex",
        "codex exec --ephemeral --json -s workspace-write {prompt}",
    ),
    ("gemini", "gemini -p {prompt} --approval-mode auto_edit"),
    ("opencode", "opencode run --format json {prompt}"),
    (
        "pi",
        "pi -p {prompt} --no-session --no-context-files --approve",
    ),
];

/// The program and arguments of one of the [`RUNNERS`].
pub fn runner_command(name: &str) -> Result<Vec<String>> {
    let Some((_, command)) = RUNNERS.iter().find(|(known, _)| *known == name) else {
        return Err(Error::usage(
            format!("`{name}` is not a runner"),
            "name claude, codex, gemini, opencode or pi, or give a command",
        ));
    };

    Ok(command.split(' ').map(str::to_owned).collect())
}

#[derive(Debug, Clone)]
pub struct Stage {
    pub name: String,
    pub owner: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub is_gate: bool,
    /// Whether it may change the workflow's product paths.
    pub writes_product: bool,
    /// What else it may write, besides its outputs.
    pub writable: Vec<String>,
    /// The program and arguments of the process that does it.
    pub runner: Option<Vec<String>>,
    pub timeout: Option<Duration>,
}

impl Stage {
    /// Where a gate's verdict is: its first JSON output, else its first.
    pub fn artifact(&self) -> Option<&String> {
        if !self.is_gate {
            return None;
        }

        let json = self.outputs.iter().find(|path| path.ends_with(".json"));
        json.or(self.outputs.first())
    }
}

#[derive(Debug, Clone)]
pub struct Workflow {
    pub stages: Vec<Stage>,
    /// The files that every stage's agent is told to follow.
    pub rules: Vec<String>,
    /// Whether the workflow names its rule files, which must then exist.
    pub names_rules: bool,
    /// Where the product's code and tests are.
    pub product: Vec<String>,
    /// Whether closing a feature commits, and whether it then pushes.
    pub commits: bool,
    pub pushes: bool,
}

impl Workflow {
    /// The workflow with a ticket's folder name in place of the placeholder.
    pub fn for_ticket(mut self, folder: &str) -> Self {
        let fill_in = |paths: &mut [String]| {
            for path in paths {
                *path = path.replace(PLACEHOLDER, folder);
            }
        };

        for stage in &mut self.stages {
            fill_in(&mut stage.inputs);
            fill_in(&mut stage.outputs);
            fill_in(&mut stage.writable);
        }
        fill_in(&mut self.rules);
        fill_in(&mut self.product);
        self
    }

    /// The rule files that must exist. The default ones are given to agents only if they do.
    pub fn required_rules(&self) -> &[String] {
        if self.names_rules { &self.rules } else { &[] }
    }

    /// The inputs and rules that the project itself must hold, since nothing else makes them.
    pub fn required_files(&self) -> IndexSet<&String> {
        let is_made = |path: &str| {
            path.contains(PLACEHOLDER)
                || VIEWS.contains(&path)
                || self.outputs_from(0).any(|output| output == path)
        };

        let inputs = self.stages.iter().flat_map(|stage| &stage.inputs);
        inputs
            .chain(self.required_rules())
            .filter(|path| !is_made(path))
            .collect()
    }

    pub fn gates(&self) -> impl Iterator<Item = &Stage> {
        self.stages.iter().filter(|stage| stage.is_gate)
    }

    /// The names of the stage at `position` and those after it.
    pub fn names_from(&self, position: usize) -> Vec<String> {
        self.stages
            .iter()
            .skip(position)
            .map(|stage| stage.name.clone())
            .collect()
    }

    /// The outputs of the stage at `position` and those after it.
    pub fn outputs_from(&self, position: usize) -> impl Iterator<Item = &String> {
        self.stages
            .iter()
            .skip(position)
            .flat_map(|stage| &stage.outputs)
    }

    /// What a stage may write.
    pub fn write_rules(&self, stage: &Stage) -> WriteRules {
        let mut allowed = stage.writable.clone();
        let mut denied: Vec<_> = self
            .outputs_from(0)
            .filter(|path| !stage.outputs.contains(path))
            .cloned()
            .collect();
        denied.extend(VIEWS.map(str::to_owned));

        for path in &self.product {
            // A product of `*` means all but the writable paths, so denying it would deny too much.
            if stage.writes_product {
                allowed.push(path.clone());
            } else if path != "*" && !stage.writable.contains(path) {
                denied.push(path.clone());
            }
        }

        WriteRules {
            own: stage.outputs.clone(),
            allowed,
            denied,
        }
    }
}

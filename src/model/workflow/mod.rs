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
pub const CLOSE_STAGE: &str = "close";
const PLACEHOLDER: &str = "<feature_id>";

/// The agent clients that can run a stage, each as a fresh process.
pub const RUNNERS: [(&str, &str); 5] = [
    (
        "claude",
        "claude -p {prompt} --no-session-persistence --permission-mode acceptEdits --output-format json",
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

pub fn runner_command(name: &str) -> Result<Vec<String>> {
    let found = RUNNERS.iter().find(|(known, _)| *known == name);
    found
        .map(|(_, command)| command.split(' ').map(str::to_owned).collect())
        .ok_or_else(|| {
            Error::usage(
                format!("`{name}` is not a runner"),
                "name claude, codex, gemini, opencode or pi, or give a command",
            )
        })
}

#[derive(Debug, Clone)]
pub struct Stage {
    pub name: String,
    pub owner: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub is_gate: bool,
    pub writes_product: bool,
    pub writable: Vec<String>,
    pub runner: Option<Vec<String>>,
    pub timeout: Option<Duration>,
}

impl Stage {
    /// Where a gate's verdict is: its first JSON output, else its first.
    pub fn artifact(&self) -> Option<&String> {
        let json = self.outputs.iter().find(|path| path.ends_with(".json"));
        json.or(self.outputs.first()).filter(|_| self.is_gate)
    }
}

#[derive(Debug, Clone)]
pub struct Workflow {
    pub stages: Vec<Stage>,
    pub rules: Vec<String>,
    /// Whether the workflow names its rule files, which must then exist.
    pub names_rules: bool,
    pub product: Vec<String>,
    pub commits: bool,
    pub pushes: bool,
}

impl Workflow {
    /// The workflow with a ticket's folder name in place of the placeholder.
    pub fn for_ticket(mut self, folder: &str) -> Self {
        let lists = self
            .stages
            .iter_mut()
            .flat_map(|stage| [&mut stage.inputs, &mut stage.outputs, &mut stage.writable]);
        for path in lists.chain([&mut self.rules, &mut self.product]).flatten() {
            *path = path.replace(PLACEHOLDER, folder);
        }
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

    pub fn names_from(&self, position: usize) -> Vec<String> {
        self.stages
            .iter()
            .skip(position)
            .map(|stage| stage.name.clone())
            .collect()
    }

    /// The outputs of this stage and those after it.
    pub fn outputs_from(&self, position: usize) -> impl Iterator<Item = &String> {
        self.stages
            .iter()
            .skip(position)
            .flat_map(|stage| &stage.outputs)
    }

    /// What a stage may write.
    pub fn write_rules(&self, stage: &Stage) -> WriteRules {
        let others = self
            .outputs_from(0)
            .filter(|path| !stage.outputs.contains(path))
            .cloned();
        let mut rules = WriteRules {
            own: stage.outputs.clone(),
            allowed: stage.writable.clone(),
            denied: others
                .chain(VIEWS.iter().map(|view| (*view).to_owned()))
                .collect(),
        };
        if stage.writes_product {
            rules.allowed.extend(self.product.iter().cloned());
        } else {
            rules.denied.extend(
                self.product
                    .iter()
                    .filter(|path| *path != "*" && !stage.writable.contains(path))
                    .cloned(),
            );
        }
        rules
    }
}

//! A workflow's stages, and what each may write.

use std::time::Duration;

use indexmap::IndexSet;

use super::files::VIEWS;
use super::runners::RunnerCommand;
use crate::model::guard::WriteRules;

/// The stage whose finish closes the feature.
pub const CLOSE_STAGE: &str = "close";
/// What stands for a ticket's folder in the workflow's paths.
pub(super) const PLACEHOLDER: &str = "<feature_id>";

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
    pub runner: Option<RunnerCommand>,
    pub timeout: Option<Duration>,
    /// The commands that must pass for it to finish, each as a list of words.
    pub checks: Vec<Vec<String>>,
    /// The starts of the other commands that its agent may run.
    pub allow: Vec<Vec<String>>,
    /// Whether its agent is denied what is not among its inputs.
    pub strict_reads: bool,
    /// Whether a gate refuses the approval of someone who did the work.
    pub separate_duties: bool,
}

impl Stage {
    /// All that its agent may run.
    pub fn allowed_commands(&self) -> Vec<Vec<String>> {
        let distinct: IndexSet<_> = self.allow.iter().chain(&self.checks).collect();
        distinct.into_iter().cloned().collect()
    }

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
    /// What running the tests leaves behind. It is nobody's work, and is never committed.
    pub by_products: Vec<String>,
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
        fill_in(&mut self.by_products);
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
